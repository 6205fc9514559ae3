"""Small transcripts of opencode, Kilo, Copilot, Qwen, pi, Cline and Droid, where each agent keeps them."""

import json
import re
from contextlib import closing

import apsw
import pytest

AT, MILLISECONDS = "2026-01-02T03:04:05.006Z", 1767323045006
COMMAND = {"command": "make"}


def save(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def slug(root):
    return re.sub(r"\W", "-", root)


def text(words):
    return [{"type": "text", "text": words}]


def database(home, root, session, name="opencode", prompt='"Build it"', parent=None):
    """A second session in the same folder is a fork: its messages have new ids, and are older than itself."""
    (folder := home / ".local/share" / name).mkdir(parents=True, exist_ok=True)
    with closing(apsw.Connection(str(path := folder / f"{name}.db"))) as db, db:
        db.execute("""
            CREATE TABLE IF NOT EXISTS session (id, parent_id, directory, title, version, time_created);
            CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
            CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, data);
            CREATE TABLE IF NOT EXISTS credential AS SELECT 'walnut-ferry' AS value
        """)
        began = MILLISECONDS + (session == "fork")
        db.execute("INSERT INTO session VALUES (?,?,?,'Building','1.0.0',?)", (session, parent, root, began))
        state = {"status": "completed", "input": COMMAND, "output": "no", "metadata": {"exit": 2}}
        tokens = {"input": 50, "output": 18, "reasoning": 2, "cache": {"read": 40, "write": 10}}
        rows = [
            ({"role": "user"}, [*text(prompt), {"type": "text", "text": "injected", "synthetic": True}]),
            (
                {"role": "assistant", "tokens": tokens},
                [{"type": "tool", "tool": "bash", "callID": "c", "state": state}],
            ),
            ({"role": "assistant"}, text("Failed.")),
        ]
        for number, (message, parts) in enumerate(rows):
            key = f"{session}{number}"
            db.execute("INSERT INTO message VALUES (?,?,?,?)", (key, session, MILLISECONDS, json.dumps(message)))
            for index, part in enumerate(parts):
                db.execute("INSERT INTO part VALUES (?,?,?,?)", (f"{key}-{index}", key, session, json.dumps(part)))
    return path


def copilot(home, root, session, **start):
    usage = {"inputTokens": 100, "outputTokens": 20, "cacheReadTokens": 40, "cacheWriteTokens": 10}
    events = [
        ("session.start", {"sessionId": session, "context": {"cwd": root}, **start}),
        ("user.message", {"content": "Build it"}),
        ("session.usage_record", {"usage": usage}),
        ("tool.execution_start", {"toolCallId": "c", "toolName": "bash", "arguments": COMMAND}),
        ("tool.execution_complete", {"toolCallId": "c", "success": True, "shellExecution": {"exitCode": 2}}),
        ("assistant.message", {"content": "Failed."}),
        ("session.shutdown", {"modelMetrics": {"m": {"usage": usage}}}),
    ]
    records = ({"type": kind, "data": data, "id": f"e{n}", "timestamp": AT} for n, (kind, data) in enumerate(events))
    return save(home / ".copilot/session-state" / session / "events.jsonl", *records)


def qwen(home, root, session):
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "thoughtsTokenCount": 2, "totalTokenCount": 120}
    call = {"id": "c", "name": "run_shell_command"}
    lines = [
        ("user", [{"text": "Build it"}, {"text": "injected"}], {"systemPayload": {"displayText": "Build it"}}),
        ("assistant", [{"functionCall": {**call, "args": COMMAND}}], {"usageMetadata": usage}),
        ("tool_result", [{"functionResponse": {**call, "response": {"error": "Exit Code: 2"}}}], {}),
        ("assistant", [{"text": "Hmm", "thought": True}, {"text": "Failed."}], {}),
    ]
    common = {"sessionId": session, "cwd": root, "timestamp": AT}
    records = (
        {**common, "uuid": f"u{n}", "type": kind, "message": {"parts": parts}, **more}
        for n, (kind, parts, more) in enumerate(lines)
    )
    return save(home / ".qwen/projects" / slug(root) / "chats" / f"{session}.jsonl", *records)


def pi(home, root, session):
    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": COMMAND}
    messages = [
        {"role": "user", "content": "Build it"},
        {
            "role": "assistant",
            "content": [call],
            "usage": {"input": 50, "output": 20, "cacheRead": 40, "cacheWrite": 10},
        },
        {"role": "toolResult", "toolCallId": "c", "content": text("no"), "isError": True},
        {"role": "assistant", "content": text("Failed.")},
    ]
    records = ({"type": "message", "id": f"e{n}", "timestamp": AT, "message": one} for n, one in enumerate(messages))
    header = {"type": "session", "id": session, "cwd": root, "timestamp": AT}
    return save(home / ".pi/agent/sessions" / f"-{slug(root)}--" / f"{session}.jsonl", header, *records)


