import json
import os
import pty
import re
import subprocess

import pytest

from devs.core import Recorder
from devs.core.imports import reading
from devs.core.imports.stream import zstd
from support.agent import DEVS
from support.transcripts import ClaudeLines, CodexLines, GeminiLines, needs_shared_data, published_counts

TOTALS = "SELECT (SELECT count(*) FROM tool_calls), (SELECT coalesce(sum(output_tokens), 0) FROM token_usage)"
EVENTS = "SELECT count(*) FROM events"
PROMPTS = "SELECT text FROM messages WHERE role = 'user' ORDER BY step_id"


def kept_by_claude(home, project, lines):
    return lines.write(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project.root)) / "a.jsonl")


@needs_shared_data
@pytest.mark.parametrize(("path", "counts"), published_counts())
def test_a_public_transcript_gives_its_published_counts_once(project, path, counts):
    assert project.json("import", path)["steps"] > 0
    assert counts in (None, project.sql(TOTALS)[0])
    events = project.sql(EVENTS)
    project.write({path.name: path.read_bytes()})
    project.devs("import", path, path.name)
    assert project.sql(EVENTS) == events


def test_a_folder_of_every_agent_imports_with_subagents_linked(project, tmp_path):
    folder = tmp_path / "old"
    ClaudeLines(gitBranch="fix").turn("Fix it", "c1").write(folder / "claude-1.jsonl")
    ClaudeLines(isSidechain=True, agentId="a1").turn("Look", "c2").write(folder / "claude-1/subagents/agent-a1.jsonl")
    (folder / "claude-1/subagents/agent-a1.meta.json").write_text('{"description": "Look around"}')
    CodexLines().prompt("Test it").command("c1", exit_code=2, output="no").tokens(7, 7).write(folder / "codex.jsonl")
    CodexLines("codex-2").prompt("Again").command("c1").tokens(7, 7).write(folder / "codex-2.jsonl")
    GeminiLines().prompt("Ship it").command("c1").write(folder / "gemini.jsonl")
    (folder / "settings.json").write_text("{}")

    shown = project.devs("import", folder).out
    assert "Imported 12 steps of 5 sessions from 5 transcripts." in shown and "settings.json" in shown
    assert sorted(project.sql(PROMPTS)) == [("Again",), ("Fix it",), ("Ship it",), ("Test it",)]
    assert project.sql(TOTALS) == [(5, 64)]
    assert project.sql("SELECT output FROM tool_calls WHERE status = 'error'") == [("Exit code 2\nno",)]
    assert project.sql("SELECT c.name, p.external_id FROM sessions c JOIN sessions p ON p.id = c.parent_id") == [
        ("Look around", "claude-1")
    ]
    assert project.sql("SELECT status, started_at, ended_at FROM sessions WHERE external_id = 'claude-1'") == [
        ("completed", "2026-03-01T10:00:00.000Z", "2026-03-01T10:00:03.000Z")
    ]
    assert project.sql("SELECT count(*) FROM steps WHERE git_branch = 'fix'") == [(3,)]


def test_a_grown_file_adds_only_what_is_new_and_completes_what_was_open(project):
    lines = ClaudeLines().turn("One", "c1").user("Two").call("c2", response="r", output_tokens=1)
    path = lines.write(project / "a.jsonl")
    assert project.json("import", path)["steps"] == 5
    assert project.sql("SELECT status FROM tool_calls") == [("ok",), ("interrupted",)]
    assert project.sql("SELECT status FROM sessions") == [("interrupted",)]

    lines.result("c2", "b.py").reply("Both.", response="r", output_tokens=9).write(path)
    assert project.json("import", path)["steps"] == 1
    assert project.sql("SELECT status, output FROM tool_calls") == [("ok", "a.py"), ("ok", "b.py")]
    assert project.sql(TOTALS) == [(2, 29)]
    assert project.sql("SELECT status, ended_at FROM sessions") == [("completed", "2026-03-01T10:00:07.000Z")]


def test_a_parent_imported_after_its_subagent_keeps_its_own_times(project):
    child = CodexLines("child", parent_thread_id="parent").prompt("Count")
    project.devs("import", child.write(project / "child.jsonl"))
    project.write({"parent.jsonl": CodexLines("parent").prompt("Go").text().replace("T10:", "T09:")})
    project.devs("import", "parent.jsonl")
    assert project.sql("SELECT status, started_at FROM sessions WHERE parent_id IS NULL") == [
        ("completed", "2026-03-01T09:00:03.000Z")
    ]


def test_a_compressed_file_that_is_cut_off_keeps_what_it_has(project):
    frames = [zstd.compress(CodexLines().prompt("Hi").text().encode() + b"\n" * 20_000), zstd.compress(b"{}\n")[:-2]]
    project.write({"a.jsonl.zst": b"".join(frames)})
    assert "cut off or damaged" in project.devs("import", "a.jsonl.zst", status=3).err
    assert project.sql(PROMPTS) == [("Hi",)]


