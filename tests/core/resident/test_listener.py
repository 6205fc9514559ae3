"""What a hook hears while the resident is busy."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from devs.core.base.locate import Location
from devs.core.client import control, protocol
from devs.core.resident import listener


@pytest.fixture
def location(tmp_path):
    return Location(str(tmp_path))


@pytest.fixture
def entrance(location):
    with closing(listener.Listener(control.make_socket_folder(location))) as opened:
        yield opened


def test_a_hook_waits_for_as_long_as_there_is_a_pulse(location, entrance):
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(protocol.ask, location, "hook", b"x" * 1_000_000)
        time.sleep(protocol.SILENCE_SECONDS + 0.2)
        assert entrance.has_caller() and entrance.request()[-1] == b"x" * 1_000_000
        entrance.answer("." * 1_000_000)
        assert asked.result() == "." * 1_000_000


def test_a_pulse_without_an_answer_does_not_hold_a_hook_for_ever(location, entrance):
    with pytest.raises(protocol.StuckError):
        protocol.ask(location, "hook", seconds=0.1)
    assert entrance.has_caller() and entrance.request() is None  # the hook has recorded it itself by now


def test_a_hook_is_sent_away_during_a_long_scan_that_it_did_not_ask_for(location, entrance, monkeypatch):
    monkeypatch.setattr(listener, "_MAX_ABSENCE", 0)
    with entrance.unattended():
        assert protocol.ask(location, "hook", seconds=10) is None
    assert not entrance.has_caller()
