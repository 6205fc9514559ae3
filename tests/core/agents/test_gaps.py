"""What devs makes up for where an agent's hooks or todo lists fall short."""

import json

import pytest

from support.hooks import deliver

STEPS = "SELECT kind, status FROM steps WHERE agent IS NOT NULL AND kind IN ('prompt', 'tool') ORDER BY id"
TASKS = "SELECT title, status FROM tasks"


def hooks_of(project, agent, **common):
    common = {"session_id": "s", "cwd": str(project.root), **common}
    return lambda name, **fields: deliver(project, agent, {**common, "hook_event_name": name, **fields})


def droid_says(path, role, *blocks):
    record = {"type": "message", "id": str(path.stat().st_size), "timestamp": "2026-01-02T03:04:05.006Z"}
    with path.open("a") as file:
        print(json.dumps({**record, "message": {"role": role, "content": blocks}}), file=file)


@pytest.mark.parametrize("has_prompt_hook", [False, True])
def test_droids_prompt_and_failed_call_come_from_its_transcript_in_time(project, tmp_path, has_prompt_hook):
    (path := tmp_path / "s.jsonl").write_text('{"type": "session_start", "id": "s", "title": ""}\n')
    hook = hooks_of(project, "droid", transcript_path=str(path), tool_name="Execute")
    if has_prompt_hook:
        hook("UserPromptSubmit", prompt="Build it")
    droid_says(path, "user", {"type": "text", "text": "Build it"})
    droid_says(path, "assistant", {"type": "tool_use", "id": "1", "name": "Execute", "input": {"command": "make"}})
    hook("PreToolUse", tool_input={"command": "make"})
    project.write({"half.o": ""})
    droid_says(path, "user", {"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": "Error: 2"})
    hook("PreToolUse", tool_input={"command": "make"})
    project.write({"whole.o": ""})
    hook("PostToolUse", tool_input={"command": "make"}, tool_response="built")
    hook("Stop")
    assert project.sql(STEPS)[1:] == [("tool", "error"), ("tool", "ok")] and project.sql(STEPS)[0][0] == "prompt"
    changes = "SELECT status, path FROM file_changes JOIN steps ON id = step_id ORDER BY id"
    assert project.sql(changes) == [("error", "half.o"), ("ok", "whole.o")]


@pytest.mark.parametrize("has_stopped", [False, True])
def test_a_bare_undo_takes_back_a_command_of_droids_that_failed(project, tmp_path, has_stopped):
    (path := tmp_path / "s.jsonl").write_text('{"type": "session_start", "id": "s", "title": ""}\n')
    project.write({"a.py": "1"})
    hook = hooks_of(project, "droid", transcript_path=str(path), tool_name="Execute")
    droid_says(path, "assistant", {"type": "tool_use", "id": "1", "name": "Execute", "input": {"command": "./codemod"}})
    hook("PreToolUse", tool_input={"command": "./codemod"})
    project.write({"a.py": "half"})
    droid_says(path, "user", {"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": "Error: 2"})
    if has_stopped:
        hook("Stop")
    project.devs("undo")
    assert project.read("a.py") == "1"


def test_cline_gets_its_prompt_from_its_store_and_its_briefing_with_its_first_result(project, home):
    project.devs("note", "Carry on with the quince importer", "--kind", "handoff")
    (folder := home / ".cline/data/sessions/s").mkdir(parents=True)
    prompt = {"role": "user", "content": [{"type": "text", "text": '<user_input mode="act">Build it</user_input>'}]}
    (folder / "s.messages.json").write_text(json.dumps({"messages": [prompt]}))
    common = {"sessionContext": {"rootSessionId": "s"}, "workspaceRoots": [str(project.root)], "iteration": 1}
    replies = [
        deliver(project, "cline", {**common, "hookName": name, name: {"id": call, "name": "run_commands"}})
        for call in "12"
        for name in ("tool_call", "tool_result")
    ]
    assert ["quince" in reply for reply in replies] == [False, True, False, False]
    assert [kind for kind, _ in project.sql(STEPS)] == ["prompt", "tool", "tool"]


@pytest.mark.parametrize(("has_stopped", "status"), [(True, "completed"), (False, "interrupted")])
def test_qwen_has_ended_well_if_it_leaves_between_turns(project, monkeypatch, has_stopped, status):
    hook = hooks_of(project, "qwen")
    hook("UserPromptSubmit", prompt="Build it")
    if has_stopped:
        hook("Stop", last_assistant_message="Built.")
    [(session,)] = project.sql("SELECT id FROM sessions WHERE agent = 'qwen'")
    monkeypatch.setattr("devs.core.base.clock.ago", lambda seconds: "2100")
    project.devs("snapshot")
    assert project.sql(f"SELECT status FROM sessions WHERE id = '{session}'") == [(status,)]


@pytest.mark.parametrize("is_overtaken", [False, True])
def test_a_briefing_is_given_once_although_copilot_runs_two_hooks(project, is_overtaken):
    project.devs("note", "Carry on with the quince importer", "--kind", "handoff")
    start = {"hook_event_name": "SessionStart", "session_id": "s", "timestamp": "2026-01-02T03:04:05Z", "source": "new"}
    if is_overtaken:
        deliver(project, "copilot", {**start, "hook_event_name": "UserPromptSubmit", "prompt": "Go on"})
    first, second = (deliver(project, hook, start) for hook in ("claude", "copilot"))
    assert "quince" in json.loads(first)["additionalContext"] and second == ""


def test_copilots_todos_follow_its_sql_which_reaches_nothing_else(project, tmp_path):
    hook = hooks_of(project, "copilot", tool_name="sql")
    for query in (
        "INSERT INTO todos (id, title) VALUES ('a', 'Dig'), ('b', 'Plant'), ('c', 'Rest')",
        f"UPDATE todos SET status = 'done' WHERE id = 'a'; VACUUM INTO '{tmp_path}/copy'",
        f"DELETE FROM todos WHERE id = 'c'; ATTACH '{tmp_path}/other' AS other",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n) INSERT INTO todos (title) SELECT i FROM n",
    ):
        hook("PostToolUse", tool_input={"query": query}, tool_result={})
    assert project.sql(TASKS) == [("Dig", "done"), ("Plant", "pending")]
    assert [path.name for path in tmp_path.iterdir()] == ["project"]


@pytest.mark.parametrize(
    ("agent", "tool", "input"),
    [
        ("droid", "TodoWrite", {"todos": "1. [completed] Dig\n\n2. [pending] Plant"}),
        ("vscode", "manage_todo_list", {"todoList": [{"title": "Dig", "status": "completed"}, {"title": "Plant"}]}),
    ],
)
def test_a_todo_list_in_another_shape_becomes_a_plan(project, agent, tool, input):
    hooks_of(project, agent)("PostToolUse", tool_name=tool, tool_input=input)
    assert project.sql(TASKS) == [("Dig", "done"), ("Plant", "pending")]
