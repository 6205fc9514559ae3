from support.transcripts import GeminiLines


def test_a_session_may_begin_with_a_response_that_another_has_counted(project, tmp_path):
    for name in ("first", "second"):
        lines = GeminiLines(name).message("gemini", "shared", "", tokens={"input": 5, "output": 7}).prompt(name)
        project.devs("import", lines.write(tmp_path / f"{name}.jsonl"))
    assert project.sql("SELECT external_id, steps, status FROM sessions ORDER BY 1") == [
        ("first", 1, "completed"),
        ("second", 1, "completed"),
    ]
    assert project.sql("SELECT sum(output_tokens) FROM token_usage") == [(7,)]
