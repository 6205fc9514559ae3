"""The vault on disks of its own: one that clones, and one that is small. They skip without the right to mount."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from support import Project
from support.databases import dump, execute, make_database
from support.vaults import started


@contextmanager
def mounted(folder, *arguments):
    folder.mkdir()
    if not shutil.which("mount") or subprocess.run(["mount", *arguments, folder], capture_output=True).returncode:
        pytest.skip("cannot mount here")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def xfs(tmp_path):
    if not (mkfs := shutil.which("mkfs.xfs", path=os.environ["PATH"] + ":/usr/sbin")):
        pytest.skip("needs xfsprogs")
    image = tmp_path / "image"
    image.touch()
    os.truncate(image, 320 << 20)
    subprocess.run([mkfs, "-q", "-m", "reflink=1", image], check=True)
    with mounted(tmp_path / "xfs", "-o", "loop", image) as folder:
        yield folder
    image.unlink()


def test_clones_take_no_space_and_no_budget(xfs, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(xfs / "state"))
    monkeypatch.setenv("DEVS_PROTECT_SIZE", "1KB")
    project, content = Project(xfs / "project"), os.urandom(6 << 20)
    project.write({".gitignore": "data/\n", "data/large": content})
    make_database(project / "data/dev.db", rows=2000)
    rows = dump(project / "data/dev.db")
    free = shutil.disk_usage(xfs).free
    agent = started(project, {})
    with agent.call():
        assert free - shutil.disk_usage(xfs).free < len(content)
        with open(project / "data/large", "r+b") as file:
            file.write(b"written in place")
        execute(project / "data/dev.db", "DELETE FROM users")

    project.devs("undo")
    assert ((project / "data/large").read_bytes(), dump(project / "data/dev.db")) == (content, rows)
    project.finish()


def test_a_small_disk_is_never_filled_and_undo_names_what_did_not_fit(bare, tmp_path, monkeypatch):
    with mounted(tmp_path / "small", "-t", "tmpfs", "-o", "size=4m", "tmpfs") as small:
        monkeypatch.setenv("XDG_STATE_HOME", str(small))
        agent = started(bare, {".gitignore": "data/\n", "data/small": "fits", "data/large": "x" * (5 << 20)})
        with agent.call():
            bare.sh("rm -r data")
        assert shutil.disk_usage(small).free > 1 << 20
        assert "nearly full" in bare.devs("undo", status=3).out
        assert os.listdir(bare / "data") == ["small"]
        bare.devs("redo")
        assert not (bare / "data").exists()