def anthropic_style(prompt, tool, input, result, **usage):
    return [
        {"role": "user", "content": text(prompt)},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": tool, "input": input}], **usage},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", **result}]},
        {"role": "assistant", "content": text("Failed.")},
    ]


def cline(home, root, session):
    messages = anthropic_style(
        '<user_input mode="act">Build it</user_input>',
        *("run_commands", {"commands": ["make"]}, {"content": [{"result": "no", "success": False}]}),
        metrics={"inputTokens": 100, "outputTokens": 20},
    )
    messages = [{**one, "id": f"m{n}", "ts": MILLISECONDS} for n, one in enumerate(messages)]
    path = save(home / ".cline/data/sessions" / session / f"{session}.json", {"cwd": root}).with_suffix(
        ".messages.json"
    )
    path.write_text(
        json.dumps({"updated_at": AT, "agent": "lead", "sessionId": session, "messages": messages}, indent=2)
    )
    return path


def droid(home, root, session):
    messages = anthropic_style("Build it", "Execute", COMMAND, {"content": "no", "is_error": True})
    messages.insert(0, {"role": "user", "content": text("injected"), "visibility": "llm_only"})
    records = ({"type": "message", "id": f"m{n}", "timestamp": AT, "message": one} for n, one in enumerate(messages))
    header = {"type": "session_start", "id": session, "title": "Build it", "cwd": root}
    path = save(home / ".factory/sessions" / slug(root) / f"{session}.jsonl", header, *records)
    usage = {"inputTokens": 50, "outputTokens": 20, "cacheReadTokens": 40, "cacheCreationTokens": 10}
    save(path.with_suffix(".settings.json"), {"tokenUsage": usage if session != "fork" else {}})
    return path


WRITERS = {"opencode": database, "kilo": lambda *given: database(*given, name="kilo")}
WRITERS |= {writer.__name__: writer for writer in (copilot, qwen, pi, cline, droid)}


@pytest.mark.parametrize("agent", WRITERS)
def test_it_is_found_and_read_as_its_own_agents_and_a_fork_adds_nothing(project, home, agent):
    for session in ("first", "fork"):
        WRITERS[agent](home, str(project.root), session)
        result = project.json("import")
        assert {(file["agent"], str(file["unknown_records"])) for file in result["files"]} == {(agent, "{}")}
        assert project.sql("SELECT role, text FROM messages ORDER BY step_id") == [
            ("user", "Build it"),
            ("assistant", "Failed."),
        ]
        assert project.sql("SELECT command, status FROM tool_calls") == [("make", "error")]
        assert project.sql("SELECT input_tokens, output_tokens FROM token_usage") == [(100, 20)]


@pytest.mark.parametrize("agent", WRITERS)
def test_another_projects_transcript_is_not_found(project, home, agent):
    WRITERS[agent](home, f"{project.root}-other", "first")
    assert project.json("import")["files"] == []


def test_of_a_database_only_this_projects_conversations_are_read_and_nothing_is_written(project, home):
    database(home, "/elsewhere", "other", prompt="Another matter")
    path = database(home, "/somewhere", "third", prompt="Another matter")
    assert "several projects" in project.devs("import", path, status=1).err
    database(home, str(project.root), "first")
    before = database(home, str(project.root), "child", prompt="Look around", parent="first").read_bytes()

    project.devs("import", path)

    assert project.sql("SELECT role, text FROM messages WHERE role != 'assistant' ORDER BY step_id") == [
        ("user", "Build it"),
        ("system", "Look around"),
    ]
    assert project.sql("SELECT name FROM sessions WHERE id IN (SELECT parent_id FROM sessions)") == [("Building",)]
    assert path.read_bytes() == before and b"walnut" not in b"".join(
        map(type(path).read_bytes, project.state.parent.glob("state*"))
    )


def test_files_that_only_look_like_transcripts_are_refused_by_name(project, home):
    with closing(apsw.Connection(str(shop := home / "shop.db"))) as db:
        db.execute("CREATE TABLE session (id)")
    (damaged := home / "opencode.db").write_bytes(b"SQLite format 3\0" + b"x" * 500)
    summary = cline(home, str(project.root), "s").with_name("s.json")
    for path in (shop, damaged, summary, copilot(home, str(project.root), "s", vscodeVersion="1.140")):
        assert str(path) in project.devs("import", path, status=1).err
    assert project.sql("SELECT count(*) FROM messages") == [(0,)]
