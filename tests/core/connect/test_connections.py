import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest

from devs.core.agents.settings_files import HOOK_SETTINGS
from devs.core.base.errors import DevsError
from devs.core.connect import AGENTS, SCOPES, Connections

# These are used only where the usual file will not do.
FALLBACKS = {b".opencode/opencode.json", b".kilo/kilo.json", b".factory/hooks/hooks.json", b".factory/settings.json"}


def read(path):
    return json.loads(path.read_text())


def commands(path):
    return {event: items[-1].get("hooks", items)[-1]["command"] for event, items in read(path)["hooks"].items()}


def shell(command, **environment):
    done = subprocess.run(["/bin/sh", "-c", command], capture_output=True, text=True, env=os.environ | environment)
    return done.returncode, done.stdout.strip(), done.stderr


def put_on_path(program, name):
    os.makedirs(os.environ["PATH"], exist_ok=True)
    shutil.copy(program, os.path.join(os.environ["PATH"], name))


@pytest.mark.parametrize("scope", SCOPES)
def test_connecting_twice_changes_nothing_and_disconnecting_leaves_nothing(git, connections, everything, home, scope):
    os.makedirs(AGENTS["vscode"].layout("", "user").folder)
    before = everything()
    planned = connections.connect(AGENTS, scope=scope, dry_run=True)
    assert everything() == before

    assert connections.connect(AGENTS, scope=scope) == planned
    assert all(connection.changed for connection in planned)
    connected = everything()
    assert not any(connection.changed for connection in connections.connect(AGENTS, scope=scope))
    assert [(each.agent, each.scope, each.hooks, each.mcp) for each in connections.list()] == [
        (agent, scope, True, True) for agent in AGENTS
    ]
    assert len(connections.disconnect(scope=scope, dry_run=True)) == len(AGENTS)
    assert everything() == connected

    assert [each.files for each in connections.disconnect(scope=scope)] == [each.files for each in planned]
    assert everything() == before
    assert connections.disconnect(scope=scope) == []


def test_hook_settings_names_every_file_in_the_project(connections):
    made = [each for scope in ("local", "shared") for each in connections.connect(AGENTS, scope=scope, dry_run=True)]
    inside = {file.encode() for each in made for file in each.files if not os.path.isabs(file)}
    assert inside == HOOK_SETTINGS - FALLBACKS


@pytest.mark.parametrize(
    ("agent", "file", "event", "reply"),
    [
        ("claude", ".claude/settings.local.json", "PreToolUse", ""),
        ("claude", ".claude/settings.local.json", "SessionStart", ""),
        ("codex", ".codex/hooks.json", "Stop", ""),
        ("gemini", ".gemini/settings.json", "BeforeTool", "{}"),
        ("cursor", ".cursor/hooks.json", "preToolUse", '{"permission":"allow"}'),
        ("cursor", ".cursor/hooks.json", "beforeSubmitPrompt", '{"continue":true}'),
        ("cursor", ".cursor/hooks.json", "stop", "{}"),
    ],
)
def test_the_command_runs_devs_and_is_harmless_without_it(connections, root, program, agent, file, event, reply):
    connections.connect([agent])
    command = commands(root / file)[event]
    assert shell(command) == (0, f"hook {agent}", "")
    program.write_text("#!/bin/sh\necho broken >&2\nexit 2\n")
    assert shell(command) == (0, reply, "")
    program.unlink()
    assert shell(command) == (0, reply, "")


def test_claudes_command_answers_cursor_when_devs_is_missing(connections, root):
    connections.connect(["claude"], scope="shared")
    command = commands(root / ".claude/settings.json")["PreToolUse"]
    assert shell(command, CURSOR_VERSION="3") == (0, '{"permission":"allow"}', "")


