import threading

import pytest

from devs.cli.ui.server import Server
from devs.core import Recorder


@pytest.fixture
def recorder(project):
    with Recorder.open(project.root) as opened:
        yield opened


def serve(project, **options):
    made = Server(str(project.root), **options)
    thread = threading.Thread(target=made.run)
    thread.start()
    yield made
    made.stop()
    thread.join()


@pytest.fixture
def server(project):
    yield from serve(project)


@pytest.fixture
def undoing_server(project):
    yield from serve(project, allow_undo=True)
