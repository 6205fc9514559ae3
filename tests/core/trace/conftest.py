import os
import signal
import sys

import pytest


@pytest.fixture(autouse=True)
def needs_linux():
    if sys.platform != "linux":
        pytest.skip("trace mode needs Linux")


@pytest.fixture(autouse=True)
def interruptible():
    """A shell starts a background job with Ctrl-C ignored, and every command under these tests would inherit that."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


@pytest.fixture
def outside(tmp_path):
    """A folder beside the project."""
    (folder := tmp_path / "outside").mkdir()
    for name in ("a", "b", "sub/c"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"{name}\n" * 1000)
    return folder


@pytest.fixture
def traced(project, outside):
    """Runs a shell script under trace, with the outside folder as $OUT."""

    def traced(script, status=0):
        environment = {**os.environ, "OUT": str(outside)}
        return project.spawn("run", "--trace", "--", "sh", "-ec", script, status=status, env=environment)

    return traced