def test_a_fork_does_not_repeat_its_parent(project):
    parent, fork = ClaudeLines("parent").turn("Shared", "c1"), ClaudeLines("fork")
    fork.records = [{**record, "sessionId": "fork"} for record in parent.records]
    project.devs("import", parent.write(project / "a.jsonl"))
    project.devs("import", fork.turn("Own", "c2").write(project / "b.jsonl"))
    assert (project.sql(PROMPTS), project.sql(TOTALS)) == ([("Shared",), ("Own",)], [(2, 40)])


def test_secrets_images_and_private_files_stay_out(project):
    token, picture = "ghp_" + "a1B2" * 9, "iVBORw0KGgo" * 500
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": picture}}
    lines = ClaudeLines().user([image, {"type": "text", "text": f"Use {token} \ud83d"}])
    lines.call("c1", "Read", {"file_path": "/project/.env"}).result("c1", "COLOUR=vermilion")
    lines.call("c2", "Read", {"file_path": "a.png"}).result("c2", [image], toolUseResult={"file": {"base64": picture}})
    project.devs("import", lines.call("c3", "Bash", {"command": f"login {token}"}).write(project / "a.jsonl"))
    assert project.sql(PROMPTS) == [("[image]\nUse [masked] \ufffd",)]
    stored = b"".join(path.read_bytes() for path in project.state.parent.iterdir() if path.is_file())
    assert b"login [masked]" in stored
    assert not any(word.encode() in stored for word in (token, picture[:40], "vermilion"))


def test_a_bad_line_is_named_and_the_rest_is_kept(project):
    first, rest = ClaudeLines().turn("One", "c1").add({"type": "novel\x1b[2J"}).text().split("\n", 1)
    project.write({"a.jsonl": f"{first}\n\n{{oops\n{rest}"})
    for _ in range(2):
        outcome = project.devs("import", "a.jsonl", status=3)
        assert outcome.err == f"not imported: {project / 'a.jsonl'} line 3: not valid JSON\n"
        assert "Passed over 1 record of unknown type: novel\\x1b[2J (1)" in outcome.out
    assert project.sql(TOTALS) == [(1, 20)]


def test_what_is_no_transcript_is_refused_by_name(project):
    good = ClaudeLines().turn("One", "c1").write(project / "good.jsonl")
    document = json.dumps(GeminiLines().records[0], indent=2)
    packed = zstd.compress(CodexLines().prompt("Hi").text().encode())
    project.write({"notes.md": "# Notes\n", "cut.json": document[:-9], "cut.jsonl.zst": packed[:-9], "d/a.json": "{}"})
    events = project.sql(EVENTS)
    assert "notes.md is not a transcript" in project.devs("import", "notes.md", status=1).err
    assert "cut.json could not be read" in project.devs("import", "cut.json", status=1).err
    assert "cut.jsonl.zst could not be read" in project.devs("import", "cut.jsonl.zst", status=1).err
    assert "no transcript in" in project.devs("import", "d", status=1).err
    assert "gone.jsonl does not exist" in project.devs("import", good, "gone.jsonl", status=1).err
    assert project.sql(EVENTS) == events
    assert "notes.md is not a transcript" in project.devs("import", "notes.md", good, status=3).err
    assert project.sql(PROMPTS) == [("One",)]


