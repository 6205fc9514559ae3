"""Sending payloads as the hook does, without the cost of a process for each."""

import json
import os
import time

from devs.core.base.locate import require_recorder
from devs.core.client.delivery import Delivery
from devs.core.hook.handle import handle_alone


def deliver(project, agent, payload):
    """Return the reply."""
    raw = json.dumps(payload).encode()
    delivery = Delivery(agent=agent, raw=raw, key=os.urandom(8).hex(), time=time.time(), process=None)
    return handle_alone(require_recorder(str(project.root)), delivery, payload)
