"""Sessions, their modes, and values saved by scope."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from devs.core import DevsError, Recorder, State
from devs.core.base import clock
from support.quick import QuickAgent


def test_mode_follows_the_plan_and_the_permission_mode_unless_it_is_set(project):
    agent = QuickAgent(project)

    def mode():
        return project.sql("SELECT mode FROM sessions")[0][0]

    agent.prompt("hello")
    assert mode() == "chat"
    agent.fields["permission_mode"] = "plan"
    agent.prompt("think")
    assert mode() == project.json("status")["sessions"][0]["mode"] == "plan"
    agent.fields["permission_mode"] = "default"
    agent.todos(one="in_progress")
    assert mode() == "act"
    assert project.devs("session", "mode", "chat").out == "chat\n"
    assert project.devs("session", "mode", "auto").out == "act\n"


def test_a_session_of_your_own_is_credited_until_it_ends_and_takes_its_state_along(project):
    started = project.json("session", "start", "login", "-m", "Add a login form")
    assert project.json("note", "remember")["session_id"] == started["id"]
    project.devs("state", "set", "tab", 2, "--scope", "session")
    project.devs("state", "set", "tab", -3)
    assert project.devs("state", "get", "tab", "--scope", "session").out == "2\n"
    assert project.json("resume")["goal"] == "Add a login form"
    assert project.json("session", "end")["status"] == "completed"
    assert project.json("state", "list", "--session", started["id"]) == []
    assert project.json("state", "get", "tab")["value"] == -3
    assert "no session is active" in project.devs("session", "end", status=1).err
    assert "login" in project.devs("session", "list").out


def test_a_silent_session_is_interrupted_and_its_client_reconnects_to_its_state(project, monkeypatch):
    with Recorder.open(project.root) as recorder:
        session = recorder.sessions.current("editor").id
        recorder.state.set("open", ["a.py"], "session")
    with monkeypatch.context() as later:
        later.setattr(clock, "ago", lambda _: "9999")
        assert project.json("session", "show")["status"] == "interrupted"
    with Recorder.open(project.root) as recorder:
        assert recorder.sessions.current("another").id != session
        assert recorder.state.list("session") == []
        again = recorder.sessions.current("editor")
        assert (again.id, again.status) == (session, "active")
        assert recorder.state.get("open", "session").value == ["a.py"]


def test_a_client_finds_the_session_of_its_agents_hooks(project):
    with Recorder.open(project.root) as recorder, recorder.session("claude", "abc") as hooked:
        assert recorder.sessions.current("claude", "abc").id == hooked.id
        assert recorder.sessions.current("mcp", pid=os.getpid()).id == hooked.id


@pytest.mark.parametrize("scope", ["session", "workspace", "global", "memory"])
def test_every_scope_holds_json_within_a_limit(project, scope):
    deep = []
    for _ in range(60):
        deep = [deep]
    with Recorder.open(project.root) as recorder:
        state = recorder.state
        for value in (None, False, "é\n", {"a": [1, 2.5]}):
            state.set("key", value, scope)
            assert [(one.key, one.value) for one in state.list(scope)] == [("key", value)]
        for bad in ("x" * 70_000, float("nan"), object(), "\ud800", deep):
            with pytest.raises(DevsError, match="the value of 'key'"):
                state.set("key", bad, scope)
        assert state.unset("key", scope).value == {"a": [1, 2.5]}
        with pytest.raises(DevsError, match="is not set"):
            state.get("key", scope)


def test_values_typed_at_the_command_line(project):
    assert project.json("state", "set", "theme", "dark")["value"] == "dark"
    assert "not valid JSON" in project.devs("state", "set", "theme", '{"a": ', status=1).err
    masked = project.devs("state", "set", "db", "postgres://me:hunter2hunter2@db/app")
    assert "hunter2" not in masked.out and "looks like a secret" in masked.err


def test_global_writers_lose_nothing_to_each_other():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: State().set(f"key{number}", number, "global"), range(16)))
    assert sorted(one.value for one in State().list("global")) == list(range(16))


def test_damaged_global_state_reads_as_empty_and_is_kept(project, home):
    saved = home / ".config/devs/state.json"
    saved.parent.mkdir(parents=True, exist_ok=True)
    saved.write_text('{"half": ')
    listed = project.devs("state", "list", "--scope", "global")
    assert listed.out == "" and "cannot be read" in listed.err
    assert "is kept as" in project.devs("state", "set", "a", 1, "--scope", "global").err
    assert [kept.read_text() for kept in saved.parent.glob("state.json.damaged-*")] == ['{"half": ']
    assert project.devs("state", "get", "a", "--scope", "global", cwd=home).out == "1\n"


def test_the_rest_works_when_global_state_and_settings_are_unusable(project, tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "file"))
    project.write({".devs/config.toml": "[broken"})
    assert "cannot write" in project.devs("state", "set", "a", 1, "--scope", "global", status=1).err
    project.devs("state", "set", "a", 1)
    project.devs("plan", "new", "Still works", "--task", "x")
    resumed = project.devs("resume")
    assert "Still works" in resumed.out and "config.toml cannot be read" in resumed.err


def test_one_damaged_session_value_reads_as_unset_with_a_warning(project):
    with Recorder.open(project.root) as recorder:
        recorder.state.set("good", 1, "session")
        recorder.state.set("bad", 2, "session")
        project.sound = False
        recorder._store.db.execute(
            "DROP TRIGGER event_payloads_no_update; UPDATE event_payloads SET body = '{' WHERE body LIKE '%\"bad\"%'"
        )
        assert [one.key for one in recorder.state.list("session")] == ["good"]
        assert "damaged" in recorder.state.warnings[0]
        assert recorder.state.set("bad", 3, "session").value == 3
