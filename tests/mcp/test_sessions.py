"""Whose session a call belongs to, and that it is recorded once."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from devs.core import Recorder

CALLS = "SELECT s.seq, c.tool, c.status FROM tool_calls c JOIN steps s ON s.id = step_id ORDER BY s.id"


def claude_meta(hooked):
    return {"claudecode/toolUseId": hooked["tool_use_id"]}


def test_calls_without_hooks_are_numbered_in_one_session_of_the_connection(project, connect):
    call = connect("Visual Studio Code")
    replies = [call.reply("status"), call.reply("show", step=999), call.reply("log", limit="many")]

    [(session, agent)] = project.sql("SELECT id, agent FROM sessions")
    assert agent == "vscode"
    assert [(reply["session_id"], reply["seq"]) for reply in replies] == [(session, 1), (session, 2), (session, 3)]
    assert project.sql(CALLS) == [
        (1, "mcp__devs__status", "ok"),
        (2, "mcp__devs__show", "error"),
        (3, "mcp__devs__log", "error"),
    ]


def test_a_session_can_be_handed_to_another_connection(project, connect):
    first, second = connect(), connect()
    session = first.reply("state", action="set", key="k", value=1, scope="session")["session_id"]

    assert second("state", action="get", key="k", scope="session", session_id=session[:6])["value"] == 1
    assert second.reply("status")["session_id"] != session
    assert "no session 'nobody'" in second.error("note", text="lost", session_id="nobody")
    assert project.sql("SELECT count(*) FROM steps WHERE kind = 'note'") == [(0,)]


def test_session_state_survives_a_reconnect_and_goes_when_the_session_ends(project, wire, connect):
    server = wire()
    server.initialize("editor")
    session = server.call("state", action="set", key="k", value=[1], scope="session")["session_id"]
    server.close()

    call = connect("editor")
    reply = call.reply("state", action="get", key="k", scope="session")
    assert (reply["session_id"], reply["result"]["value"]) == (session, [1])
    assert call("session")["status"] == "active"
    assert call("session", action="end")["status"] == "completed"
    after = call.reply("state", action="list", scope="session")
    assert after["result"] == [] and after["session_id"] != session

    started = call.reply("session", action="start", name="Second try")
    assert started["session_id"] == started["result"]["id"] == call.reply("status")["session_id"]
    listed = call("session", action="list")
    assert [(one.get("name"), one["status"]) for one in listed] == [
        ("Second try", "active"),
        *[(None, "completed")] * 2,
    ]


def test_sessions_that_only_looked_do_not_hide_the_unfinished_one(project, connect, work):
    earlier, looker = connect("earlier"), connect("looker")
    earlier("note", text="long ago")
    session, _ = work("touch half-done.py", prompt="Write the parser")
    for call in (earlier, looker):
        call("status")
        call("log")

    assert project.json("resume")["session"]["id"] == session
    assert "Write the parser" in connect("newcomer")("resume")["text"]


def test_status_names_the_interrupted_session_until_another_is_at_work(project, call, work):
    script = "from devs.core import Recorder; s = Recorder.open().session('claude', 'lost')"
    script += "; s.prompt('Write the parser'); print(s.id)"
    lost = subprocess.check_output([sys.executable, "-c", script], cwd=project.root, text=True).strip()

    assert [call("status").get("interrupted_session") for _ in range(2)] == [lost, lost]
    assert project.json("status")["interrupted_session"] == lost
    work("touch a.txt", prompt="Something else")
    assert "interrupted_session" not in call("status")


def test_a_briefing_lists_no_calls_to_devs(project, agent, connect):
    with Recorder.open(project.root) as recorder:
        recorder.session("claude", agent.session).prompt("Where were we?")
    call = connect("claude-code")

    text = call("resume", claude_meta(agent.start("mcp__devs__resume")))["text"]

    assert "Where were we?" in text and "mcp__devs" not in text and "in flight" not in text


def test_a_subagents_hooked_call_is_one_step_with_no_scan_and_no_copy_of_the_reply(project, agent, connect):
    agent.fields["agent_id"] = "helper"
    project.write({"by-hand.txt": "x"})
    hooked = agent.start("mcp__devs__log")
    reply = connect("claude-code").reply("log", claude_meta(hooked))
    agent.end(hooked, json.dumps(reply))

    assert project.sql("SELECT id FROM sessions WHERE parent_id NOT NULL") == [(reply["session_id"],)]
    assert [step["kind"] for step in reply["result"]] == ["snapshot"]
    assert project.sql(CALLS) == [(reply["seq"], "mcp__devs__log", "ok")]
    assert project.sql("SELECT output FROM tool_calls") == [("[a reply from devs, not kept]",)]
    assert project.sql("SELECT count(*) FROM file_changes") == [(0,)]


def test_hooks_that_come_after_the_call_add_no_second_step(project, agent, connect, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", agent.session)
    hooked = {"tool_name": "mcp__devs__status", "tool_input": {}, "tool_use_id": "toolu_late"}
    call = connect("claude-code")
    call("status", claude_meta(hooked))
    agent.hook("PreToolUse", **hooked)
    agent.end(hooked)

    assert project.sql(CALLS) == [(1, "mcp__devs__status", "ok")]
    assert "ends with its agent" in call.error("session", action="end")
    # The variable is inherited by whatever that agent starts, which is then no part of its session.
    assert connect("other").reply("status")["session_id"] != call.reply("status")["session_id"]


def test_codex_gets_its_own_session_although_its_hooks_are_not_trusted(project, connect):
    connect("codex-mcp-client")("status", {"sessionId": "thread-7", "callId": "call_1"})

    assert project.sql("SELECT agent, external_id, steps FROM sessions") == [("codex", "thread-7", 1)]


def test_calls_without_ids_are_paired_by_their_input(project, agent, connect):
    for session, text in (("first", "a"), ("second", "b")):
        fields = {"session_id": session, "tool_name": "mcp_devs_note", "tool_input": {"text": text}}
        agent.send(json.dumps(agent.payload("BeforeTool", **fields)).encode(), "gemini")
    call = connect("gemini-cli-mcp-client")

    sessions = [call.reply("note", text=text)["session_id"] for text in "ba"]

    assert [(one,) for one in sessions] == project.sql("SELECT id FROM sessions ORDER BY external_id DESC")
    assert len(project.sql(CALLS)) == 2


def test_calls_made_at_once_are_all_recorded(project, call):
    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(lambda n: call.reply("note", text="n") if n % 3 else call.reply("log"), range(18)))

    assert len({reply["session_id"] for reply in replies if "result" in reply}) == 1
    assert [status for _, _, status in project.sql(CALLS)] == ["ok"] * 18


def test_a_locked_recorder_is_still_read_and_the_call_is_recorded_later(project, call):
    call("status")
    hold = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN IMMEDIATE'); print(); input()"
    with subprocess.Popen([sys.executable, "-uc", hold, project.state], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        reply = call.reply("log")
        holder.communicate(b"\n")

    assert reply["result"] and "seq" not in reply
    assert call.reply("status")["seq"] == 3
    assert [tool for _, tool, _ in project.sql(CALLS)] == ["mcp__devs__status", "mcp__devs__log", "mcp__devs__status"]


def test_a_recorder_that_was_replaced_is_opened_again(project, call):
    call("note", text="old")
    shutil.rmtree(project / ".devs")
    assert "devs " in call.error("log")
    Recorder.init(project.root)

    call("note", text="new")

    assert project.sql("SELECT summary FROM steps WHERE kind = 'note'") == [("new",)]


def test_a_call_works_in_the_worktree_that_it_names_or_was_hooked_in(project, agent, connect):
    project.write({"a.txt": "main\n"})
    project.commit()
    side = project.root.parent / "side"
    project.git("worktree", "add", "-q", str(side))
    project.devs("snapshot", "forked", cwd=side)
    (side / "a.txt").write_text("side\n")
    call = connect("claude-code")

    agent.fields["cwd"] = str(side)
    call("snapshot", claude_meta(agent.start("mcp__devs__snapshot", name="hooked")), name="hooked")
    call("restore", step="forked", workspace="side", dry_run=False)

    assert project.sql("SELECT workspace FROM steps WHERE summary = 'hooked' OR kind = 'restore'") == [("side",)] * 2
    assert (side / "a.txt").read_text() == "main\n"
    assert "only log and search" in call.error("snapshot", workspace="all")
    copy = shutil.copytree(project.root, project.root.parent / "copy")
    assert "no longer a workspace" in connect(root=copy).error("restore", step="hooked", workspace="side")
