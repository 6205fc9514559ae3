"""No change is missed when a watcher says where to look. A scan of everything is the judge."""

import mmap
import os
import random
import shutil
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from devs.core.base.locate import Location
from devs.core.capture.observe import CallEdge, observing
from devs.core.capture.opening import open_store
from devs.core.files import listing
from devs.core.files.scan import scan
from devs.core.platform import portable_watcher
from devs.core.resident.watching import watch
from support.quick import QuickAgent

FILES = {"a/one": "1", "a/b/two": "2", "c/three": "3", "build/out": "o", ".gitignore": "build/\n"}
FILES["package.json"] = "{}"  # which makes `build` rebuildable: ignored data is watched, for the vault
only_inotify = pytest.mark.parametrize("kind", ["inotify"])


class Watched:
    def __init__(self, store):
        self.store = store
        self.watcher = store.watcher = watch(store)
        self.record()

    def record(self):
        """The paths that a scan guided by the watcher records, having checked that they are all."""
        with observing(self.store, call=CallEdge(is_opening=True)) as observation:
            pass
        self.store.watcher = None
        assert scan(self.store, keep=False).changes == []
        self.store.watcher = self.watcher
        return {os.fsdecode(change.path) for change in observation.changes}


@pytest.fixture(params=["inotify", "watchfiles"])
def kind(request):
    return request.param


@pytest.fixture
def watched(bare, kind, monkeypatch):
    if kind == "inotify" and sys.platform != "linux":
        pytest.skip("needs Linux")
    monkeypatch.setenv("DEVS_WATCHER", kind)
    bare.init(FILES)
    with closing(open_store(Location(str(bare.root)), origin="watch")) as store:
        made = Watched(store)
        assert made.watcher.name == kind
        yield made
        made.watcher.close()


@only_inotify
def test_only_the_folder_that_changed_is_listed(bare, watched, monkeypatch):
    listed, list_folder = [], listing.list_folder
    monkeypatch.setattr(listing, "list_folder", lambda path: listed.append(path) or list_folder(path))
    bare.write({"a/b/two": "changed", "build/out": "ignored"})
    with observing(watched.store) as observation:
        assert [change.path for change in observation.changes] == [b"a/b/two"]
    assert listed == [os.fsencode(bare / "a/b")]


def test_files_in_a_brand_new_folder_are_seen_then_and_later(bare, watched):
    made = {f"new/{number}/deep/file": "1" for number in range(50)}
    bare.write(made)
    assert watched.record() >= set(made)
    for content in ("2", "3"):
        bare.write(dict.fromkeys(made, content))
        assert watched.record() == set(made)


def test_a_name_that_is_not_utf8_hides_nothing(bare, watched):
    bare.write({b"a/\xff": "1", "c/three": "changed", b"\xfe/inner": "1"})
    assert watched.record() == {"a/\udcff", "c/three", "\udcfe", "\udcfe/inner"}
    bare.write({b"\xfe/inner": "2"})
    assert watched.record() == {"\udcfe/inner"}
    bare.write({"a/one": "changed"})
    assert watched.record() == {"a/one"}


def test_folders_that_are_moved_or_replaced_are_watched_under_their_new_names(bare, watched, tmp_path):
    bare.sh("mv a x && mv c a && mv x c")
    watched.record()
    bare.write({"c/b/two": "changed", "a/three": "changed"})
    assert watched.record() == {"c/b/two", "a/three"}
    bare.sh(f"cp -a c {tmp_path}/copy && rm -r c && mv {tmp_path}/copy c")
    watched.record()
    bare.write({"c/b/two": "again"})
    assert watched.record() == {"c/b/two"}


def test_a_folder_that_another_process_brought_into_view_is_watched(bare, watched):
    bare.write({".gitignore": ""})
    bare.devs("snapshot")
    watched.record()
    bare.write({"build/out": "changed"})
    assert watched.record() == {"build/out"}


def test_a_folder_that_becomes_a_virtual_environment_leaves_the_view(bare, watched):
    bare.write({"a/b/pyvenv.cfg": ""})
    assert "a/b/pyvenv.cfg" not in watched.record()


def test_a_write_through_one_hard_link_changes_the_other(bare, watched):
    os.link(bare / "a/one", bare / "c/same")
    watched.record()
    bare.write({"a/one": "changed"})
    assert watched.record() == {"a/one", "c/same"}


def test_what_a_failed_scan_was_told_is_told_again(bare, watched):
    bare.write({"a/one": "changed"})
    with pytest.raises(ZeroDivisionError), observing(watched.store):
        raise ZeroDivisionError
    assert watched.record() == {"a/one"}


@only_inotify
def test_a_mapped_file_is_seen_once_it_is_closed(bare, watched):
    with open(bare / "a/one", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:] = b"9"
    assert watched.record() == {"a/one"}


@only_inotify
def test_ignored_trees_take_no_watches(bare, watched):
    bare.write({f"{tree}/{number}/file": "" for tree in ("node_modules", "build") for number in range(20)})
    watched.record()
    assert Path(f"/proc/self/fdinfo/{watched.watcher.descriptor()}").read_text().count("inotify wd:") == 4


