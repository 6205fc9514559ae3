import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from devs.core.base.atomic import locked, set_aside, write_atomically
from devs.core.base.errors import BusyError


def test_a_new_file_gets_its_folders_and_mode(tmp_path):
    path = tmp_path / "a" / "b" / "file"
    write_atomically(str(path), b"one", 0o640)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"one", 0o640)
    assert os.listdir(path.parent) == ["file"]


def test_a_link_and_the_mode_of_its_target_are_kept(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    target.chmod(0o750)
    link.symlink_to("target")
    write_atomically(str(link), b"new", 0o600)
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o750)


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        write_atomically(str(tmp_path / "folder"), b"x")
    assert os.listdir(tmp_path) == ["folder"]


def test_a_held_lock_times_out_and_is_free_afterwards(tmp_path):
    path = str(tmp_path / "lock")
    with locked(path, 0), pytest.raises(BusyError), locked(path, 0.01):
        pass
    with locked(path, 0):
        pass


def test_threads_take_turns(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def increment(_):
        with locked(str(tmp_path / "lock"), 30):
            count = int(counter.read_text())
            time.sleep(0.001)
            counter.write_text(str(count + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, range(20)))
    assert counter.read_text() == "20"


def test_setting_aside_never_replaces_an_earlier_file(tmp_path):
    path = tmp_path / "file"
    kept = []
    for text in ("first", "second"):
        path.write_text(text)
        kept.append(set_aside(str(path)))
    assert [Path(name).read_text() for name in kept] == ["first", "second"]
    assert set_aside(str(path)) is None