def test_headless_runs_may_call_the_server(connections, root):
    claude, codex, _ = connections.connect(["claude", "codex", "gemini"])
    settings = read(root / ".claude/settings.local.json")
    assert (settings["permissions"], settings["enabledMcpjsonServers"]) == ({"allow": ["mcp__devs"]}, ["devs"])
    assert read(root / ".gemini/settings.json")["mcpServers"]["devs"]["trust"] is True
    assert read(root / ".codex/hooks.json")["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] == 3
    assert claude.todo == []
    assert "/hooks" in codex.todo[0]


def test_local_scope_stays_out_of_commits_also_below_the_repositorys_top(git, root, program, write):
    exclude = write(".git/info/exclude", "*.log")
    (root / "app [1]").mkdir()
    connections = Connections(str(root / "app [1]"), program=str(program))
    connections.connect(AGENTS)
    assert git("status", "--porcelain") == ""
    connections.disconnect()
    assert exclude.read_text() == "*.log"


@pytest.mark.parametrize("has_git", [True, False])
def test_local_scope_leaves_tracked_files_alone(git, connections, root, home, write, has_git):
    write(".gemini/settings.json", "{}")
    write(".mcp.json", "{}")
    git("add", ".")
    git("commit", "-m", "Settings")
    if not has_git:
        os.unlink(os.path.join(os.environ["PATH"], "git"))
    claude, gemini = connections.connect(["claude", "gemini"])
    assert git("status", "--porcelain") == ""
    assert (claude.hooks, claude.mcp, claude.skipped) == (True, True, [])
    assert "devs" in read(home / ".claude.json")["projects"][str(root)]["mcpServers"]
    assert (home / ".claude.json").stat().st_mode & 0o777 == 0o600
    assert (gemini.changed, gemini.hooks, gemini.skipped) == (False, False, [".gemini/settings.json"])
    assert "devs connect gemini --scope user" in gemini.todo[0]
    connections.disconnect()
    assert list(home.iterdir()) == []


def test_a_link_that_came_with_the_repository_is_not_followed_out_of_it(git, connections, root, home):
    (root / ".gemini").symlink_to(home)
    git("add", ".")
    assert connections.connect(["gemini"])[0].skipped == [".gemini/settings.json"]
    assert list(home.iterdir()) == []


def test_the_users_untracked_file_is_not_hidden_from_git(git, connections, write):
    write(".vscode/mcp.json", '{"servers": {"x": {}}}')
    assert "out of commits" in connections.connect(["vscode"])[0].todo[0]
    assert git("status", "--porcelain") == "?? .vscode/\n"


def test_shared_scope_replaces_local_and_names_no_path_of_this_machine(git, connections, root, program):
    connections.connect(AGENTS)
    assert "PATH" in connections.connect(AGENTS, scope="shared")[0].todo[-1]
    assert {each.scope for each in connections.list()} == {"shared"}
    visible = git("ls-files", "--others", "--exclude-standard").split()
    assert {name.encode() for name in visible} == HOOK_SETTINGS - FALLBACKS - {b".claude/settings.local.json"}
    assert not any("venv" in (root / name).read_text() for name in visible)


def test_local_scope_adds_nothing_to_a_shared_connection_that_works(connections, everything, program):
    connections.connect(AGENTS, scope="shared")
    put_on_path(program, "devs")
    before = everything()
    assert {(each.scope, each.changed) for each in connections.connect(AGENTS)} == {("shared", False)}
    assert everything() == before


def test_connecting_again_follows_a_moved_installation_and_keeps_the_users_changes(connections, root, program):
    connections.connect(["claude", "codex"])
    config, settings = root / ".codex/config.toml", root / ".claude/settings.local.json"
    config.write_text(config.read_text() + "tool_timeout_sec = 5\n")
    settings.write_text(settings.read_text().replace('"timeout": 30', '"timeout": 7'))
    moved = program.parent.rename(program.parent.with_name("moved")) / "devs"
    assert all("is gone" in each.todo[0] for each in connections.list())

    Connections(str(root), program=str(moved)).connect(["claude", "codex"])
    assert [each.todo for each in connections.list()] == [[], []]
    assert tomllib.loads(config.read_text())["mcp_servers"]["devs"]["tool_timeout_sec"] == 5
    assert [group["hooks"][0]["timeout"] for group in read(settings)["hooks"]["Stop"]] == [7]


def test_another_server_named_devs_is_neither_replaced_nor_approved(connections, root, write):
    path = write(".mcp.json", text := '{"mcpServers": {"devs": {"command": "other"}}}')
    assert connections.connect(["claude"])[0].skipped == [".mcp.json"]
    assert list(read(root / ".claude/settings.local.json")) == ["hooks"]
    connections.disconnect()
    assert path.read_text() == text


def test_user_scope_follows_the_agents_variables_and_goes_only_when_asked(connections, home, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(variable, str(home / variable))
    connections.connect(["claude", "codex", "gemini"], scope="user")
    assert connections.disconnect() == []
    assert {str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()} == {
        "CLAUDE_CONFIG_DIR/settings.json",
        "CLAUDE_CONFIG_DIR/.claude.json",
        "CODEX_HOME/hooks.json",
        "CODEX_HOME/config.toml",
        "GEMINI_CLI_HOME/.gemini/settings.json",
    }


def test_the_default_program_is_this_installations_not_the_paths(root, program):
    put_on_path(program, "devs")
    Connections(str(root)).connect(["vscode"])
    command = read(root / ".vscode/mcp.json")["servers"]["devs"]["command"]
    assert command == os.path.join(os.path.dirname(sys.executable), "devs")


def test_agents_are_detected_by_folder_or_program(connections, root, home, program):
    assert connections.detect() == []
    (root / ".claude").mkdir()
    (home / ".gemini").mkdir()
    put_on_path(program, "cursor-agent")
    assert connections.detect() == ["claude", "gemini", "cursor"]
    connections.connect(["claude"])
    connections.disconnect()
    assert (root / ".claude").is_dir()


def test_worktrees_are_connected_one_by_one(git, connections, root, program):
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", str(other := root.with_name("other")))
    assert connections.unconnected_worktrees() == []
    connections.connect(["codex"])
    assert connections.unconnected_worktrees() == [str(other)]
    Connections(str(other), program=str(program)).connect(["codex"])
    assert connections.unconnected_worktrees() == []
    connections.disconnect()
    assert git("status", "--porcelain", cwd=other) == ""
    assert connections.unconnected_worktrees() == [str(root)]
    connections.connect(["codex"], scope="user")
    assert connections.unconnected_worktrees() == []


def test_unknown_names_are_refused_with_the_choices(connections):
    with pytest.raises(DevsError, match="no agent") as refusal:
        connections.connect(["claude", "clod"])
    assert "claude, codex" in refusal.value.hint
    with pytest.raises(DevsError, match="no scope"):
        connections.connect([], scope="global")
    assert connections.list() == []


def test_the_list_notices_an_edit_to_a_file_that_it_has_read_before(tmp_path, monkeypatch):
    monkeypatch.setattr("devs.core.connect.connections._SETTLED_SECONDS", -1)
    connections = Connections(str(tmp_path), program="/opt/devs")
    connections.connect(["vscode"])
    assert [found.agent for found in connections.list()] == [found.agent for found in connections.list()] == ["vscode"]

    (tmp_path / ".vscode" / "mcp.json").write_text("{}")

    assert [found.mcp for found in connections.list()] == [False]