def test_an_import_that_was_stopped_is_finished_by_the_next(project, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_EVENTS", 3)
    path = ClaudeLines().turn("One", "c1").turn("Two", "c2").write(project / "a.jsonl")

    def press_control_c(*_):
        raise KeyboardInterrupt

    with Recorder.open(project.root, progress=press_control_c) as recorder, pytest.raises(KeyboardInterrupt):
        recorder.imports.add([path])
    assert project.sql(PROMPTS) == [("One",)]
    project.devs("import", path)
    assert project.sql(TOTALS) == [(2, 40)]
    assert project.sql("SELECT status, steps FROM sessions") == [("completed", 6)]


def test_a_long_file_is_read_by_a_second_process_to_the_same_effect(project, monkeypatch):
    monkeypatch.setattr(reading, "BYTES_WORTH_A_PROCESS", 0)
    project.write({"a.jsonl": ClaudeLines().turn("One", "c1").text() + "{oops\n", "notes.md": "# Notes\n"})
    assert "notes.md is not a transcript" in project.devs("import", "notes.md", status=1).err
    monkeypatch.delattr(reading, "Reading")
    assert "line 5: not valid JSON" in project.devs("import", "a.jsonl", status=3).err
    assert (project.sql(PROMPTS), project.sql(TOTALS)) == ([("One",)], [(1, 20)])


@pytest.mark.parametrize("bytes_worth_a_process", [0, 1 << 30])
def test_either_process_keeps_odd_values_and_takes_a_copy_for_nothing_new(project, monkeypatch, bytes_worth_a_process):
    monkeypatch.setattr(reading, "BYTES_WORTH_A_PROCESS", bytes_worth_a_process)
    given = {"big": 2**70, "small": 1e-7, "nan": float("nan"), "text": 'é "\x1b\0😀', "password": "swordfish"}
    lines = ClaudeLines().user("One").call("c1", "Odd", given).result("c1", "half \ud83d").add([1])
    project.write({"a.jsonl": "\ufeff" + lines.text(), "copy.jsonl": lines.text()})
    for name in ("a.jsonl", "copy.jsonl"):
        assert "line 4: not a JSON object" in project.devs("import", name, status=3).err
        [(kept, output)] = project.sql("SELECT input, output FROM tool_calls")
        changed = {"big": str(2**70), "nan": "NaN", "text": 'é "\x1b␀😀', "password": "[masked]"}
        assert (json.loads(kept), output, project.sql(PROMPTS)) == (given | changed, "half \ufffd", [("One",)])


def test_undo_passes_over_imported_steps(project, agent):
    agent.write("a.py", "x = 1\n")
    project.devs("import", ClaudeLines().turn("Old", "c1").write(project.root.parent / "a.jsonl"))
    project.devs("undo")
    assert not (project / "a.py").exists()


def test_init_points_to_the_projects_transcripts_and_import_finds_them(bare, home):
    kept_by_claude(home, bare, ClaudeLines(cwd=bare.root).turn("Earlier", "c1"))
    assert "Found 1 transcript of earlier sessions" in bare.devs("init", "--no-hooks").out
    assert bare.sql(PROMPTS) == []
    bare.devs("import")
    assert bare.sql(PROMPTS) == [("Earlier",)]


def test_init_on_a_terminal_offers_to_import(bare, home):
    kept_by_claude(home, bare, ClaudeLines(cwd=bare.root).turn("Earlier", "c1"))
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"y\n")
        subprocess.run([DEVS, "init", "--no-hooks"], cwd=bare.root, stdin=terminal, stdout=terminal, check=True)
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert bare.sql(PROMPTS) == [("Earlier",)]


def test_finding_nothing_is_said_and_is_no_failure(project):
    assert "Found no transcript" in project.devs("import").out


def test_results_are_screened_as_a_hooks_are(project, tmp_path):
    project.write({".env": "PIN=4711\n"})
    project.devs("snapshot")
    lines = ClaudeLines().user("Look").call("c1", tool_input={"command": "grep -r PIN ."})
    lines.result("c1", "./.env:PIN=4711").call("c2", "mcp__devs__search").result("c2", "an earlier hit")
    project.devs("import", lines.write(tmp_path / "a.jsonl"))
    assert project.sql("SELECT output FROM tool_calls") == [("./.env:[masked]",), ("[a reply from devs, not kept]",)]


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00.000Z", "9999-12-31T23:59:59.999Z"])
def test_a_placeholder_for_a_time_gives_way_to_the_time_before_it(project, tmp_path, at):
    project.devs("import", ClaudeLines().user("Hi").reply("Hello.", timestamp=at).write(tmp_path / "a.jsonl"))
    assert project.sql("SELECT DISTINCT at FROM messages") == [("2026-03-01T10:00:00.000Z",)]


def test_a_subagents_description_can_be_named_with_its_transcript(project, tmp_path):
    path = ClaudeLines(isSidechain=True, agentId="a1").reply("Hello.").write(tmp_path / "agent-a1.jsonl")
    path.with_suffix(".meta.json").write_text('{"description": "Greet"}')
    assert len(project.json("import", path, path.with_suffix(".meta.json"))["files"]) == 1
    assert project.sql("SELECT name FROM sessions WHERE parent_id IS NOT NULL") == [("Greet",)]


def test_a_later_summary_renames_a_gemini_session(project, tmp_path):
    lines = GeminiLines().prompt("Hi").add({"$set": {"summary": "Old"}}).add({"$set": {"summary": "New"}})
    project.devs("import", lines.write(tmp_path / "a.jsonl"))
    assert project.sql("SELECT name FROM sessions") == [("New",)]


def test_erasing_a_branchs_name_takes_it_from_the_place_where_reading_stopped(project, tmp_path):
    project.devs("import", ClaudeLines(gitBranch="vermilion").user("Hi").write(tmp_path / "a.jsonl"))
    project.devs("erase", "--text", "vermilion", "--yes")
    assert project.sql("SELECT * FROM transcript_bookmarks WHERE bookmark LIKE '%vermilion%'") == []
