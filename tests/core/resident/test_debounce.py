"""Scans that no hook asked for."""

import subprocess
import sys
import time
from contextlib import closing
from itertools import pairwise

import pytest

from devs.core import Recorder
from devs.core.base.locate import Location
from devs.core.capture.debounce import Throttle, settle
from devs.core.capture.opening import open_store
from support import DEVS

CHANGES = "SELECT kind, path, certain FROM file_changes JOIN steps ON id = step_id"


@pytest.fixture
def store(project):
    with closing(open_store(Location(str(project.root)), origin="watch")) as opened:
        yield opened


def recordings(period, seconds):
    """When a file that is rewritten every `period` seconds gets recorded."""
    throttle, first, last, times = Throttle(), None, None, []
    for now in range(1000, 1000 + seconds):
        if first is not None and now >= throttle.due(first, last):
            throttle.spend(now)
            times.append(now)
            first = None
        if now % period == 0:
            first, last = first or now, now
    return times


@pytest.mark.parametrize("period", [1, 3, 10])
def test_a_restless_file_is_recorded_once_a_minute_neither_more_nor_never(period):
    times = recordings(period, 3600)
    assert 60 <= len(times) <= 70
    assert max(later - earlier for earlier, later in pairwise(times)) <= 60


def test_occasional_saves_are_each_recorded_two_seconds_later():
    assert recordings(100, 1000) == list(range(1002, 2000, 100))


@pytest.mark.parametrize("effect", ["any", "edit"])
def test_nothing_is_scanned_while_a_call_may_be_writing(project, store, effect):
    with Recorder.open(project.root) as recorder, recorder.session("test") as session:
        with session.tool("work", effect=effect, paths=["a"]):
            project.write({"a": "1"})
            assert not settle(store, Throttle())
        with session.tool("look", effect="read"):
            project.write({"b": "1"})
            assert settle(store, Throttle())
    assert project.sql(CHANGES) == [("tool", "a", 1), ("outside", "b", 1)]


def test_a_call_whose_agent_is_gone_does_not_hold_recording_up(project, store):
    call = '{"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_use_id": "1"}'
    agent = f"import subprocess; subprocess.run([{DEVS!r}, 'hook', 'claude'], input={call!r}, text=True)"
    subprocess.run([sys.executable, "-c", agent], cwd=project.root, check=True)
    project.write({"a": "1"})
    assert settle(store, Throttle())
    assert project.sql(CHANGES) == [("tool", "a", 0)]


def test_a_scan_that_finds_nothing_costs_no_turn(store):
    throttle = Throttle()
    for _ in range(20):
        assert settle(store, throttle)
    assert throttle.earliest() <= time.monotonic()
