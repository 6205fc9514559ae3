"""An agent whose payloads go through the hook's own handler in this process, which saves starting Python."""

import json
import os
import time

from devs.core.base.locate import find_recorder
from devs.core.client.delivery import Delivery
from devs.core.hook.handle import handle_alone
from support.agent import Agent


class QuickAgent(Agent):
    def __init__(self, project, session="session-1", name="claude"):
        super().__init__(project, session)
        self.name = name
        self.process = None  # its pid and start time

    def send(self, raw, name=None):
        delivery = Delivery(name or self.name, os.urandom(16).hex(), time.time(), self.process, raw)
        return handle_alone(find_recorder(str(self.project.root)), delivery, json.loads(raw))

    def begin(self, source="startup"):
        """What the agent is told as its session starts."""
        return told(self.hook("SessionStart", source=source))

    def use(self, tool, output="", **input):
        return told(self.end(self.start(tool, **input), output))

    def fail(self, command, error):
        return told(self.end(self.start("Bash", command=command), error=error))

    def todos(self, **statuses):
        return self.use("TodoWrite", todos=[{"content": name, "status": word} for name, word in statuses.items()])

    @property
    def id(self):
        return self.project.sql(f"SELECT id FROM sessions WHERE external_id = '{self.session}'")[0][0]


def told(reply):
    """The text that a hook's reply hands to the model, if any."""
    fields = json.loads(reply or "{}")
    return fields.get("hookSpecificOutput", {}).get("additionalContext") or fields.get("context") or ""