@only_inotify
def test_a_folder_that_is_newly_ignored_no_longer_wakes_the_resident(bare, watched):
    bare.write({"dist/out": "1"})
    watched.record()
    bare.write({".gitignore": "build/\ndist/\n"})
    watched.record()
    watched.watcher.collect()
    bare.write({"dist/out": "changed"})
    watched.watcher.collect()
    assert watched.watcher.changed is None


@only_inotify
def test_folders_past_the_limit_of_watches_are_listed_by_every_scan(bare, watched):
    watched.watcher.most_watches = 5
    made = {f"new/{number}/file": "1" for number in range(5)}
    bare.write(made)
    watched.record()
    bare.write(dict.fromkeys(made, "2"))
    assert watched.record() == set(made)
    assert not watched.watcher.hears_everything


@only_inotify
def test_a_folder_replaced_beneath_one_that_has_no_watch_is_not_lost(bare, watched, monkeypatch):
    monkeypatch.setattr(watched.watcher, "_is_on_shared_mount", lambda path: path.endswith(b"/new"))
    bare.write({"new/inner/file": "1"})
    watched.record()
    bare.sh("mv new/inner build/ && mkdir new/inner && echo 2 > new/inner/file")
    time.sleep(0.02)  # a folder that changed in the same tick as a scan is listed again anyway
    watched.record()
    bare.write({"new/inner/file": "3"})
    assert watched.record() == {"new/inner/file"}


def test_an_ignored_file_comes_into_view_with_gits_first_index(bare, watched):
    bare.git("init", "-q")
    watched.record()
    for content in ("1", "2"):  # the last of these scans judges no ignored entry
        bare.write({"other": content})
        watched.record()
    bare.git("add", "-f", "build/out")
    assert "build/out" in watched.record()


def test_an_env_file_that_git_stops_tracking_is_private_at_once(bare, watched):
    bare.write({"c/.env": "TOKEN=made-up-value"})
    bare.commit()
    for content in ("1", "2"):
        bare.write({"c/three": content})
        watched.record()
    assert watched.store.private_paths() == []
    bare.git("rm", "--cached", "c/.env")
    watched.record()
    assert watched.store.private_paths() == [b"c/.env"]


def test_a_copy_of_a_private_file_is_public_as_soon_as_git_tracks_it(bare, watched):
    bare.git("init", "-q")
    bare.write({".env": "TOKEN=made-up-value"})
    watched.record()
    bare.sh("cp .env c/copy && sleep 0.02")
    watched.record()
    assert b"c/copy" in watched.store.private_paths()
    bare.git("add", "c/copy")
    watched.record()
    assert watched.store.private_paths() == [b".env"]


def test_a_tracked_folder_that_stops_being_a_virtual_environment_is_judged_again(bare, watched):
    bare.commit()
    bare.write({"a/pyvenv.cfg": "", "a/b/untracked": "1"})
    assert "a/b/untracked" not in watched.record()
    os.unlink(bare / "a/pyvenv.cfg")
    assert "a/b/untracked" in watched.record()


@pytest.mark.parametrize("kind", ["watchfiles"])
def test_when_watchfiles_runs_out_of_watches_every_scan_is_a_full_one(bare, watched, monkeypatch):
    def refuse(*_):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(portable_watcher, "RustNotify", refuse)
    watched.watcher.close()
    for content in ("2", "3"):
        bare.write({"a/one": content})
        watched.watcher.collect()
        assert watched.record() == {"a/one"}
    assert not watched.watcher.hears_everything


@pytest.mark.parametrize("kind", ["watchfiles"])
def test_events_that_watchfiles_never_delivers_cost_no_call_its_changes(bare, watched, monkeypatch):
    monkeypatch.setattr(watched.watcher, "collect", lambda: None)
    bare.write({"a/b/two": "edited", "new/deep/file": "1", "c/three": "unheard"})
    with observing(watched.store, named=[b"a/b/two", b"new/deep/file"]) as observation:
        assert {change.path for change in observation.changes} == {b"a/b/two", b"new", b"new/deep", b"new/deep/file"}
    with QuickAgent(bare).call(command="make"):
        bare.write({"a/one": "by the shell"})
        with observing(watched.store) as observation:
            assert [change.path for change in observation.changes] == [b"a/one"]


def test_random_changes_are_all_seen_whoever_else_scans(bare, watched):
    chance, recorded = random.Random(0), set()
    for number in range(60):
        for _ in range(chance.randint(1, 4)):
            folders = [bare.root, *(bare / path for path, (_, data) in sorted(bare.tree().items()) if data is None)]
            folder, other = chance.choice(folders), chance.choice(folders)
            action = chance.choice(["write", "write", "make", "make", "move", "remove", "ignore"])
            if action == "write":
                (folder / chance.choice("fg")).write_text(str(number))
            elif action == "make":
                (folder / chance.choice("xyz") / chance.choice("xyz")).mkdir(parents=True, exist_ok=True)
            elif action == "ignore":
                (folder / ".gitignore").write_text(chance.choice(["", "x\n", "y/\n", "f\n"]))
            elif action == "remove" and folder != bare.root:
                shutil.rmtree(folder)
            elif not other.is_relative_to(folder) and not (target := other / chance.choice("xyz")).exists():
                folder.rename(target)
        if chance.random() < 0.2:
            bare.devs("snapshot")
        recorded |= watched.record()
    assert len(recorded) > 20
