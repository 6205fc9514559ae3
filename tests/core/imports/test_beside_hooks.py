"""A transcript adds to what hooks recorded, and repeats none of it."""

import json
import time
from contextlib import closing

import pytest

from devs.core.agents.events import AgentEvent
from devs.core.base.locate import require_recorder
from devs.core.capture.opening import open_store
from devs.core.imports.after_turn import after_hook
from support.hooks import deliver
from support.project import SHARED_DATA
from support.transcripts import ClaudeLines, CodexLines, GeminiLines, needs_shared_data

MESSAGES = "SELECT role, text FROM messages ORDER BY step_id"
STATUSES = "SELECT status FROM tool_calls ORDER BY step_id"
TOKENS = "SELECT coalesce(sum(output_tokens), 0) FROM token_usage"


def hooks_of(project, agent, **common):
    common = {"session_id": f"{agent}-1", "cwd": str(project.root), **common}
    return lambda name, **fields: deliver(project, agent, {**common, "hook_event_name": name, **fields})


# For each capture: its calls' statuses from hooks alone, then with the transcript, and its output tokens.
CAPTURES = {
    "claude": ({"ok": 8, "error": 2, "denied": 1}, {"ok": 8, "error": 2, "denied": 1}, 220),
    "claude/subagent": ({"ok": 3}, {"ok": 3}, 100),
    "codex": ({"ok": 9, "interrupted": 2}, {"ok": 8, "error": 2, "denied": 1}, 220),
    "codex/code-mode": ({"ok": 8, "interrupted": 1}, {"ok": 7, "error": 1, "denied": 1}, 180),
    "gemini": ({"ok": 7, "error": 2, "interrupted": 1}, {"ok": 7, "error": 2, "denied": 1}, 250),
}


@needs_shared_data
@pytest.mark.parametrize("capture", CAPTURES)
def test_a_real_clients_hooks_replay_alone_and_then_with_its_transcript(project, capture):
    folder, (alone, together, tokens) = SHARED_DATA / "hooks" / capture, CAPTURES[capture]
    for line in (folder / "hooks.jsonl").read_text().replace('"/project', f'"{project.root}').splitlines():
        deliver(project, capture.partition("/")[0], json.loads(line))
    by_status = "SELECT status, count(*) FROM tool_calls GROUP BY status"
    assert dict(project.sql(by_status)) == alone
    sessions = project.sql("SELECT id, parent_id, status FROM sessions")

    transcripts = [path for path in folder.glob("*.jsonl") if path.stem not in ("hooks", "mcp-requests")]
    project.devs("import", *transcripts, *folder.glob("*/subagents/*.jsonl"))
    assert dict(project.sql(by_status)) == together
    assert project.sql(TOKENS) == [(tokens,)]
    assert project.sql("SELECT id, parent_id, status FROM sessions") == sessions
    messages = project.sql(MESSAGES)
    assert [text for role, text in messages if role == "user"] == ["Create a.py, edit it, and remove old.txt."]
    replies = "\n".join(text for role, text in messages if role == "assistant")
    assert (replies.count("Done: a.py"), replies.count("Sub done.")) == (1, "subagent" in capture)
    assert replies.count("I will write a.py.") == ("/" not in capture)


def test_each_turns_end_adds_its_replies_and_tokens(project, tmp_path):
    path, lines = tmp_path / "a.jsonl", ClaudeLines()
    hook = hooks_of(project, "claude", transcript_path=str(path))
    for turn in ("1", "2"):  # the same words twice are two prompts
        hook("UserPromptSubmit", prompt="Go on", prompt_id=turn)
        for name in ("PreToolUse", "PostToolUse"):
            hook(name, tool_name="Bash", tool_input={"command": "ls"}, tool_use_id=turn, prompt_id=turn)
        lines.user("Go on", promptId=turn).reply("Looking.").call(turn).result(turn).reply("Done.").write(path)
        hook("Stop", last_assistant_message="Done.", prompt_id=turn)
    project.devs("import", lines.write(tmp_path / "copy.jsonl"))
    assert sorted(project.sql(MESSAGES)) == sorted(
        [("user", "Go on"), ("assistant", "Looking."), ("assistant", "Done.")] * 2
    )
    assert (project.sql(STATUSES), project.sql(TOKENS)) == ([("ok",), ("ok",)], [(60,)])
    assert project.sql("SELECT status FROM sessions") == [("active",)]
    assert project.sql("SELECT max(bookmark ->> 0) FROM transcript_bookmarks") == [(path.stat().st_size,)]


