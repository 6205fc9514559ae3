"""In Codex's code mode a denied call has an id in its hook and none in the transcript."""

import json

import pytest

from devs.core import Recorder
from devs.core.agents.events import AgentEvent
from devs.core.capture import intake
from support.transcripts import CodexLines

DENIAL = "Command blocked by PreToolUse hook: House rule"
OUTCOMES = "SELECT status, output FROM tool_calls ORDER BY step_id"
DENIED, UNANSWERED = ("denied", DENIAL), ("interrupted", None)


def hooks_saw(project, *calls):
    """Each is the second at which it began, its command, and how it ended if a hook said so."""
    events = []
    for number, (second, command, status) in enumerate(calls):
        at, given = f"2026-03-01T10:00:{second:06.3f}Z", {"command": command}
        start = AgentEvent("call_start", "codex", "codex-1", at=at, id=f"exec-{number}", tool="Bash", input=given)
        events += [start, start._replace(kind="call_end", status=status)] if status else [start]
    with Recorder.open(project.root, origin="hook") as recorder:
        for event in (*events, AgentEvent("turn_end", "codex", "codex-1")):
            intake.take(recorder._store, event)


@pytest.mark.parametrize(
    ("calls", "outcomes"),
    [
        ([(0.5, "make", None), (1.5, "rm b", None), (9, "make", None)], [UNANSWERED, DENIED, UNANSWERED]),
        ([(8, "make", None), (9, "rm a", None)], [UNANSWERED, DENIED]),
        ([(1.2, "rm a", None), (1.5, "make", None)], [UNANSWERED, UNANSWERED]),
        ([(1.5, "rm a", "denied"), (9, "rm a", None)], [("denied", None), UNANSWERED]),
    ],
    ids=["by its time", "by its command", "not if two could be it", "not if the guard's own denial was it"],
)
def test_a_scripts_denial_goes_to_the_call_that_it_stopped(project, tmp_path, calls, outcomes):
    hooks_saw(project, *calls)
    lines = CodexLines().script("s", 'tools.exec_command({cmd: "rm a"})', error=DENIAL)  # from second 1 to 2
    for name in ("rollout.jsonl", "copy.jsonl"):
        project.devs("import", lines.write(tmp_path / name))
        assert project.sql(OUTCOMES) == outcomes


def test_a_denial_after_a_call_that_ran_keeps_nothing_that_the_script_printed(project, tmp_path):
    hooks_saw(project, (1.5, "ls", "ok"), (2.5, "rm a", None))
    lines = CodexLines().script("s", "", ran=["exec-0"], printed="a.py", error=DENIAL)
    project.devs("import", lines.write(tmp_path / "rollout.jsonl"))
    assert project.sql(OUTCOMES) == [("ok", None), DENIED]


def test_a_script_that_names_a_private_file_loses_its_code(project, tmp_path):
    patch = "*** Begin Patch\n*** Add File: app/.env\n+SHOP=walnut-ferry\n*** End Patch"
    lines = CodexLines().script("s1", f"tools.apply_patch({json.dumps(patch)})", error=DENIAL)
    lines.script("s2", "text('quince')")
    project.devs("import", lines.write(tmp_path / "rollout.jsonl"))
    kept = "SELECT status, input LIKE '%walnut%', input LIKE '%quince%' FROM tool_calls ORDER BY step_id"
    assert project.sql(kept) == [("denied", 0, 0), ("ok", 0, 1)]


def kept_of(project, tmp_path, code):
    lines = CodexLines(cwd=project.root).script("s", f"{code}; text('walnut')", printed="walnut")
    project.devs("import", lines.write(tmp_path / "rollout.jsonl"))
    return project.sql("SELECT input LIKE '%walnut%', output LIKE '%walnut%' FROM tool_calls")


@pytest.mark.parametrize(
    ("code", "is_deleted"),
    [
        (r'tools.apply_patch("*** Update File: app/saved.txt\n+A=1")', False),
        (r'tools.apply_patch("*** Update File: app/saved.txt\n+A=1")', True),
        ('tools.exec_command({cmd: "cat saved.txt", workdir: "app"})', False),
    ],
)
def test_a_script_loses_its_code_for_a_file_that_only_the_record_knows_as_private(project, tmp_path, code, is_deleted):
    for name in (".env", "app/saved.txt"):
        project.write({name: "SHOP=pelican-ferry\n"})
        project.devs("snapshot")
    if is_deleted:
        (project.root / "app/saved.txt").unlink()
        project.devs("snapshot")
    assert kept_of(project, tmp_path, code) == [(0, 0)]


@pytest.mark.parametrize(
    ("code", "is_kept"),
    [
        ("rows.map(row => row.key); Object.keys(process.env)", True),
        (r'tools.apply_patch("*** Add File: server.key\n+A")', False),
        ('tools.mcp__files__read({path: "server.key"})', False),
        ('tools.exec_command({cmd: "cat certs/server.key"})', False),
        (r'tools.exec_command({cmd: "cat\t.env"})', False),
    ],
)
def test_a_property_is_not_taken_for_a_private_file(project, tmp_path, code, is_kept):
    assert kept_of(project, tmp_path, code) == [(is_kept, is_kept)]
