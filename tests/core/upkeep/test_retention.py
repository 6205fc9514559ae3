import time
from random import Random

import pytest

from devs.core import Recorder
from devs.core.agents.events import AgentEvent
from devs.core.files import writeback
from devs.core.maintenance import retention, routine


def noise(seed, size=100_000):
    return Random(seed).randbytes(size)


def readable(project, steps, path="a"):
    return [project.devs("show", f"{step}:{path}", status=None).status == 0 for step in steps]


def test_old_versions_go_and_later_ones_stored_against_them_still_read(project, step, days_pass):
    versions = [noise(0) + bytes([number]) for number in range(4)]
    steps = [step({"a": version}) for version in versions[:3]]
    days_pass(6)
    steps.append(step({"a": versions[3]}))
    assert project.json("gc")["versions"] == 0
    days_pass(2)
    assert project.json("gc", "--dry-run")["versions"] == 2
    assert all(readable(project, steps))
    project.devs("gc")
    assert readable(project, steps) == [False, False, True, True]
    assert [project.devs("show", f"{number}:a").data for number in steps[2:]] == versions[2:]
    assert [one["id"] for one in project.json("log") if one["pruned"]] == steps[:3]
    assert "[pruned]" in project.devs("log").out
    assert "pruned" in project.devs("restore", steps[0], status=1).err


def test_the_size_limit_takes_the_oldest_and_gives_the_space_back(project, step, days_pass):
    steps = [step({"a": noise(number, 1_200_000)}) for number in range(4)]
    project.devs("config", "set", "retention_size", "1.5MB")
    days_pass(2)
    result = project.json("gc")
    assert readable(project, steps) == [False, False, True, True]
    assert result["bytes_before"] - project.state.stat().st_size > 2_300_000


def test_a_large_deletion_is_still_undoable_when_the_next_session_starts(project, step, days_pass):
    files = {f"data/{number}": noise(number) for number in range(10)}
    project.devs("config", "set", "retention_size", "1KB")
    project.devs("config", "set", "retention_days", "0")
    step(files)
    days_pass(30)
    before = project.tree()
    step(dict.fromkeys(files))
    days_pass(0.9)
    start_session(project)
    project.devs("gc")
    project.devs("undo")
    assert project.tree() == before


def start_session(project):
    with Recorder.open(project.root) as recorder:
        routine.after_hook(recorder._store, [AgentEvent("session_start", "claude", "new")], False)


def test_a_session_start_applies_retention_and_renews_the_backup(project, step, days_pass, survivor, monkeypatch):
    monkeypatch.setattr(routine, "_INLINE_SECONDS", 60)
    steps = [step({"a": noise(number)}) for number in range(2)]
    days_pass(8)
    start_session(project)
    assert readable(project, steps) == [False, True]
    assert (survivor() / "backup.sqlite").exists()


def test_upkeep_runs_in_another_process_where_that_is_allowed(project, survivor, monkeypatch):
    monkeypatch.setenv("DEVS_WATCH", "1")
    monkeypatch.setattr(routine, "run", None)
    start_session(project)
    deadline = time.monotonic() + 60
    while not (survivor() / "backup.sqlite").exists() or (project / ".devs/state.sqlite-wal").exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("holder", ["snapshot", "plan", "workspace", "restore", "another file"])
def test_what_is_still_needed_is_never_dropped(project, step, days_pass, holder, monkeypatch, tmp_path):
    first = step({"a": noise(1), "b": "b"})
    if holder == "snapshot":
        project.devs("snapshot", "keep")
    elif holder == "plan":
        project.devs("plan", "new", "Work", "--task", "One", "--task", "Two")
        project.devs("plan", "start")
    elif holder == "workspace":
        project.devs("workspace", "create", "side", tmp_path / "side")
        (tmp_path / "side" / "a").write_text("changed there too")
        project.devs("snapshot", cwd=tmp_path / "side")
    elif holder == "another file":
        step({"b": noise(1)})
    unneeded = step({"a": noise(2)})
    step({"a": noise(3)})
    if holder == "restore":
        monkeypatch.setattr(writeback, "_write_file", lambda *_: open("/"))  # noqa: SIM115
        project.devs("restore", first, status=3)
    days_pass(30)
    project.devs("gc")
    assert readable(project, [first, unneeded]) == [True, False]


@pytest.mark.parametrize("size", [1000, 2_200_000])
def test_a_version_that_comes_back_while_gc_runs_is_spared(project, step, days_pass, monkeypatch, size):
    first = step({"a": noise(1, size)})
    step({"a": noise(2)})
    days_pass(8)
    drop = retention._drop

    def restore_first(*arguments):
        project.devs("restore", first)
        return drop(*arguments)

    monkeypatch.setattr(retention, "_drop", restore_first)
    assert project.json("gc")["versions"] == 0
    assert project.devs("show", f"{first}:a").data == noise(1, size)


def test_a_piece_that_a_kept_version_shares_stays(project, step, days_pass):
    shared = noise(1, 1 << 20)
    step({"a": shared + noise(2)})
    last = step({"a": shared + noise(3)})
    days_pass(8)
    assert project.json("gc")["versions"] == 2
    assert project.devs("show", f"{last}:a").data == shared + noise(3)
