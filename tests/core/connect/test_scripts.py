"""Plugins and executable hooks, which are whole files, and the server that all of Cline's projects share."""

import json
import subprocess

import pytest

from devs.core.connect import Connections


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    return done.returncode, done.stdout.strip(), done.stderr


def test_clines_hook_runs_devs_and_is_harmless_without_it(connections, root, program):
    connections.connect(["cline"])
    assert run(root / ".cline/hooks/PreToolUse") == (0, "hook cline", "")
    program.unlink()
    assert run(root / ".cline/hooks/PreToolUse") == (0, "{}", "")


def test_clines_hook_stands_beside_the_users_own(connections, root, write, everything):
    write(".cline/hooks/PreToolUse", "#!/bin/sh\necho mine\n")
    before = everything()
    connections.connect(["cline"])
    assert run(root / ".cline/hooks/PreToolUse.sh")[1] == "hook cline"
    connections.disconnect()
    assert everything() == before


def test_clines_server_goes_with_the_last_project_that_needs_it(connections, program, home, tmp_path):
    (tmp_path / "other").mkdir()
    other, settings = Connections(str(tmp_path / "other"), program=str(program)), home / ".cline/data/settings"
    connections.connect(["cline"])
    assert other.list() == []
    other.connect(["cline"], scope="shared")
    connections.disconnect()
    servers = json.loads((settings / "cline_mcp_settings.json").read_text())["mcpServers"]
    assert servers["devs"]["command"] == str(program) and connections.list() == []
    other.disconnect()
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    ("agent", "file"), [("opencode", ".opencode/plugins/devs.js"), ("pi", ".pi/extensions/devs.js")]
)
def test_a_plugin_of_the_same_name_is_left_alone(connections, write, agent, file):
    mine = write(file, "// my own devs helper\n")
    (connection,) = connections.connect([agent])
    assert (connection.hooks, connection.skipped) == (False, [file]) and "not written by devs" in connection.todo[0]
    connections.disconnect()
    assert mine.read_text() == "// my own devs helper\n"


def test_opencodes_server_goes_beside_the_plugin_if_git_tracks_its_settings(git, connections, root, write, program):
    write("opencode.json", "{}")
    git("add", ".")
    git("commit", "-m", "Settings")
    connections.connect(["opencode"])
    server = json.loads((root / ".opencode/opencode.json").read_text())["mcp"]["devs"]
    assert server == {"type": "local", "command": [str(program), "mcp"]} and git("status", "--porcelain") == ""


def test_the_hooks_of_vs_code_leave_copilot_to_its_own(connections, root):
    connections.connect(["vscode"])
    (handler,) = json.loads((root / ".github/hooks/devs-vscode.json").read_text())["hooks"]["PreToolUse"]
    assert run("/bin/sh", "-c", handler["command"], env={}) == (0, "hook vscode", "")
    assert run("/bin/sh", "-c", handler["command"], env={"COPILOT_CLI": "1"}) == (0, "", "")


@pytest.mark.parametrize("is_users", [False, True])
def test_the_schema_that_opencode_adds_does_not_keep_our_file_alive(connections, root, write, is_users):
    path, schema = root / "opencode.json", '{\n  "$schema": "config.json"'
    if is_users:
        write("opencode.json", schema + "\n}")
    connections.connect(["opencode"])
    if not is_users:
        path.write_text(path.read_text().replace("{", schema + ",", 1))
    connections.disconnect()
    assert path.exists() == is_users


def test_droids_hooks_join_those_that_a_new_file_would_switch_off(connections, root, write, everything):
    settings = write(".factory/settings.json", '{"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}}')
    before = everything()
    connections.connect(["droid"])
    assert len(json.loads(settings.read_text())["hooks"]["Stop"]) == 2 and not (root / ".factory/hooks.json").exists()
    connections.disconnect()
    assert everything() == before
