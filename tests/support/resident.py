"""Resident recorders for tests, and waiting for what they do."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from itertools import cycle

from devs.core.base.locate import find_recorder
from devs.core.client import protocol
from devs.core.client.delivery import Delivery
from support import c_client
from support.agent import DEVS, Agent

# Which client takes each hook in turn. An odd number, so that both get starts and ends. DEVS_TEST_HOOKS=c uses one.
_CLIENTS = os.environ.get("DEVS_TEST_HOOKS", "python,c,python").split(",")


@contextmanager
def watching(root, **variables):
    """`devs watch`, once it has made its first scan."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([DEVS, "-C", root, "watch"], env=os.environ | variables, **streams) as process:
        try:
            assert process.stdout.readline().startswith("Recording"), process.stderr.read()
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            finally:
                process.kill()


def eventually(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.05)
    return result


class DirectAgent(Agent):
    """Talks to the resident as a hook would, but starts no Python. It fails unless the resident answers."""

    def __init__(self, project, session):
        super().__init__(project, session)
        self._clients = cycle(_CLIENTS)

    def hook(self, event, **fields):
        raw = json.dumps(self.payload(event, **fields)).encode()
        if next(self._clients) == "c" and c_client.built():
            reply, fell_back = c_client.relay(c_client.built(), raw, self.project.root)
            assert not fell_back
            return reply
        delivery = Delivery("claude", os.urandom(16).hex(), time.time(), None, raw)
        reply = protocol.deliver(find_recorder(str(self.project.root)), delivery)
        assert reply is not None
        return reply
