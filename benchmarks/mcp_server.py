"""`devs mcp` against a server with one empty tool, on the same SDK and through the SDK's own client."""

import os
import statistics
import sys
import time
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from benchmarks.harness import DEVS, add_history, report, scratch
from devs.core import Recorder

EMPTY_SERVER = """
from mcp.server import MCPServer

server = MCPServer("empty")

@server.tool()
def empty() -> str:
    return ""

server.run()
"""


def make_project(root: Path, events: int) -> None:
    """A connected project whose last steps edit files, as those of a working agent do."""
    (root / ".git").mkdir(parents=True)
    for number in range(200):
        (root / f"module_{number}.py").write_text("".join(f"value_{line} = {number}\n" for line in range(200)))
    (root / ".env").write_text("SHOP_LOGIN=walnut-ferry-93417\n")
    Recorder.init(root, agents=["claude"])
    add_history(root, events)
    with Recorder.open(root) as recorder, recorder.session("claude") as session:
        session.prompt("Add a line to each module")
        for number in range(30):
            path = root / f"module_{number}.py"
            with session.tool("Edit", {"file_path": str(path)}, effect="edit", paths=[path]):
                path.write_text(path.read_text() + "more = 1\n")


async def handshake(server: StdioServerParameters) -> float:
    started = time.perf_counter()
    async with Client(server) as client:
        await client.list_tools()
        return time.perf_counter() - started


async def compare(root: Path) -> None:
    ours = StdioServerParameters(command=DEVS, args=["mcp"], cwd=root, env=dict(os.environ))
    empty = StdioServerParameters(command=sys.executable, args=["-c", EMPTY_SERVER], env=dict(os.environ))
    starts = [(await handshake(ours), await handshake(empty)) for _ in range(5)]
    report("start, handshake and list of tools / empty server", *map(statistics.median, zip(*starts, strict=True)))

    async with Client(ours) as client, Client(empty) as baseline:
        calls = {
            "empty": (baseline, "empty", {}),
            "log of 10 edits": (client, "log", {}),
            "log, minimal depth": (client, "log", {"depth": "minimal"}),
            "status": (client, "status", {}),
        }
        times: dict[str, list[float]] = {name: [] for name in calls}
        for _ in range(300):
            for name, (caller, tool, arguments) in calls.items():
                started = time.perf_counter()
                result = await caller.call_tool(tool, arguments)
                times[name].append(time.perf_counter() - started)
                assert not result.is_error, result
    floor = statistics.median(times.pop("empty"))
    for name, taken in times.items():
        report(f"warm {name} / empty tool", statistics.median(taken), floor, at_most=3)


if __name__ == "__main__":
    with scratch() as folder:
        make_project(folder / "project", int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
        anyio.run(compare, folder / "project")
