import threading

import pytest

from devs.core import Recorder
from devs.core.imports import reading
from support.transcripts import ClaudeLines, GeminiLines


def test_a_session_may_begin_with_a_response_that_another_has_counted(project, tmp_path):
    for name in ("first", "second"):
        lines = GeminiLines(name).message("gemini", "shared", "", tokens={"input": 5, "output": 7}).prompt(name)
        project.devs("import", lines.write(tmp_path / f"{name}.jsonl"))
    assert project.sql("SELECT external_id, steps, status FROM sessions ORDER BY 1") == [
        ("first", 1, "completed"),
        ("second", 1, "completed"),
    ]
    assert project.sql("SELECT sum(output_tokens) FROM token_usage") == [(7,)]


@pytest.mark.parametrize("most_owners_fetched", [0, 2, 100])
def test_a_fork_adds_only_its_own_records_however_many_are_known(project, tmp_path, monkeypatch, most_owners_fetched):
    monkeypatch.setattr(reading, "BYTES_WORTH_AN_OWNER", 1)
    monkeypatch.setattr(reading, "MAX_OWNERS_FETCHED", most_owners_fetched)
    parent, fork = ClaudeLines("parent").turn("One", "c1"), ClaudeLines("fork")
    fork.records = [{**record, "sessionId": "fork"} for record in parent.records]
    project.devs("import", parent.write(tmp_path / "parent.jsonl"), fork.user("Two").write(tmp_path / "fork.jsonl"))
    assert project.sql("SELECT external_id, steps FROM sessions ORDER BY 1") == [("fork", 1), ("parent", 3)]


def test_a_fork_that_is_imported_while_its_parent_is_adds_only_its_own_records(project, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BYTES_WORTH_AN_OWNER", 1)
    monkeypatch.setattr(reading, "BATCH_EVENTS", 2)
    parent, fork = ClaudeLines("parent").turn("One", "c1").turn("Two", "c2"), ClaudeLines("fork")
    fork.records = [{**record, "sessionId": "fork"} for record in parent.records]
    paths = parent.write(tmp_path / "parent.jsonl"), fork.user("Three").write(tmp_path / "fork.jsonl")
    has_come_up = threading.Event()

    def import_the_fork():
        with Recorder.open(project.root, progress=lambda *_: has_come_up.set()) as recorder:
            recorder.imports.add([paths[1]])

    def meanwhile(*_):
        if not other.ident:
            other.start()
            assert has_come_up.wait(60)

    other = threading.Thread(target=import_the_fork)
    with Recorder.open(project.root, progress=meanwhile) as recorder:
        recorder.imports.add([paths[0]])
    other.join()
    assert project.sql("SELECT external_id, steps FROM sessions ORDER BY 1") == [("fork", 1), ("parent", 6)]
