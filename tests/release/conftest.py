import os

import pytest

_AT_START = dict(os.environ)


@pytest.fixture
def machine_environment():
    """For package tools alone, which need the user's own cache and index settings. Never run devs in it."""
    return _AT_START
