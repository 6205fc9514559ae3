"""A limit on the size of files stands for a full disk: any write past it fails."""

import resource
from contextlib import contextmanager
from random import Random

import pytest

from devs.core.store import migrations
from support.formats import format_of, plant


@contextmanager
def room_for(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_during_init(bare):
    with room_for(50_000):
        assert "full" in bare.devs("init", "--no-hooks", status=1).err
    assert not (bare / ".devs").exists()
    bare.init()


def test_during_a_scan(project):
    project.write({"a": (data := Random(1).randbytes(900_000))})
    with room_for(500_000):
        assert "make room" in project.devs("snapshot", status=1).err
    project.devs("snapshot", "later")
    assert project.devs("show", "later:a").data == data


def test_during_a_restore(project, step):
    first = step({"a": (large := "compresses well\n" * 200_000)})
    step({"a": "small"})
    with room_for(2_000_000):
        assert "a" in project.devs("restore", first, status=3).text
    assert project.tree().keys() == {"a"} and project.read("a") == "small"
    project.devs("recover")
    assert project.read("a") == large


def test_during_a_migration(bare, monkeypatch):
    expected = plant(bare, 1)
    schema_text, large = migrations.schema_text, "CREATE TABLE added AS SELECT zeroblob(5000000) AS data;"
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "schema_text", lambda version: schema_text(version) + large)
        for size in (100_000, 3_000_000):  # too little for the backup; enough for that alone
            with room_for(size):
                assert "make room" in bare.devs("log", status=1).err
            assert format_of(bare.state) == 1 and not list(bare.state.parent.glob("*.part"))
    bare.devs("verify", "--expect", expected["head"])


@pytest.mark.parametrize("command", ["backup", "recover"])
def test_while_copying_the_recorder(project, step, tmp_path, command):
    number = step({"a": (data := Random(1).randbytes(900_000))})
    arguments = [command, tmp_path / "copy"] if command == "backup" else [command]
    if command == "recover":
        project.state.unlink()
    with room_for(500_000):
        project.devs(*arguments, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["project"]
    project.devs(*arguments)
    assert project.devs("show", f"{number}:a").data == data