def test_an_import_in_mid_turn_leaves_the_turn_to_the_hooks(project, tmp_path):
    hook = hooks_of(project, "claude", prompt_id="1")
    hook("UserPromptSubmit", prompt="Write")
    path = ClaudeLines().user("Write").call("c1").result("c1").reply("Done.").write(tmp_path / "a.jsonl")
    assert project.json("import", path)["steps"] == 0

    call = {"tool_name": "Bash", "tool_input": {"command": "./generate"}, "tool_use_id": "c1"}
    hook("PreToolUse", **call)
    project.write({"a.py": "x = 1\n"})
    hook("PostToolUse", **call)
    hook("Stop", last_assistant_message="Done.", transcript_path=str(path))
    assert (project.sql(MESSAGES), project.sql(TOKENS)) == ([("user", "Write"), ("assistant", "Done.")], [(20,)])
    project.devs("undo")
    assert not (project / "a.py").exists()


def test_codex_gets_its_exit_code_and_the_step_can_still_be_undone(project, tmp_path):
    path = CodexLines().prompt("Build").command("c1", "make", exit_code=2).write(tmp_path / "rollout.jsonl")
    hook = hooks_of(project, "codex", transcript_path=str(path), turn_id="turn-1")
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "c1"}
    hook("UserPromptSubmit", prompt="Build")
    hook("PreToolUse", **call)
    project.write({"half.o": "x"})
    hook("PostToolUse", **call, tool_response="no rule")
    hook("Stop")
    assert project.sql("SELECT status, output FROM tool_calls") == [("error", "Exit code 2\nno rule")]
    project.devs("undo")
    assert not (project / "half.o").exists()


def test_gemini_calls_without_ids_are_matched_one_to_one(project, tmp_path):
    lines = GeminiLines().prompt("List").command("c1", text="Listing.").command("c2").command("c3").reply("Done.")
    hook = hooks_of(project, "gemini", transcript_path=str(lines.write(tmp_path / "session.jsonl")))
    hook("BeforeAgent", prompt="List")
    for name in ("BeforeTool", "AfterTool") * 2:
        hook(name, tool_name="run_shell_command", tool_input={"command": "ls"})
    hook("AfterAgent", prompt_response="Listing.\nDone.")
    project.devs("import", lines.write(tmp_path / "copy.jsonl"))
    assert project.sql("SELECT imported FROM steps WHERE kind = 'tool'") == [(0,), (0,), (1,)]
    assert project.sql(MESSAGES) == [("user", "List"), ("assistant", "Listing.\nDone.")]


def test_the_hook_returns_before_the_transcript_is_read(project, tmp_path, monkeypatch):
    path = ClaudeLines().user("Hi").reply("Hello.").write(tmp_path / "a.jsonl")
    project.write({"json.py": "raise SystemExit"})
    monkeypatch.chdir(project.root)
    hook = hooks_of(project, "claude", transcript_path=str(path))
    hook("Stop", transcript_path=None)
    monkeypatch.setenv("DEVS_WATCH", "1")
    with closing(open_store(require_recorder(str(project.root)), origin="hook")) as store, store.lock():
        # The read needs this lock, so a hook that waited for it would never return.
        after_hook(store, [AgentEvent("turn_end", "claude", "claude-1", details={"transcript": str(path)})], False)
        assert store.value("SELECT count(*) FROM usage_rows") == 0
    deadline = time.monotonic() + 60
    while not project.sql("SELECT 1 FROM transcript_bookmarks") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert project.sql(TOKENS) == [(10,)]


@pytest.mark.parametrize("erasure", [("--text", "vermilion"), ("--session", "claude-1")])
def test_a_transcript_does_not_bring_back_what_was_erased(project, tmp_path, erasure):
    hook = hooks_of(project, "claude")
    hook("UserPromptSubmit", prompt="The word is vermilion")
    hook("Stop", last_assistant_message="Noted: vermilion")
    project.devs("erase", *erasure, "--yes")
    messages = project.sql(MESSAGES)
    lines = ClaudeLines().user("The word is vermilion").reply("Let me see.").reply("Noted: vermilion")
    project.devs("import", lines.write(tmp_path / "a.jsonl"))
    assert (project.sql(MESSAGES), project.sql(TOKENS)) == (messages, [(20,)])


@pytest.mark.parametrize(
    ("agent", "name", "fields"),
    [
        ("cursor", "afterAgentResponse", {"text": "Done.", "generation_id": "1"}),
        ("cursor", "preCompact", {"generation_id": "1"}),
        ("claude", "PostCompact", {"compact_summary": "So far", "prompt_id": "1"}),
        ("claude", "UserPromptSubmit", {"prompt": "<task-notification>", "prompt_id": "1"}),
    ],
)
def test_a_message_that_two_settings_files_report_is_stored_once(project, agent, name, fields):
    for _ in range(2):
        hooks_of(project, agent)(name, **fields)
    assert len(project.sql(MESSAGES)) == 1
