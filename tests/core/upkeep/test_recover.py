import os
import shutil
from pathlib import Path
from random import Random

import pytest

from devs.core import Recorder
from devs.core.files import writeback
from devs.core.recovery import salvage

PAGE = 4096


@pytest.fixture
def history(project):
    """Each step's number, with what it wrote. Every table of the record spans several pages."""
    written = {}
    with Recorder.open(project.root) as recorder:
        session = recorder.session("claude", "session-1")
        for number in range(50):
            files = {f"file-{number % 5}": f"line {number}\n" + "the same\n" * 50}
            files |= {"large": Random(1).randbytes(9000) * 130} if number == 3 else {}
            with session.tool("Bash", {"command": f"edit {number}"}) as call:
                project.write(files)
                call.output = "output " * (1000 if number == 7 else 20)
            written[call.step] = files
    return written


def assert_all_readable(project, history):
    with Recorder.open(project.root) as recorder:
        for step, files in history.items():
            for name, content in files.items():
                assert recorder.timeline.read(step, name) == (content.encode() if isinstance(content, str) else content)


def overwrite(project, page):
    with open(project.state, "r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(Random(page).randbytes(PAGE))


def pages(sqlite, table, kind):
    found = sqlite(f"SELECT pageno FROM dbstat WHERE name = '{table}' AND pagetype = '{kind}' ORDER BY path")
    return list(map(int, found.split()))


def test_a_lost_header_index_and_roots_cost_nothing(project, history, sqlite, home):
    events = project.sql("SELECT * FROM events")
    roots = [pages(sqlite, table, "internal")[0] for table in ("event_log", "event_payloads", "contents")]
    for page in (1, *roots, *pages(sqlite, "change_by_path", "leaf")):
        overwrite(project, page)
    shutil.rmtree(home / ".local")
    damaged = project.state.read_bytes()
    assert "devs recover" in project.devs("status", status=1).err
    assert project.json("recover", "--dry-run")["action"] == "salvaged"
    assert Path(project.json("recover")["kept"]).read_bytes() == damaged
    assert project.sql("SELECT * FROM events")[:-1] == events
    assert_all_readable(project, history)


@pytest.mark.parametrize("offset", [16, 20, 28, 47, 68])
def test_one_wrong_byte_in_the_header_costs_nothing(project, step, survivor, offset):
    number = step({"a": "kept"})
    (survivor() / "wal.link").unlink()
    with open(project.state, "r+b") as file:
        file.seek(offset)
        file.write(b"\x63")
    project.devs("recover")
    assert project.devs("show", f"{number}:a").out == "kept"


def test_the_stat_cache_is_kept_when_it_is_sound(project, history, sqlite):
    overwrite(project, pages(sqlite, "change_by_path", "leaf")[0])
    project.devs("verify", status=1)
    project.devs("recover")
    project.write({"new": "x"})
    project.devs("snapshot")
    assert project.sql("SELECT change FROM file_changes WHERE path = 'new'") == [("added",)]


def test_the_steps_after_a_lost_first_page_can_still_be_undone(project, history, sqlite, survivor):
    overwrite(project, pages(sqlite, "event_log", "leaf")[0])
    (survivor() / "wal.link").unlink()
    assert "Lost: at least" in project.devs("recover", status=3).out
    assert_all_readable(project, dict(list(history.items())[-20:]))
    project.devs("undo")
    assert project.read("file-4").startswith("line 44")


@pytest.mark.parametrize("share", [0, 0.5, 0.9])
def test_a_truncated_file_is_reported_and_recording_goes_on(project, history, step, survivor, share):
    os.truncate(project.state, int(project.state.stat().st_size * share))
    (survivor() / "wal.link").unlink()
    assert "devs recover" in project.devs("verify", status=1).text
    assert project.json("recover", status=3)["lost_events"]
    before = project.tree()
    step({"file-1": None})
    project.devs("undo")
    assert project.tree() == before


def test_the_periodic_backup_fills_in_what_a_truncation_took(project, history):
    project.devs("gc")
    os.truncate(project.state, 3 * PAGE)
    assert "Nothing was lost" in project.devs("recover").out
    assert_all_readable(project, history)


def test_a_hook_during_a_salvage_is_kept_and_a_killed_salvage_can_be_run_again(
    project, history, agent, monkeypatch, home
):
    def hook_then_die(*_):
        agent.prompt("typed meanwhile")
        raise KeyboardInterrupt

    overwrite(project, 1)
    shutil.rmtree(home / ".local")
    with monkeypatch.context() as patch:
        patch.setattr(salvage, "salvage", hook_then_die)
        project.devs("recover", status=130)
    project.devs("recover")
    assert project.sql("SELECT text FROM messages") == [("typed meanwhile",)]
    assert_all_readable(project, history)


def test_recover_finishes_an_interrupted_restore(project, step, monkeypatch):
    first = step({"a": "1", "b": "1"})
    step({"a": "2", "b": "2"})
    write_file = writeback._write_file

    def die_at_the_second(*arguments):
        if project.read("a") == "1":
            raise KeyboardInterrupt
        write_file(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(writeback, "_write_file", die_at_the_second)
        project.devs("restore", first, status=130)
    project.devs("recover", "--dry-run")
    assert project.read("b") == "2"
    assert len(project.json("recover")["finished"]) == 1
    assert project.read("b") == "1"


def test_a_backup_taken_beside_a_writer_can_be_put_back(project, step, tmp_path, reader_open):
    backup = tmp_path / "it's a backup.sqlite"
    with reader_open():
        first = step({"a": "1"})
        writer, recorder = Recorder.open(project.root), Recorder.open(project.root)
        with writer, recorder, writer._store.transaction(), recorder._store.impatient():
            recorder.upkeep.backup(backup)
    assert backup.stat().st_mode & 0o777 == 0o600
    assert sorted(path.name for path in tmp_path.iterdir()) == [backup.name, "project"]
    step({"a": "2"})
    assert "replaced" in project.json("recover", "--from", backup)["kept"]
    project.devs("restore", first)
    assert project.read("a") == "1"
    project.devs("redo")
    assert project.read("a") == "2"


def test_backup_never_overwrites_unasked_and_never_copies_damage(project, step, tmp_path, sqlite):
    (backup := tmp_path / "backup").write_text("mine")
    for path in (backup, tmp_path, tmp_path / "no" / "folder"):
        project.devs("backup", path, status=1)
    project.devs("backup", project.state, "--force", status=1)
    step({"a": "1"})
    sqlite("UPDATE contents SET data = x'00'")
    project.devs("backup", backup, "--force", status=1)
    assert backup.read_text() == "mine"
    project.devs("recover")


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 400])
def test_a_bad_backup_is_refused_and_changes_nothing(project, tmp_path, content):
    if content is not None:
        (tmp_path / "bad").write_bytes(content)
    head = project.json("verify")["head"]
    assert "backup" in project.devs("recover", "--from", tmp_path / "bad", status=1).err
    assert project.json("verify")["head"] == head


def test_a_newer_format_is_not_salvaged(project, sqlite):
    sqlite("PRAGMA user_version = 99")
    before = project.state.read_bytes()
    assert "upgrade" in project.devs("recover", status=1).err
    assert project.state.read_bytes() == before
    project.sound = False
