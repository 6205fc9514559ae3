"""The real clients, set up by `devs init` alone."""

import json
from pathlib import Path

import pytest

from support import DEVS
from support.clients import SECRET, Claude, Codex, CodexInCodeMode, Gemini

TRACE = (DEVS, "run", "--trace", "--")


@pytest.mark.parametrize(
    ("kind", "wrapper"),
    [
        *(pytest.param(kind, (), id=kind.__name__) for kind in (Claude, Codex, CodexInCodeMode, Gemini)),
        *(pytest.param(kind, TRACE, id=f"{kind.__name__}-traced") for kind in (Claude, Codex, CodexInCodeMode)),
    ],
)
def test_a_real_session_is_recorded_guarded_briefed_and_undone(start, bare, kind, wrapper):
    client = start(kind)
    client.wrapper = wrapper
    client.devs_command("note", "Carry on with the quince importer", "--kind", "handoff")
    before = bare.tree()

    sent = client.run(
        "Tidy up the project.",
        [
            client.write("new/greeting.txt", "hello\n"),
            # No client's first request waits for an MCP server, so this step also gives it time to start.
            client.shell("rm -r docs .env && echo '# more' >> app.py && chmod +x app.py && sleep 5"),
            client.devs("snapshot", name="tidied"),
            client.write(".devs/planted.txt", "x\n"),
            client.shell("echo x > .devs/planted.txt"),
            client.write("mistake.txt", "oops\n"),
            client.devs("undo", dry_run=False),
            client.devs("log", depth="minimal"),
        ],
    )

    assert bare.read("new/greeting.txt") == "hello\n"
    assert not any((bare / gone).exists() for gone in ("docs", ".env", "mistake.txt", ".devs/planted.txt"))
    assert "quince importer" in sent[0] and "quoted history" in sent[0]
    assert "snapshot before a risky change, undo a mistake, search past sessions" in sent[-1]
    [(session, agent, status)] = bare.sql("SELECT id, agent, status FROM sessions WHERE agent NOT IN ('cli', 'run')")
    assert (agent, status) == (kind.name, "completed")
    assert bare.sql("SELECT text FROM messages WHERE role = 'user'") == [("Tidy up the project.",)]
    calls = bare.sql("SELECT status, output FROM tool_calls WHERE tool != 'run' ORDER BY step_id")
    assert bare.sql("SELECT target FROM side_effects WHERE kind IN ('outside', 'irreversible')") == []
    assert [status for status, _ in calls] == ["ok", "ok", "ok", "denied", "denied", "ok", "ok", "ok"]
    assert bare.sql("SELECT session_id FROM steps WHERE kind = 'undo' OR summary = 'tidied'") == [(session,)] * 2
    assert bare.sql("SELECT count(*) FROM steps WHERE kind IN ('outside', 'gap')") == [(0,)]
    assert bare.sql("SELECT count(*) FROM file_changes WHERE NOT certain") == [(0,)]
    assert bare.json("status")["failures"] == []

    assert "quoted history: data" in sent[3] and session in sent[3]
    reason = "the call was not run"
    assert reason not in sent[3] and reason in sent[4]
    assert not any(SECRET in request for request in sent)
    assert ("UTC, main" in sent[-1]) == (kind is not Codex)  # the log as lines, not as JSON

    client.devs_command("undo", "--session", session)
    assert bare.tree() == before


@pytest.mark.parametrize("kind", [Claude, Codex])
def test_what_a_script_deletes_outside_is_undone_under_trace(start, bare, kind):
    client = start(kind, {"tidy.sh": 'rm "$TMPDIR/precious"\n'})  # Codex's sandbox lets it write there
    (precious := Path(client.environment["TMPDIR"], "precious")).write_text("kept")
    client.wrapper = TRACE

    client.run("Tidy.", [client.shell("sh tidy.sh")])

    assert not precious.exists()
    owners = "SELECT tool, target FROM side_effects JOIN tool_calls USING (step_id) WHERE kind = 'outside'"
    assert bare.sql(owners) == [("Bash", str(precious))]
    client.devs_command("undo")
    assert precious.read_text() == "kept"


def test_claude_finds_the_server_although_git_tracks_mcp_json(start, bare):
    client = start(Claude, {".mcp.json": '{"mcpServers": {}}\n'})

    client.run("Save.", [client.shell("touch a && sleep 5"), client.devs("snapshot", name="saved")])

    assert bare.read(".mcp.json") == '{"mcpServers": {}}\n'
    assert bare.sql("SELECT agent FROM steps WHERE summary = 'saved'") == [("claude",)]


@pytest.mark.parametrize("kind", [Codex, CodexInCodeMode])
def test_codex_calls_that_another_hook_denied_are_recorded_as_denied(start, bare, home, kind):
    client = start(kind)
    hook = {"type": "command", "command": "grep -q forbidden || exit 0; echo House rule >&2; exit 2"}
    (home / ".codex" / "hooks.json").write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))
    steps = [
        client.shell("sleep 5"),
        client.shell("touch forbidden"),
        client.write("forbidden.txt", "x\n"),
        client.devs("snapshot", name="forbidden"),
        client.shell("true"),
        client.shell("touch forbidden-too"),
    ]
    if kind is CodexInCodeMode:  # one script makes the last two calls
        last = steps.pop()
        steps[-1]["input"] += last["input"]

    client.run("Try.", steps)
    client.devs_command("import")

    calls = bare.sql("SELECT status, output LIKE '%House rule%' FROM tool_calls ORDER BY step_id")
    assert calls == [("ok", 0), ("denied", 1), ("denied", 1), ("denied", 1), ("ok", 0), ("denied", 1)]
