"""Saving what a call destroys outside the project, and bringing it back."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from devs.core import Recorder
from support.agent import DEVS
from support.locks import write_lock
from support.project import Project, tree
from support.resident import watching
from support.vaults import effects, holders


@pytest.fixture
def beside(tmp_path):
    other = Project(tmp_path.resolve() / "other")
    other.write({"a.txt": "first", "deep/b.txt": "second", "build/notes.md": "mine", "Makefile": ""})
    (other / "link").symlink_to("a.txt")
    (other / "a.txt").chmod(0o600)
    return other


def test_a_deleted_folder_comes_back_and_goes_again(caller, bare, beside):
    before = beside.tree()
    step = caller.shell("rm -rf ../other")
    assert effects(bare, step) == [("outside", str(beside.root), "deleted", 1)]

    assert str(beside / "deep/b.txt") in bare.devs("undo", "--dry-run").out
    assert not beside.root.exists()
    bare.devs("undo")
    assert beside.tree() == before
    bare.devs("redo")
    assert not beside.root.exists()


def test_an_overwritten_dotfile_comes_back_unless_it_has_changed_since(caller, bare, home):
    (profile := home / ".zshrc").write_text("alias a=b\n")
    step = caller.shell("echo 'export A=1' > ~/.zshrc")
    assert b"alias a=b" not in bare.state.read_bytes()
    profile.write_text("the person's\n")

    assert "--force" in bare.devs("undo", step, status=None).text
    assert profile.read_text() == "the person's\n"
    bare.devs("undo", step, "--force")
    assert profile.read_text() == "alias a=b\n"


def test_an_edit_tool_s_new_file_is_removed_but_a_command_s_is_left(caller, bare, home):
    (home / "old.txt").write_text("old")
    caller.write(home / "old.txt", "edited")
    caller.write(home / "new.txt", "new")
    caller.shell("mv app.py ~/app.py")

    bare.devs("undo", "--turn")
    assert {path.name: path.read_text() for path in home.glob("*.*") if path.is_file()} == {
        "old.txt": "old",
        "app.py": "print(1)\n",
    }


@pytest.mark.parametrize(
    "command",
    [
        f"{sys.executable} -c \"import shutil; shutil.rmtree('../other')\"",
        f"{sys.executable} - <<EOF\npath = '../other/a.txt'\nopen(path, 'w').write('theirs')\nEOF",
        "ls ../other/*.txt ../other/deep/* | sed 1d | xargs rm",
        "git config --global alias.st status",
    ],
)
def test_less_direct_ways_of_destroying_are_undone(caller, bare, beside, home, command, monkeypatch):
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    (settings := home / ".gitconfig").write_text("# mine\n")
    before = beside.tree(), settings.read_text()
    caller.shell(command)
    assert (beside.tree(), settings.read_text()) != before

    bare.devs("undo")
    assert (beside.tree(), settings.read_text()) == before


def test_what_a_call_names_and_leaves_alone_is_not_kept(caller, bare, beside):
    beside.write({f"many/{number}": "" for number in range(300)})
    call = caller.start("Bash", command="rm -rf ../other")
    assert (beside / "a.txt").stat().st_nlink == 2
    caller.stop()  # the person said no, so the call never ends

    assert (beside / "a.txt").stat().st_nlink == 1
    assert effects(bare, caller.step_of(call)) == [] and holders(bare, b"first") == []


def test_ignored_data_too_large_to_copy_is_saved_when_a_command_deletes_it(caller, bare):
    bare.devs("config", "set", "protect_size", "1KB")
    bare.write({"data/big.bin": b"x" * 50_000, "data/small.txt": "small"})
    before = bare.tree()

    decision, reason, _ = caller.propose("echo > data/big.bin")
    assert decision == "ask" and "overwrites data/big.bin (48.8 KB)" in reason
    caller.stop()
    step = caller.shell("rm -r data")

    assert {(kind, restorable) for kind, _, _, restorable in effects(bare, step)} == {("ignored", 1)}
    bare.devs("undo")
    assert bare.tree() == before


def test_too_much_is_asked_about_unless_it_is_scratch_or_rebuildable(caller, home, beside, monkeypatch):
    for folder in ("Documents", "work/node_modules"):
        shutil.copytree(beside.root, home / folder)
    monkeypatch.setenv("TMPDIR", str(beside.root.parent))
    monkeypatch.setattr("devs.core.hook.gate.MAX_SECONDS", 0)

    decision, reason, _ = caller.propose("rm -rf ~/Documents")
    assert decision == "ask" and "deletes more than" in reason and "in ~/Documents" in reason
    assert caller.propose("rm -rf ../other ~/work/node_modules")[0] is None


def test_a_background_command_s_files_are_held_until_it_has_acted(caller, bare, beside):
    caller.end(caller.start("Bash", command="sleep 600; rm ../other/a.txt"), {"backgroundTaskId": "b1"})
    caller.stop()
    (beside / "a.txt").unlink()

    bare.devs("undo")
    assert beside.read("a.txt") == "first"


def test_files_are_saved_while_the_recorder_is_locked(caller, bare, beside, monkeypatch):
    monkeypatch.setattr("devs.core.hook.recording.LOCK_SECONDS", 0)
    with write_lock(bare):
        call = caller.start("Bash", command="rm ../other/a.txt ../other/Makefile")
        (beside / "a.txt").unlink()
        caller.end(call)
    beside.write({"Makefile": "the person's"})

    bare.devs("undo", caller.step_of(call))
    assert (beside.read("a.txt"), beside.read("Makefile")) == ("first", "the person's")


def test_an_agent_cannot_write_outside_through_the_api_or_its_shell(caller, bare, beside):
    step = caller.shell("rm ../other/a.txt")
    with Recorder.open(bare.root) as recorder:
        result = recorder.history.undo(step, for_agent=True)
    assert f"devs undo {step}" in result.model_dump_json()

    real = bare.agent("session-2")
    real.shell(f"{DEVS} undo {step}")
    assert not (beside / "a.txt").exists()
    bare.devs("undo", step)
    assert beside.read("a.txt") == "first"


def test_a_variable_of_the_agent_s_counts_although_the_resident_lacks_it(bare, home, beside, monkeypatch):
    bare.init()
    before = tree(beside.root)
    with watching(bare.root):
        monkeypatch.setenv("OUT", str(beside.root))
        bare.agent().shell('rm -r "${OUT:?}"/*')
        assert os.listdir(beside.root) == []
        bare.devs("undo")
    assert tree(beside.root) == before


def test_a_server_s_sqlite_file_gets_its_rows_back_while_it_is_open(caller, bare, home):
    with closing(sqlite3.connect(home / "shop.db", isolation_level=None)) as server:
        server.executescript("PRAGMA journal_mode = wal; CREATE TABLE t (a); INSERT INTO t VALUES (1), (2)")
        real = bare.agent("session-2")  # another process, since reading the file here would cancel the server's locks
        real.shell("sqlite3 ~/shop.db 'DELETE FROM t'")
        assert server.execute("SELECT count(*) FROM t").fetchone() == (0,)

        bare.spawn("undo")
        assert server.execute("SELECT count(*) FROM t").fetchone() == (2,)
