import pytest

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
    monkeypatch.setattr(reading, "MOST_OWNERS_FETCHED", most_owners_fetched)
    parent, fork = ClaudeLines("parent").turn("One", "c1"), ClaudeLines("fork")
    fork.records = [{**record, "sessionId": "fork"} for record in parent.records]
    project.devs("import", parent.write(tmp_path / "parent.jsonl"), fork.user("Two").write(tmp_path / "fork.jsonl"))
    assert project.sql("SELECT external_id, steps FROM sessions ORDER BY 1") == [("fork", 1), ("parent", 3)]
