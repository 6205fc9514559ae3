"""Captures of one scripted session in each client: its hooks alone, then with its transcript, and that alone."""

import json
from contextlib import closing

import apsw
import pytest

from support.hooks import deliver
from support.project import SHARED_DATA
from support.transcripts import needs_shared_data

pytestmark = needs_shared_data

# The statuses of its calls, a letter each: from hooks alone, then with the transcript. Last, its tokens in and out.
CAPTURES = {
    "opencode": ("oeooeoooeo", "oeooeoooeo", (1100, 220)),
    "kilo": ("oeooeoooeo", "oeooeoooeo", (1100, 220)),
    "copilot": ("oeooeoooio", "oeooeooodo", (1100, 220)),
    "copilot-pascal": ("oeooeoooio", "oeooeooodo", (1100, 220)),
    "qwen": ("oeooeooodo", "oeooeooodo", (1100, 220)),
    "pi": ("oeooeoodo", "oeooeoodo", (1000, 200)),
    "cline": ("oeoooo", "oeoooo", (700, 126)),
    "droid": ("oiooiioooi", "oeooeeoood", (1100, 220)),
}


class Capture:
    def __init__(self, name, project, tmp_path):
        self.agent, dash, variant = name.partition("-")
        self.project, self.folder, self.variant = project, tmp_path / "capture", dash + variant
        self.folder.mkdir()
        for path in (SHARED_DATA / "hooks" / self.agent).iterdir():
            (self.folder / path.name).write_text(path.read_text().replace("/home/user/project", str(project.root)))

    def replay(self, hooks=None):
        for line in map(json.loads, (self.folder / f"payloads{self.variant}.jsonl").read_text().splitlines()):
            for hook in hooks or [self.agent]:
                deliver(self.project, hook, line if hook in ("opencode", "kilo", "pi") else line["payload"])

    def transcript(self):
        if self.agent == "cline":
            return self.folder / "transcript.messages.json"
        if self.agent not in ("opencode", "kilo"):
            return self.folder / f"transcript{self.variant}.jsonl"
        if not (path := self.folder / "store.db").exists():
            with closing(apsw.Connection(str(path))) as db, db:
                db.execute((self.folder / "store.sql").read_text())
        return path

    def statuses(self):
        return "".join(status[0] for (status,) in self.project.sql("SELECT status FROM tool_calls ORDER BY step_id"))

    def check_import(self, statuses, tokens):
        sql = self.project.sql
        (file,) = self.project.json("import", self.transcript())["files"]
        assert (file["agent"], file["bad_lines"], file["unknown_records"]) == (self.agent, [], {})
        assert self.statuses() == statuses
        assert sql("SELECT agent FROM sessions") == [(self.agent,)]
        assert sql("SELECT role, text FROM messages ORDER BY role") == [
            ("assistant", "All done."),
            ("user", "make a.py"),
        ]
        assert sql("SELECT sum(input_tokens), sum(output_tokens) FROM token_usage") == [tokens]
        assert sql("SELECT command FROM tool_calls ORDER BY step_id")[0][0] == "echo ok"
        assert "ok" in sql("SELECT output FROM tool_calls ORDER BY step_id")[0][0]
        assert self.project.json("import", self.transcript())["steps"] == 0


@pytest.mark.parametrize("name", CAPTURES)
def test_hooks_replay_alone_and_then_with_the_transcript(project, tmp_path, name):
    capture, (alone, together, tokens) = Capture(name, project, tmp_path), CAPTURES[name]
    capture.replay()
    assert capture.statuses() == alone
    assert project.json("status")["failures"] == []
    has_list = capture.agent in ("opencode", "kilo", "copilot", "qwen")
    assert project.sql("SELECT title FROM tasks") == [("Write a.py",)] * has_list
    capture.check_import(together, tokens)


@pytest.mark.parametrize("name", CAPTURES)
def test_a_transcript_alone_gives_the_same(project, tmp_path, name):
    Capture(name, project, tmp_path).check_import(*CAPTURES[name][1:])


@pytest.mark.parametrize("hooks", [["claude"], ["claude", "copilot"]])
def test_copilot_is_stored_once_through_the_hooks_of_claude_code(project, tmp_path, hooks):
    capture, (alone, together, tokens) = Capture("copilot-pascal", project, tmp_path), CAPTURES["copilot"]
    capture.replay(hooks)
    assert capture.statuses() == alone
    capture.check_import(together, tokens)
