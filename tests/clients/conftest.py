"""These tests run real coding clients, so they run only inside the namespace that `scripts/test --clients` makes."""

import os
import socket

import pytest

PROGRAMS = os.environ.get("REAL_CLIENTS")  # the folder that holds the fresh copies


@pytest.fixture
def programs():
    if not PROGRAMS:
        pytest.skip("run scripts/test --clients")
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "a client must have no way out"
    return PROGRAMS
