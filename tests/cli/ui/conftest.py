import threading

import pytest

from devs.cli.ui.server import Server
from devs.core import Recorder


@pytest.fixture
def recorder(project):
    with Recorder.open(project.root) as opened:
        yield opened


@pytest.fixture
def server(project):
    made = Server(str(project.root))
    thread = threading.Thread(target=made.run)
    thread.start()
    yield made
    made.stop()
    thread.join()
