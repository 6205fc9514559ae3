import os
import shutil
import subprocess
import sys

import pytest

from devs.core.platform import open_files
from devs.core.platform.clones import clone_file


def test_a_clone_is_whole_or_absent(tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    source.write_bytes(b"data" * 5000)
    if clone_file(str(source), str(target)):
        source.write_bytes(b"other")
        assert target.read_bytes() == b"data" * 5000
        assert target.stat().st_mode & 0o777 == 0o600
    else:
        assert not target.exists()


def test_a_clone_never_replaces_a_file(tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    source.write_text("new")
    target.write_text("kept")
    with pytest.raises(FileExistsError):
        clone_file(str(source), str(target))
    assert target.read_text() == "kept"


@pytest.mark.parametrize("way", ["native", "lsof"])
def test_only_those_who_write_a_file_are_its_writers(tmp_path, monkeypatch, way):
    if way == "lsof":
        if not shutil.which("lsof"):
            pytest.skip("needs lsof")
        monkeypatch.setattr(open_files, "_from_proc", open_files._from_lsof)
        monkeypatch.setattr(open_files, "_MAX_LSOF_SECONDS", 60)
    written, read, missing = (os.fsencode(tmp_path.resolve() / name) for name in ("é log", "read", "missing"))
    open(read, "w").close()
    code = "import sys; kept = open(sys.argv[1], 'a'), open(sys.argv[2]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", code, written, read]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        assert open_files.writers([written, read, missing]) == {written: {child.pid}}
