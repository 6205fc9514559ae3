"""Some clients start the server in the home folder, and name the project as a root."""

import os

import anyio
import pytest
from mcp import Client, StdioServerParameters, types

from support import Project
from support.agent import DEVS

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated")


def snapshots(project):
    return [name for (name,) in project.sql("SELECT name FROM snapshots WHERE name IS NOT NULL")]


def take_snapshots(cwd, roots_by_name, *arguments, mode="auto"):
    """One connection, whose roots change before each call. Returns the replies."""
    folders, replies = [], []

    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri()) for folder in folders])

    async def converse():
        server = StdioServerParameters(command=DEVS, args=["mcp", *arguments], cwd=cwd, env=dict(os.environ))
        async with Client(server, list_roots_callback=list_roots, mode=mode) as client:
            for name, folders[:] in roots_by_name.items():
                replies.append((await client.call_tool("snapshot", {"name": name})).structured_content)

    anyio.run(converse)
    return replies


@pytest.fixture
def other(tmp_path):
    made = Project(tmp_path.resolve() / "caf\u00e9 #2").init()
    yield made
    made.finish()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_from_the_home_folder_the_server_follows_the_roots(project, other, home, tmp_path, mode):
    (plain := tmp_path / "plain").mkdir()
    roots = {"none": [plain], "one": [plain, project.root], "two": [other.root, project.root], "three": [other.root]}
    replies = take_snapshots(home, roots, mode=mode)
    assert f"no recorder in {plain}" in replies[0]["error"]
    assert (snapshots(project), snapshots(other)) == (["one", "two"], ["three"])
    assert project.sql("SELECT status FROM sessions") == [("completed",)]


def test_a_server_started_in_a_project_stays_there(project, other):
    take_snapshots(project.root, {"one": [other.root]})
    assert (snapshots(project), snapshots(other)) == (["one"], [])
