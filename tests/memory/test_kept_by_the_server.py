"""The MCP server keeps the vectors current. The test is here because it needs the model."""

import time

from support.mcp_clients import Wire


def test_the_server_embeds_new_steps_unasked_and_then_searches_by_meaning(project, model):
    project.init({"a.py": "x = 1\n"})
    before = project.json("index")["vectors"]
    project.devs("note", "The automobile would not start this morning")
    server = Wire(project.root)
    try:
        server.initialize()
        server.request("tools/list")
        deadline = time.monotonic() + 120
        while project.json("index", "--status")["vectors"] == before:
            assert time.monotonic() < deadline
            time.sleep(0.3)
        found = server.call("search", query="broken car", mode="semantic")["result"]
    finally:
        assert server.close() == 0

    assert found["mode"] == "semantic" and "automobile" in found["hits"][0]["text"]
