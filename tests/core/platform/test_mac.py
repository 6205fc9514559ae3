"""What else differs on a Mac, simulated."""

import ctypes
import errno
import fcntl
import io
import os
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from devs.core.base.locate import Location
from devs.core.capture.opening import open_store
from devs.core.platform import libc, mounts, processes, syncing
from support import Project
from support.quick import QuickAgent


class BsdInfo(ctypes.Structure):
    """`struct proc_bsdinfo`, from Apple's sys/proc_info.h."""

    _fields_ = (
        *((name, ctypes.c_uint32) for name in ("flags", "status", "xstatus", "pid", "ppid")),
        ("owners", ctypes.c_uint32 * 7),
        ("comm", ctypes.c_char * 16),
        ("name", ctypes.c_char * 32),
        ("job_control", ctypes.c_uint32 * 6),
        ("start_tvsec", ctypes.c_uint64),
        ("start_tvusec", ctypes.c_uint64),
    )


@pytest.fixture
def mac_processes(monkeypatch):
    """By pid, what `proc_pidinfo` answers: a structure or an error's number. Any other process is gone."""
    table = {}

    def proc_pidinfo(pid, flavor, _, buffer, size):
        assert (flavor, size) == (3, ctypes.sizeof(BsdInfo))
        if isinstance(found := table.get(pid, errno.ESRCH), int):
            ctypes.set_errno(found)
            return 0
        ctypes.memmove(buffer, bytes(found), size)
        return size

    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(libc.library, "proc_pidinfo", proc_pidinfo, raising=False)
    return table


def test_the_agent_is_found_above_its_shell_and_told_from_a_later_process(mac_processes):
    mac_processes[os.getppid()] = BsdInfo(status=2, ppid=77, comm=b"zsh")
    mac_processes[77] = BsdInfo(status=2, ppid=1, comm=b"node", start_tvsec=1_800_000_000, start_tvusec=5)
    agent = processes.calling_agent()
    assert agent == (77, 1_800_000_000_000_005) and processes.is_alive(*agent)
    for now, alive in [(BsdInfo(status=2, start_tvsec=9), False), (errno.ESRCH, False), (errno.EPERM, None)]:
        mac_processes[77] = now
        assert processes.is_alive(*agent) is alive


def crash_during_a_call(project, process, crash):
    agent = QuickAgent(project)
    agent.process = process
    agent.start("Bash", command="make")
    project.devs("snapshot")
    assert project.sql("SELECT status FROM sessions WHERE agent = 'claude'") == [("active",)]
    crash()
    project.devs("snapshot")
    project.write({"mine": "1"})
    project.devs("snapshot")
    assert project.sql("SELECT status FROM sessions WHERE agent = 'claude'") == [("interrupted",)]
    assert project.sql("SELECT path FROM file_changes JOIN tool_calls USING (step_id)") == []


def test_after_a_crash_the_persons_edits_are_their_own(project, mac_processes):
    mac_processes[77] = BsdInfo(status=2, comm=b"node", start_tvsec=1)
    crash_during_a_call(project, processes.identify(77), mac_processes.clear)


def test_so_they_are_on_a_system_that_tells_only_whether_a_pid_is_in_use(project, monkeypatch):
    monkeypatch.setattr(processes, "_read_proc", lambda _: None)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        crash_during_a_call(project, processes.identify(client.pid), client.communicate)


def test_syncs_reach_the_drive(project, monkeypatch):
    asked = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(fcntl, "fcntl", lambda _, command: asked.append(command))
        syncing.sync_file(project.state)
    assert asked == [51]
    with closing(open_store(Location(str(project.root)), origin="cli")) as store:
        assert store.value("PRAGMA fullfsync") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it is what a Linux container sees")
def test_a_folder_that_docker_desktop_shares_is_a_shared_mount(monkeypatch):
    table = b"overlay / overlay rw 0 0\n/run/host_mark/Users /work fakeowner rw,nosuid,fakeowner 0 0\n"
    monkeypatch.setattr(mounts, "open", lambda *_: io.BytesIO(table), raising=False)
    assert (mounts.shared_file_system("/work/app"), mounts.shared_file_system("/workshop")) == ("fakeowner", None)


@pytest.mark.parametrize(
    ("folder", "service"),
    [
        ("Library/Mobile Documents/com~apple~CloudDocs/app", "iCloud Drive"),
        ("Documents/app", "iCloud Drive"),
        ("Library/CloudStorage/Dropbox-Personal/app", "Dropbox"),
        ("Dropbox/code/app", "Dropbox"),
        ("Desktop/app", None),
    ],
)
def test_init_and_status_warn_in_a_folder_that_is_synced(home, folder, service):
    user = Project(home.resolve())
    user.write({".dropbox/info.json": "", "Dropbox/.dropbox": "", "Library/Mobile Documents/com~apple~CloudDocs/x": ""})
    (home / "Library/Mobile Documents/com~apple~CloudDocs/Documents").symlink_to(home / "Documents")
    project = Project(home.resolve() / folder)
    for text in (project.devs("init").text, project.devs("status").text):
        assert (f"that {service} syncs" in text) if service else ("syncs" not in text)


def test_the_finders_file_does_not_keep_a_folder_that_undo_removes(project):
    QuickAgent(project).shell("mkdir -p new/inner && echo 1 > new/inner/file")
    project.write({"new/.DS_Store": "view", "new/inner/.DS_Store": "view"})
    project.devs("undo")
    assert project.tree() == {}


def test_nor_is_it_a_conflict_where_git_tracks_it(bare):
    bare.write({".DS_Store": b"\0one", "file": "1"})
    bare.commit()
    with QuickAgent(bare.init()).call():
        bare.write({".DS_Store": b"\0two", "file": "2"})
    bare.write({".DS_Store": b"\0three"})
    bare.devs("undo")
    assert bare.read("file") == "1"
