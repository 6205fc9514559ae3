"""What all commands have in common."""

import os
import pty
import shlex
import subprocess
import termios
from contextlib import suppress

import click
import pytest

from devs.cli.text.progress import ProgressBar
from devs.core import Recorder
from support.agent import DEVS
from support.project import tree
from support.reference import commands

REPORTING_NOTHING = {"demo", "hook", "run", "watch", "mcp", "find preview"}
LISTS = (
    *("log", "stats", "projects", "config list", "session list", "plan list", "state list", "workspace list"),
    *("search one --mode keyword", "find files a", "find text one", "find todo", "find changed", "sql 'SELECT 1'"),
)


@pytest.fixture
def edited(bare):
    """A project whose last step changed src/a from one to two."""
    project = bare.init({"src/a": "one\n"})
    with Recorder.open(project.root) as recorder, recorder.session("bot") as session, session.tool("edit"):
        project.write({"src/a": "two\n"})
    return project


def hinted(outcome):
    """The arguments of the command that ends the hint."""
    hint = outcome.err.splitlines()[-1]
    assert hint.startswith("hint: ")
    return shlex.split(hint[hint.rindex(" devs ") :])[1:]


def on_a_terminal(project, *arguments, rows, **variables):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (rows, 80))
    environment = os.environ | {"TERM": "xterm", "PAGER": "sed s/^/paged:/"} | variables
    shown = b""
    with subprocess.Popen([DEVS, *arguments], cwd=project.root, env=environment, stdin=terminal, stdout=terminal):
        os.close(terminal)
        with suppress(OSError):  # how Linux says that the other end has closed
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    return shown.decode()


def test_every_command_takes_a_directory_and_every_one_that_reports_takes_json():
    for name, command in commands():
        flags = {flag for option in command.params if isinstance(option, click.Option) for flag in option.opts}
        assert "-C" in flags, name
        assert ("--json" in flags) != (name.removeprefix("devs ") in REPORTING_NOTHING), name


def test_a_list_is_an_array(edited):
    for line in LISTS:
        assert isinstance(edited.json(*shlex.split(line)), list), line
    known, session = edited.json("projects")[0], edited.json("session", "list")[0]
    assert known["host"] == session["host"] and known["created_at"] < session["started_at"]
    assert edited.devs("--json", "log").out == edited.devs("log", "--json").out


def test_every_list_of_the_newest_takes_a_limit_and_zero_means_all(project):
    for title in "ab":
        project.devs("plan", "new", title, "--task", "x")
        project.devs("session", "start", title)
    for command in (["log", "--kind", "plan"], ["plan", "list"], ["session", "list"]):
        assert len(project.json(*command, "--limit", "1")) == 1
        assert len(project.json(*command, "-n", "0")) >= 2


def test_json_names_a_path_from_the_root_wherever_it_was_typed(edited):
    shown = edited.json("-C", "src", "show", "now:a")
    assert shown == {"step": edited.last_step(), "path": "src/a", "size": 4, "base64": "dHdvCg=="}
    assert edited.json("-C", "src", "why", "a")["path"] == "src/a"


def test_a_dry_run_of_any_command_changes_no_file(edited):
    edited.devs("connect", "claude")
    edited.devs("plan", "new", "Plan", "--task", "x")
    edited.devs("workspace", "create", "other", "../other")
    (edited / "../other/new").write_text("new")
    before = tree(edited.root.parent)
    for line in (
        *("init --agent gemini", "connect gemini", "disconnect", "uninstall --purge", "undo", "restore 2"),
        *("plan todo", "merge other", "workspace create third ../third", "workspace remove other"),
    ):
        assert "would" in edited.devs(*line.split(), "--dry-run").out.lower(), line
        assert tree(edited.root.parent) == before, line
    assert all(edited.json(*line.split(), "--dry-run")["dry_run"] for line in ("undo", "plan todo", "recover", "gc"))


def test_a_dry_run_of_init_makes_nothing(bare, home):
    bare.git("init", "-q")
    setup = bare.json("init", "--agent", "claude", "--dry-run")
    assert (setup["created"], setup["dry_run"], setup["connections"][0]["agent"]) == (True, True, "claude")
    assert (os.listdir(bare.root), os.listdir(home)) == ([".git"], [])


def test_a_hint_that_asks_for_a_flag_is_the_whole_command(edited):
    edited.write({"src/a": "mine\n"})
    edited.devs(*hinted(edited.devs("undo", "--", "src/a", status=1)), status=None)
    assert "<<<<<<<" in edited.read("src/a")
    edited.write({"../my copy": "old"})
    edited.devs(*hinted(edited.devs("backup", "../my copy", status=1)))
    assert (edited / "../my copy").read_bytes().startswith(b"SQLite")


def test_a_hint_keeps_the_directory_and_never_repeats_a_text_to_erase(edited, home):
    for line in ("show 999", "why src/a:9", "why a:9 -C src"):
        edited.devs(*hinted(edited.devs("-C", edited.root, *line.split(), cwd=home, status=1)), cwd=home)
    edited.devs(*hinted(edited.devs("why", "a:9", cwd=edited / "src", status=1)), cwd=edited / "src")
    assert "swordfish" not in edited.devs("erase", "--text", "swordfish", status=1).text


def test_a_path_given_as_a_step_is_moved_behind_the_dashes(edited):
    refused = edited.devs("undo", "a", "--dry-run", cwd=edited / "src", status=1)
    assert hinted(refused) == ["undo", "--dry-run", "--", "a"]


def test_a_number_between_steps_points_to_the_next(project):
    assert "the next is 2" in project.devs("show", "1", status=1).err


def test_options_that_exclude_each_other_are_a_usage_error(project):
    for line in ("undo --turn --since 2", "resume --continue --discard", "merge other --ours --theirs"):
        project.devs(*line.split(), status=2)


def test_closed_streams_are_no_error(edited):
    edited.sh(f"{DEVS} undo <&- >&- 2>&-")
    assert edited.read("src/a") == "one\n"


def test_help_is_also_a_word(bare):
    assert bare.devs("help", "plan", "new").out == bare.devs("plan", "new", "--help").out
    assert "Take back:" in bare.devs("help").out


def test_colour_and_the_pager_are_for_a_terminal(edited):
    short = on_a_terminal(edited, "log", rows=50)
    assert "\x1b[" in short and "paged:" not in short
    long = on_a_terminal(edited, "log", rows=2, NO_COLOR="1")
    assert "\x1b[" not in long and "paged:" in long
    assert "\x1b" not in edited.devs("log").out


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_after_a_second_and_only_on_a_terminal(capsys, monkeypatch, is_terminal):
    clock = [0.0]
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    bar = ProgressBar()
    bar("Early", 1, 3)
    clock[0] = 1.5
    bar("Late", 2, 3)
    bar.stop()
    out, err = capsys.readouterr()
    assert (out, "Early" in err, "Late" in err) == ("", False, is_terminal)


def test_bash_completes_commands_and_flags(bare):
    script = """
        eval "$(_DEVS_COMPLETE=bash_source devs)"
        COMP_WORDS=(devs und) COMP_CWORD=1; _devs_completion devs
        COMP_WORDS=(devs plan new --fr) COMP_CWORD=3; _devs_completion devs
        echo "${COMPREPLY[@]}"
    """
    environment = os.environ | {"PATH": f"{os.path.dirname(DEVS)}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=bare.root, env=environment, capture_output=True, text=True)
    assert done.stdout == "undo --from\n", done.stderr
