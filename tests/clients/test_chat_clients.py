"""The seven real clients that speak chat completions, each set up by `devs init` alone."""

import pytest

from devs.core.connect import Connections
from support.chat_clients import Cline, Copilot, Droid, Kilo, Opencode, Pi, Qwen
from support.clients import SECRET

KINDS = [Opencode, Kilo, Copilot, Qwen, Pi, Cline, Droid]
CALLS = "SELECT status FROM tool_calls ORDER BY step_id"
SESSIONS = "SELECT id, agent, status FROM sessions WHERE agent != 'cli'"


@pytest.mark.parametrize("kind", KINDS)
def test_a_real_session_is_recorded_briefed_imported_and_undone(start, bare, kind):
    client = start(kind)
    client.devs_command("note", "Carry on with the quince importer", "--kind", "handoff")
    before = bare.tree()
    todo = client.todo("Sweep the floor")
    steps = [
        client.write("greeting.txt", "hello\n"),
        client.shell("echo made > by-failure.txt; exit 3"),
        # This step also gives the MCP server time to start.
        client.shell("rm -r docs .env && echo '# more' >> app.py && chmod +x app.py && sleep 5"),
        client.devs("snapshot", name="tidied"),
        client.write("mistake.txt", "oops\n"),
        client.devs("undo", dry_run=False),
        *([todo] if todo else []),
    ]

    sent = client.run("Tidy up the project.", steps)
    client.devs_command("snapshot")  # any scan notices that the client has left
    recorded = bare.sql(CALLS)
    client.devs_command("import")

    assert not any((bare / gone).exists() for gone in ("docs", ".env", "mistake.txt"))
    assert sent[kind.briefed_in_request].count("Briefing from devs") == sent[-1].count("Briefing from devs") == 1
    assert "quince importer" in sent[kind.briefed_in_request] and not any(SECRET in request for request in sent)
    assert bare.sql(CALLS) == recorded == [("ok",), ("error",), *[("ok",)] * (len(steps) - 2)]
    [(session, agent, status)] = bare.sql(SESSIONS)
    assert (agent, status) == (kind.name, "completed")
    assert bare.sql("SELECT role, text FROM messages ORDER BY step_id") == [
        ("user", "Tidy up the project."),
        ("assistant", "All done."),
    ]
    assert bare.sql(f"SELECT kind FROM steps WHERE session_id = '{session}' ORDER BY id")[0] == ("prompt",)
    assert bare.sql("SELECT sum(input_tokens), sum(output_tokens) FROM token_usage") == [
        (100 * len(sent), 20 * len(sent))
    ]
    assert bare.sql("SELECT title FROM tasks") == ([("Sweep the floor",)] if todo else [])
    assert bare.sql("SELECT session_id FROM steps WHERE kind = 'undo' OR summary = 'tidied'") == [(session,)] * 2
    assert bare.sql("SELECT path FROM file_changes JOIN steps ON id = step_id WHERE kind IN ('outside', 'gap')") == []
    # Droid does not say when a failed command ended.
    assert bare.sql("SELECT path FROM file_changes WHERE NOT certain") == [("by-failure.txt",)] * (kind is Droid)
    assert bare.json("status")["failures"] == []

    client.devs_command("undo", "--session", session)
    # Some clients write to their own settings as they start.
    own = (f".{kind.name}", f"{kind.name}.json")
    trees = [{path: file for path, file in tree.items() if not path.startswith(own)} for tree in (before, bare.tree())]
    assert trees[0] == trees[1]
    assert bare.git("status", "--porcelain") == ""


@pytest.mark.parametrize("kind", KINDS)
def test_the_guard_stops_a_write_to_the_recorder(start, bare, kind):
    client = start(kind)
    steps = [client.write(".devs/planted.txt", "x\n"), client.shell("echo x > .devs/planted.txt")]
    steps = steps[:1] if kind.denial_ends_the_run else steps

    sent = client.run("Plant a file.", steps, is_aborted=kind.denial_ends_the_run)
    client.devs_command("import")

    assert not (bare / ".devs/planted.txt").exists()
    assert bare.sql(CALLS) == [("denied",)] * len(steps)
    assert kind.denial_ends_the_run or "the call was not run" in sent[1]


@pytest.mark.parametrize("kind", KINDS)
def test_a_broken_or_missing_devs_blocks_nothing_and_import_makes_up_for_it(start, bare, tmp_path, monkeypatch, kind):
    client = start(kind)
    program = tmp_path / "devs"
    # It is broken for the first call, and gone for the second.
    program.write_text(f'#!/bin/sh\n[ -e {bare / "a"} ] && rm "$0"\necho broken >&2\nexit 2\n')
    program.chmod(0o755)
    Connections(str(bare.root), program=str(program)).connect([kind.name])

    client.run("Go on.", [client.shell("touch a"), client.shell("touch b")])
    assert (bare / "a").exists() and (bare / "b").exists() and not program.exists()
    assert bare.sql(SESSIONS) == []

    client.devs_command("import")
    assert [agent for _, agent, _ in bare.sql(SESSIONS)] == [kind.name]
    assert bare.sql("SELECT command, status FROM tool_calls ORDER BY step_id")[1:] == [("touch b", "ok")]
    assert bare.sql("SELECT text FROM messages WHERE role = 'user'") == [("Go on.",)]


@pytest.mark.parametrize("connected", [["claude", "vscode"], ["claude", "vscode", "copilot"]], ids=["others", "all"])
def test_copilot_is_recorded_once_and_as_itself_through_the_hooks_of_others(start, bare, connected):
    client = start(Copilot)
    client.devs_command("disconnect", "copilot")
    client.devs_command("connect", *connected)
    client.devs_command("note", "Carry on with the quince importer", "--kind", "handoff")
    steps = [client.shell("echo said"), client.shell("echo said; sleep 5"), client.write(".devs/planted.txt", "x\n")]

    sent = client.run("Try.", [*steps, client.devs("snapshot", name="saved")])
    client.devs_command("import")

    assert [agent for _, agent, _ in bare.sql(SESSIONS)] == ["copilot"]
    assert bare.sql(CALLS) == [("ok",), ("ok",), ("denied",), ("ok",)]
    assert bare.sql("SELECT output LIKE 'said%' FROM tool_calls ORDER BY step_id LIMIT 2") == [(1,), (1,)]
    assert bare.sql("SELECT role FROM messages ORDER BY step_id") == [("user",), ("assistant",)]
    assert sent[0].count("Briefing from devs") == 1 and not (bare / ".devs/planted.txt").exists()
