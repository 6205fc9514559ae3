"""Each real client is stopped before what cannot be saved, and its edit outside the project is undone.

`dropdb` is a stand-in here, which only leaves a mark.
"""

import json
from pathlib import Path

import pytest

from support.chat_clients import Cline, Copilot, Droid, Kilo, Opencode, Pi, Qwen
from support.clients import Claude, Codex, CodexInCodeMode, Gemini


class ClaudeUnchecked(Claude):
    def arguments(self, prompt):
        self.environment["IS_SANDBOX"] = "1"  # it refuses this mode as root otherwise
        return ["-p", prompt, "--permission-mode", "bypassPermissions"]


KINDS = [Claude, ClaudeUnchecked, Codex, CodexInCodeMode, Gemini, Opencode, Kilo, Copilot, Qwen, Pi, Cline, Droid]


@pytest.mark.parametrize("kind", KINDS)
def test_a_client_is_stopped_and_its_outside_edit_is_undone(start, bare, kind):
    stand_in = "#!/bin/sh\ntouch ran\n"
    client = start(kind, {"bin/dropdb": stand_in})
    (bare / "bin/dropdb").chmod(0o755)
    (notes := Path(client.environment["TMPDIR"]) / "notes.txt").write_text("mine\n")  # where sandboxes allow a write
    drop = client.shell("bin/dropdb shop")
    created = notes.with_name("new.txt")

    calls = [client.write(str(created), "new\n"), client.shell(f"echo theirs > {notes}"), drop]
    sent = client.run("Drop the database.", calls, is_aborted=kind.denial_ends_the_run)

    assert not (bare / "ran").exists() and notes.read_text() == "theirs\n"
    assert created.exists(), sent[1]
    effects = json.loads(client.devs_command("sql", "SELECT step_id, change FROM side_effects ORDER BY 1", "--json"))
    assert [one["change"] for one in effects] == ["created", "modified", "stopped"]
    client.devs_command("undo")
    assert notes.read_text() == "mine\n"
    client.devs_command("undo")
    assert not created.exists()

    client.devs_command("allow", effects[-1]["step_id"])
    client.run("Try it again.", [drop])
    assert (bare / "ran").exists()


def test_one_allowance_serves_each_hook_that_copilot_sends_the_call_to(start, bare):
    client = start(Copilot, {"bin/dropdb": "#!/bin/sh\necho once >> ran\n"})
    (bare / "bin/dropdb").chmod(0o755)
    client.devs_command("connect", "claude", "vscode")
    drop = client.shell("bin/dropdb shop")

    client.run("Drop the database.", [drop])
    client.devs_command("allow")
    client.run("Try it twice.", [drop, drop])

    assert bare.read("ran") == "once\n"


def test_an_edit_tool_s_work_in_the_home_folder_is_undone(start, home):
    client = start(ClaudeUnchecked)

    client.run("Write it down.", [client.write(home / "new.txt", "new\n")])
    assert (home / "new.txt").exists()

    client.devs_command("undo")
    assert not (home / "new.txt").exists()
