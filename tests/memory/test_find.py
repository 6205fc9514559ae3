import os
import pty
import select
import shutil
import subprocess
import sys
import termios
import time

import pytest

from support.agent import DEVS


def lines(project, *arguments, **options):
    return project.devs("find", *arguments, **options).out.splitlines()


def test_files_match_loosely_and_the_name_counts_most(project):
    project.write(dict.fromkeys(["user/notes.md", "src/user_controller.py", "src/user.py", "Makefile"], ""))
    assert lines(project, "files", "user") == ["src/user.py", "src/user_controller.py", "user/notes.md"]
    assert lines(project, "files", "usrctl") == lines(project, "files", "ctl src") == ["src/user_controller.py"]
    assert lines(project, "files", "makefiel") == ["Makefile"]
    assert lines(project, "files", "Make", cwd=project / "src") == ["../Makefile"]


def test_text_is_literal_with_smart_case(project):
    project.write({"a.py": "x\nFoo.bar()\r\nfoo.bar()\nfooxbar\n", "b.py": "Café\n".encode("utf-16")})
    project.write({".env": "A=foo.bar", "c.bin": b"\0\1foo.bar"})
    assert lines(project, "text", "foo.bar") == ["a.py:2:Foo.bar()", "a.py:3:foo.bar()"]
    assert lines(project, "text", "Foo") == ["a.py:2:Foo.bar()"]
    assert lines(project, "text", "café") == ["b.py:1:Café"]
    assert lines(project, "text", "caf\udcc3\udca9") == ["b.py:1:Café"]  # as an ASCII locale passes it
    assert project.json("find", "text", "") == []


def test_a_regex_matches_lines_and_a_bad_one_is_explained(project):
    project.write({"a.py": "Foo1\nbar foo2\n"})
    assert lines(project, "text", "--regex", r"^foo\S$") == ["a.py:1:Foo1"]
    assert "bad regular expression" in project.devs("find", "text", "--regex", "(", status=1).err
    assert "has no [:alpha:]" in project.devs("find", "text", "--regex", "[[:alpha:]]+", status=1).err
    assert lines(project, "text", "--regex", "[[F]oo") == ["a.py:1:Foo1"]


def test_all_versions_finds_deleted_code_at_a_step_that_can_be_shown(project):
    project.write({"a.py": "keep walrus\nold walrus\n", ".env": "A=walrus"})
    project.devs("snapshot")
    project.sh("echo 'keep walrus' > a.py; rm .env")
    current, gone = lines(project, "text", "walrus", "--all-versions")
    step, _, rest = gone.partition(":")
    assert (current, rest) == ("a.py:1:keep walrus", "a.py:2:old walrus")
    assert "old walrus" in project.devs("show", f"{step}:a.py").out


def test_todo_finds_each_mark_as_a_whole_word(project):
    project.write({"a.py": "# TODO: a\n# FIXME b\n# HACK\n# FIX c\n# XXX\nPREFIX = todo\n"})
    assert [found["line"] for found in project.json("find", "todo")] == [1, 2, 3, 4, 5]
    assert lines(project, "todo", "me b") == ["a.py:2:# FIXME b"]


def test_changed_is_what_git_says_even_if_git_dir_points_elsewhere(project, monkeypatch):
    project.write({"a": "1", "b": "2", "c": "three", "same": "4"})
    project.commit()
    project.sh("echo x > a; rm b; git mv c d; mkdir new; touch 'new/e f'")
    monkeypatch.setenv("GIT_DIR", "/nonexistent")
    assert lines(project, "changed") == ["a:1:modified", "b:1:deleted", "d:1:renamed", "new/e f:1:untracked"]


def test_without_git_changed_counts_from_the_last_snapshot(project):
    project.write({"a": "1", "b": "2", "back": "3"})
    project.devs("snapshot")
    project.sh("echo x > a; rm b; touch c; echo y > back")
    assert "back:1:modified" in lines(project, "changed")
    project.write({"back": "3"})
    assert lines(project, "changed") == ["a:1:modified", "b:1:deleted", "c:1:added"]


def in_terminal(project, arguments, script):
    """Run a command on a terminal of its own, typing each key once the text paired with it has appeared."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, 100))
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "1", "SHELL": "sh"}
    command = [sys.executable, "-c", login, DEVS, "find", *arguments]
    with subprocess.Popen(command, stdin=theirs, cwd=project.root, env=environment) as process:
        try:
            for awaited, keys in script:
                seen, deadline = b"", time.monotonic() + 60
                while awaited.encode() not in seen:
                    assert time.monotonic() < deadline, seen
                    seen += os.read(ours, 65536) if select.select([ours], [], [], 0.1)[0] else b""
                os.write(ours, keys.encode())
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.skipif(not shutil.which("fzf"), reason="fzf is not installed")
def test_fzf_previews_and_the_query_as_finally_typed_is_saved(project):
    project.write({"it's $(touch x).py": "context_above\nwalrus = 1\n", "b.py": "otter = 2\n"})
    in_terminal(project, ["text", "walr"], [("context_above", "\x15ott"), ("b.py", "\r"), ("b.py:1:otter = 2", "")])
    assert lines(project, "text", "--resume") == ["b.py:1:otter = 2"]
    assert not (project / "x").exists()
