"""Stopping a call, and what a person can do about it. No command that is stopped here is ever run."""

import json
import sqlite3
from contextlib import closing

import pytest

from devs.core.base.settings import load_settings
from devs.core.store import migrations
from support.locks import write_lock
from support.vaults import effects

DROP = "dropdb shop"


def codex(project, command, call_id):
    """The reason for which Codex is denied the command; None if it may run."""
    payload = {"session_id": "codex-1", "cwd": str(project.root), "hook_event_name": "PreToolUse", "turn_id": "1"}
    payload |= {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": call_id}
    reply = json.loads(project.agent().send(json.dumps(payload).encode(), "codex") or "{}").get(
        "hookSpecificOutput", {}
    )
    assert reply.get("permissionDecision") in (None, "deny")
    return reply.get("permissionDecisionReason")


def test_the_record_has_each_stop_and_whether_the_call_then_ran(caller, bare):
    caller.write("app.py", "print(2)\n")
    decision, reason, refused = caller.propose(DROP)
    assert (decision, reason) == ("ask", "This call drops the database shop, which devs cannot undo.")
    caller.hook("PostToolBatch", tool_calls=[{**refused, "tool_response": reason}])  # as when it runs headless
    approved = caller.propose(DROP)[2]
    caller.end(approved)

    assert effects(bare, caller.step_of(refused)) == [("irreversible", DROP, "stopped", 0)]
    assert [change for _, _, change, _ in effects(bare, caller.step_of(approved))] == ["stopped", "ran"]
    assert "shop" in bare.devs("undo", status=None).text
    assert bare.read("app.py") == "print(2)\n"


def test_an_agent_that_cannot_ask_is_denied_until_a_person_allows_that_call_once(caller, bare):
    reason = codex(bare, DROP, "1")
    step = bare.last_step()
    assert f"`devs allow {step}`" in reason
    assert bare.sql(f"SELECT status FROM steps WHERE id = {step}") == [("denied",)]
    assert "was not stopped" in bare.devs("allow", bare.last_step("prompt"), status=1).err

    assert "drops the database shop" in bare.devs("allow", step).out
    assert codex(bare, "dropdb other", "2")
    assert codex(bare, DROP, "3") is None
    assert codex(bare, DROP, "3") is None  # the same call, sent to a second hook
    assert effects(bare, bare.last_step()) == [("irreversible", DROP, "allowed", 0)]
    assert codex(bare, DROP, "4")


@pytest.mark.parametrize("value", ["warn", "off"])
def test_a_person_can_turn_the_questions_down(caller, bare, value):
    bare.devs("config", "set", "irreversible", value)
    call = {"tool_name": "Bash", "tool_input": {"command": DROP}, "tool_use_id": "a"}
    assert caller.hook("PreToolUse", **call) == ""
    reply = caller.end(call)

    assert ("drops the database" in reply) == (value == "warn")
    assert ("irreversible", DROP, "ran", 0) in effects(bare, caller.step_of(call))
    bare.devs("config", "unset", "irreversible")
    assert caller.propose(DROP)[0] == "ask"


def test_patterns_allow_or_ask_about_single_commands(caller, bare):
    bare.devs("config", "set", "always_allow", "dropdb *_test; docker compose down")
    bare.devs("config", "set", "always_ask", "npm publish", "--global")
    decisions = {
        "dropdb shop_test": None,
        "sudo docker compose down -v": None,
        "dropdb shop_test && dropdb shop": "ask",
        "cd web && npm publish --tag next": "ask",
        "echo npm publish": None,
    }
    assert {command: caller.propose(command)[0] for command in decisions} == decisions


def test_settings_that_came_with_a_clone_can_only_tighten(caller, bare):
    bare.devs("config", "set", "always_ask", "npm publish", "--global")
    cloned = 'irreversible = "off"\nalways_allow = "*"\nalways_ask = ["make deploy"]\nguard = false\nprotect = false\n'
    bare.write({".devs/config.toml": cloned})

    assert [caller.propose(command)[0] for command in (DROP, "rm -rf ~", "npm publish", "make deploy")] == ["ask"] * 4
    assert [caller.propose(f"devs {rest}")[0] for rest in ("allow 3", "config set irreversible off")] == ["deny"] * 2
    assert "devs config set" in " ".join(load_settings(str(bare / ".devs")).warnings)


def test_only_a_person_turns_off_saving_before_a_call(caller, bare, home):
    (profile := home / ".zshrc").write_text("mine")
    bare.write({".devs/config.toml": "protect = false\n"})
    caller.shell("rm ~/.zshrc")
    bare.devs("undo")
    assert profile.read_text() == "mine"

    bare.write({".devs/config.toml": "protect = false\nprotect_size = 0\n"})
    assert caller.propose("echo > ~/.zshrc")[0] == "ask"
    assert caller.propose("devs config set protect false")[0] == "deny"
    bare.devs("config", "set", "protect", "false")
    assert effects(bare, caller.shell("rm ~/.zshrc")) == []


@pytest.mark.parametrize("value", ['["make  deploy", "npm publish"]', '"""\r\nnpm publish\r\n\tmake deploy\r\n"""'])
def test_patterns_may_be_a_list_or_lines(caller, bare, value):
    bare.write({".devs/config.toml": f"always_ask = {value}\n"})
    assert [caller.propose(command)[0] for command in ("npm publish", "make deploy", "make")] == ["ask", "ask", None]


def test_the_home_folder_is_asked_about_while_the_recorder_is_locked_or_damaged(caller, bare, monkeypatch):
    monkeypatch.setattr("devs.core.hook.recording.LOCK_SECONDS", 0)
    with write_lock(bare):
        assert caller.propose("rm -rf ~")[0] == "ask"
    assert "home folder" in bare.devs("allow").out

    bare.sound = False
    with bare.state.open("r+b") as file:
        file.write(b"not a database" * 1000)
    assert "home folder" in codex(bare, 'rm -rf "$HOME"', "1")


@pytest.mark.parametrize(("is_cloned", "expected"), [(False, "warn"), (True, "ask")])
def test_a_recorder_of_the_first_release_starts_at_warn(bare, is_cloned, expected):
    bare.git("init", "-q")
    (bare / ".devs").mkdir()
    with closing(sqlite3.connect(bare.state)) as db:
        db.executescript(migrations.schema_text(1) + "; INSERT INTO recorder_info VALUES ('id', 'abc');")
        db.executescript(f"PRAGMA application_id = {migrations.APPLICATION_ID}; PRAGMA user_version = 1")
    if is_cloned:
        bare.git("add", "-f", ".devs/state.sqlite")
    bare.sound = False

    bare.devs("log", status=None)
    assert bare.json("config", "get", "irreversible")["value"] == expected
