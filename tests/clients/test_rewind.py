"""`restore --launch`, judged by what each real client then sends to the model."""

import json
import shlex

import pytest

from support.chat_clients import Copilot, Kilo, Opencode, Pi
from support.clients import Claude, Codex

SERVING = "app-server | serve | --headless"  # how the clients are started to make a fork


def headless(client, prompt, more):
    """Its arguments for one more turn, with `more` where it takes those that name a session."""
    client.environment["COPILOT_ALLOW_ALL"] = "true"  # in place of a flag that it refuses when resuming
    arguments = [one for one in client.arguments(prompt) if one != "--trust-folder"]
    return (
        [*arguments[:-1], *more, prompt] if arguments[-1] == prompt and arguments[-2] != "-p" else [*arguments, *more]
    )


def launch(client, step, tmp_path):
    """Run `restore --launch`, with a wrapper that gives the client a prompt where a person would type one."""
    (folder := tmp_path / "wrapper").mkdir()
    words = " ".join('"$@"' if one is None else shlex.quote(one) for one in headless(client, "Go on", [None]))
    serving = f'case $1 in {SERVING}) exec {client.program} "$@" ;; esac'
    (folder / client.name).write_text(f"#!/bin/sh\n{serving}\nexec {client.program} {words} </dev/null\n")
    (folder / client.name).chmod(0o755)
    client.environment["PATH"] = f"{folder}:{client.environment['PATH']}"
    client.model.steps, client.model.requests = ["Gone on."], []
    said = client.devs_command("restore", str(step), "--launch")
    assert client.model.steps == [], said
    return said, json.dumps(client.model.requests[0])


def two_turns(client):
    client.run("Plant the quince", [client.write("quince.txt", "one\n"), client.write("medlar.txt", "two\n")])
    continuing = headless(client, "Fell the walnut", ["resume", "--last"] if client.name == "codex" else ["--continue"])
    client.arguments = lambda _: continuing
    client.run("", [client.write("walnut.txt", "three\n")])
    del client.arguments


def step_that_wrote(project, path):
    return project.sql(f"SELECT step_id FROM file_changes WHERE path = '{path}' ORDER BY 1")[0][0]


@pytest.mark.parametrize("kind", [Claude, Codex, Opencode, Kilo, Copilot, Pi])
def test_the_model_hears_the_conversation_up_to_the_step_and_no_more(start, bare, kind, tmp_path):
    two_turns(client := start(kind))
    kept, dropped = ("medlar", "walnut") if kind is Codex else ("quince", "medlar")  # Codex cuts between turns
    said, sent = launch(client, step_that_wrote(bare, f"{kept}.txt"), tmp_path)

    assert "in a fork" in said
    assert ((bare / f"{kept}.txt").exists(), (bare / f"{dropped}.txt").exists()) == (True, False)
    assert "Plant the quince" in sent and f"{kept}.txt" in sent and "Go on" in sent
    assert f"{dropped}.txt" not in sent and "walnut" not in sent
    family = f"SELECT count(*), count(parent_id) FROM sessions WHERE agent = '{kind.name}'"
    assert bare.sql(family) == [(2, 1)]

    client.devs_command("import")
    assert bare.sql("SELECT count(*) FROM tool_calls") == [(3,)]
    assert bare.sql("SELECT count(*) FROM messages WHERE role = 'user'") == [(3,)]
    assert bare.sql("SELECT count(*) FROM token_usage GROUP BY session_id ORDER BY 1") == [(1,), (5,)]
