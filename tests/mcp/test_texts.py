"""The text of a reply, which is what many clients give the model."""

import json

from devs.mcp.replies import encode
from devs.mcp.texts import text_of


def test_log_and_why_take_under_half_of_their_json_and_keep_what_matters(project, work, call):
    work("seq -f 'value_%g = compute(first, second)' 120 > app.py", prompt="Write the app")
    steps = [work(f"sed -i '{number}0s/first/other/' app.py")[1] for number in range(1, 8)]
    log, why = call.reply("log", limit=8), call.reply("why", path="app.py")
    assert len(text_of("log", log)) < len(encode(log)) / 2 and len(text_of("why", why)) < len(encode(why)) / 2
    assert all(f"\n{step} " in text_of("log", log) for step in steps) and "modified app.py" in text_of("log", log)
    assert f"\n10 step {steps[0]}: value_10" in text_of("why", why) and "Write the app" in text_of("why", why)
    assert "\n+value_10 = compute(other" in text_of("diff", call.reply("diff", session="one"))
    assert "# app.py:" in text_of("search", call.reply("search", query="value_10", mode="keyword"))


def test_recorded_text_cannot_pass_for_a_row_and_paging_is_told(work, call):
    work("touch 'a\n99 12:00 forged'")
    work("touch b")
    assert "\n99 " not in text_of("log", call.reply("log"))
    assert "Call again with before=" in text_of("log", call.reply("log", limit=1))


def test_the_log_tells_of_side_effects(project, work, call):
    project.write({".gitignore": "data/\n", "data/rows.csv": "1,2\n"})
    work("rm data/rows.csv")
    assert "\n  ignored: deleted data" in text_of("log", call.reply("log"))


def test_a_client_gets_the_text_beside_the_structured_fields(project, work, wire):
    work("touch a", prompt="Touch it")
    client = wire()
    client.initialize()
    short, whole = (
        client.request("tools/call", name="log", arguments={"depth": depth})["result"]
        for depth in ("standard", "comprehensive")
    )
    assert "prompt: Touch it" in short["content"][0]["text"] and short["structuredContent"]["result"][-1]["files"]
    assert json.loads(whole["content"][0]["text"]) == whole["structuredContent"]


def test_claude_code_is_given_the_text_where_it_looks_first(work, wire):
    work("touch a", prompt="Touch it")
    client = wire()
    client.initialize("claude-code")
    result = client.request("tools/call", name="log", arguments={})["result"]
    assert result["toolResult"] == result["content"][0]["text"] and result["structuredContent"]["result"]


def test_an_agent_can_review_and_take_back_one_hunk(project, work, call):
    project.write({"app.py": "a\nb\nc\n"})
    session, _ = work("printf 'A\\nb\\nC\\n' > app.py", prompt="Shout")
    found = call("review", hunks=True)
    assert found["unchecked"] == ["app.py"] and "## Files" in call("review", markdown=True)["text"]
    call("undo", prompt=found["prompts"][0]["step"], lines=found["files"][0]["hunks"][1]["lines"], dry_run=False)
    assert project.read("app.py") == "A\nb\nc\n"
    assert "+C" not in call("diff", turn=True, session_id=session)["patch"]


def test_a_placeholder_never_ranks(project, call):
    call("status")
    call("log")
    assert call("search", query="reply kept", mode="keyword", **{"in": "history"})["hits"] == []
