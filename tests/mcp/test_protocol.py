"""A real `devs mcp` process, spoken to by real clients."""

import json
import os
import signal
import subprocess
import sys
import time

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from devs.core.agents import own_tools
from devs.core.platform import processes
from support.agent import DEVS
from support.project import SHARED_DATA

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


def test_the_sdk_client_can_use_tools_resources_and_the_prompt(project):
    project.write({"app.py": "x = 1\n"})

    async def converse():
        server = StdioServerParameters(command=DEVS, args=["mcp"], cwd=project.root, env=dict(os.environ))
        async with Client(server) as client:
            assert "snapshot" in client.instructions
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert set(tools) == own_tools.TOOLS
            shown = [
                {"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in tools.values()
            ]
            assert len(json.dumps(shown).encode()) <= 10_000
            assert all(
                {"session_id", "workspace", "depth"} <= set(t.input_schema["properties"]) for t in tools.values()
            )
            reading = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
            assert reading == {"status", "log", "show", "diff", "review", "why", "search", "sql"}
            assert {name for name, t in tools.items() if t.annotations.destructive_hint} == {"undo", "restore", "state"}

            saved = await client.call_tool("snapshot", {"name": "safe"})
            assert json.loads(saved.content[0].text) == saved.structured_content
            project.write({"app.py": "broken"})
            await client.call_tool("restore", {"step": "safe", "dry_run": False})
            assert project.read("app.py") == "x = 1\n"

            failed = await client.call_tool("show", {"step": 9999})
            assert failed.is_error and failed.structured_content["session_id"] == saved.structured_content["session_id"]

            async def read(name):
                return (await client.read_resource(f"devs://{name}")).contents[0].text

            assert json.loads(await read("plan")) == {"result": None}
            await client.call_tool("plan", {"action": "new", "title": "Ship it", "tasks": ["Write the parser"]})
            assert len((await client.list_resources()).resources) == 3
            assert json.loads(await read("plan"))["result"]["title"] == "Ship it"
            assert "Write the parser" in await read("briefing")
            assert "snapshots(step_id, name, message, author, at)\n  Save points." in await read("schema")
            with pytest.raises(MCPError, match="devs://plan"):
                await client.read_resource(f"file://{project.root}/app.py")
            assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["resume"]
            text = (await client.get_prompt("resume")).messages[0].content.text
            assert "Write the parser" in text and "quoted history" in text

    anyio.run(converse)


def test_two_servers_and_the_command_line_see_each_other_at_once(project, wire):
    first, second = wire(), wire()
    assert first.initialize()["protocolVersion"] == second.initialize()["protocolVersion"] == "2025-06-18"

    one = first.call("note", text="from the first")
    other = second.call("note", text="from the second")
    project.devs("note", "from a person")

    assert one["session_id"] != other["session_id"]
    notes = ["from the first", "from the second", "from a person"]
    for server in (first, second):
        assert [step["summary"] for step in server.call("log", kind="note")["result"]] == notes
    assert [step["summary"] for step in project.json("log", "--kind", "note")] == notes

    # A query that would run for seconds holds up neither another call nor the exit.
    first.send("tools/call", name="sql", arguments={"query": ENDLESS})
    assert first.call("status")["result"]["workspace"] == "main"
    assert first.close() == 0
    second.process.send_signal(signal.SIGTERM)
    assert second.process.wait(30) == 0
    assert project.sql("SELECT status FROM sessions WHERE agent = 'bare-client'") == [("completed",)] * 2


def test_the_server_starts_light_and_outlasts_bad_input_and_a_missing_recorder(bare, wire, tmp_path):
    with open(tmp_path / "imports", "w") as imports:
        server = wire(stderr=imports, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
        server.initialize()
    loaded = (tmp_path / "imports").read_text()
    assert "mcp.server" in loaded and not any(name in loaded for name in ("lancedb", "onnxruntime", "devs.memory"))

    assert server.call("log")["hint"] == "devs init"
    assert not (bare / ".devs").exists()
    for line in ("not json", "[]", '{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":7}}'):
        server.write(line)
    while (message := server.receive()).get("id") != "x":
        assert "error" in message
    assert "error" in message
    bare.init()
    assert [step["kind"] for step in server.call("log")["result"]] == ["snapshot"]


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the captures of real clients")
@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_captured_call_and_its_hooks_make_one_step(project, wire, agent):
    def captured(name):
        text = (SHARED_DATA / "hooks" / agent / name).read_text().replace('"/project', f'"{project.root}')
        text = text.replace('ping"', 'note"')
        return [json.loads(line) for line in text.splitlines()]

    server = wire()
    start, end = [one for one in captured("hooks.jsonl") if one.get("tool_name", "").endswith("_note")]
    project.agent().send(json.dumps(start).encode(), agent)
    for request in captured("mcp-requests.jsonl"):
        if request["method"] != "subscriptions/listen" and request.get("id") != "server-discover-probe-1":
            server.write(request)
            reply = server.receive()["result"] if "id" in request else None
    project.agent().send(json.dumps(end).encode(), agent)

    [(session, external_id)] = project.sql("SELECT id, external_id FROM sessions")
    assert (reply["structuredContent"]["session_id"], external_id) == (session, start["session_id"])
    assert project.sql("SELECT kind, status FROM steps WHERE session_id NOT NULL") == [("tool", "ok"), ("note", None)]


PARENT = """
import subprocess, sys, time
print(subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE).pid, flush=True)
time.sleep(100)
"""


def _ends(process):
    deadline = time.monotonic() + 60
    while processes.is_alive(*process) and time.monotonic() < deadline:
        time.sleep(0.02)
    if left := processes.is_alive(*process):
        os.kill(process[0], signal.SIGKILL)
    return not left


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_server_outlives_a_killed_parent(project):
    servers = []
    for round in range(20):
        with subprocess.Popen([sys.executable, "-c", PARENT, DEVS, "mcp"], cwd=project.root, stdout=-1) as parent:
            servers.append(processes.identify(int(parent.stdout.readline())))
            time.sleep(round * 0.008)
            parent.kill()
    assert all([_ends(server) for server in servers])  # noqa: C419  (each one left must be ended)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_server_leaves_with_its_parent_although_the_pipes_stay_open(project):
    script = PARENT.replace(", stdin=subprocess.PIPE, stdout=subprocess.PIPE", "")
    with subprocess.Popen([sys.executable, "-c", script, DEVS, "mcp"], cwd=project.root, stdin=-1, stdout=-1) as parent:
        server = processes.identify(int(parent.stdout.readline()))
        parent.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
        parent.stdin.flush()
        assert json.loads(parent.stdout.readline())["id"] == 1
        parent.kill()
        assert _ends(server)
