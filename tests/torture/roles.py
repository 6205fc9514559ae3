"""What the processes of a torture run do. Each function is one round, and reports only what has been acknowledged."""

import json
import os
import subprocess
import time
from contextlib import suppress
from hashlib import sha256
from random import Random

from devs.core import ConflictError, DamagedError, NotFoundError, Recorder
from devs.core.base.locate import Location
from devs.core.client import control, protocol
from devs.core.client.delivery import Delivery
from devs.core.hook.handle import handle_alone
from devs.core.resident.server import serve
from support import c_client

USER_FOLDER = "user"


def user_content(name):
    """It follows from the name, so that any file found on disk can be checked."""
    random = Random(name)
    return random.randbytes(random.choice((50, 3000, 90_000)))


class Actor:
    def __init__(self, root, number, random, report):
        self.root, self.number, self.random, self.report = root, number, random, report

    def writer(self):
        """An agent's call, through the hook's own code, that edits a file which no one else touches."""
        random, path = self.random, f"agent-{self.number}.txt"
        lines = [b"line %d of %d, which stays much the same\n" % (line, self.number) for line in range(200)]
        lines[random.randrange(200)] = b"%d\n" % random.getrandbits(64)
        data = b"".join(lines) * (150 if random.random() < 0.03 else 1)  # sometimes in pieces
        tool = random.choice((("Write", {"file_path": str(self.root / path)}), ("Bash", {"command": f"make {path}"})))
        call = {"tool_name": tool[0], "tool_input": tool[1], "tool_use_id": f"toolu_{random.getrandbits(64):x}"}
        self._hook("PreToolUse", call)
        self._put(path, data)
        if tool[0] == "Bash" and random.random() < 0.3:  # so that the vault meets the faults too
            self._put(f"agent-{self.number}.ignored", random.randbytes(2000))
        self._hook("PostToolUse", {**call, "tool_response": "done"})
        self.report("step", call["tool_use_id"], path, sha256(data).hexdigest())

    def user(self):
        """Makes files and never changes one, so whatever goes missing was taken by a restore."""
        name = f"{self.random.getrandbits(64):x}.bin"
        self._put(f"{USER_FOLDER}/{name}", user_content(name))
        self.report("user file", name)

    def restorer(self, recorder=None):
        if recorder is None:
            with Recorder.open(self.root) as recorder:
                return self.restorer(recorder)
        history, choice = recorder.history, self.random.random()
        if choice < 0.15:
            name = f"s{self.random.getrandbits(64):x}"
            history.snapshot(name)
            return self.report("snapshot", name)
        steps = [step.id for step in recorder.timeline.log(limit=12, files=0) if not step.pruned]
        try:
            if choice < 0.35 and recorder.timeline.log(kind="restore", limit=1, files=0):
                history.redo()
            else:
                history.restore(self.random.choice(steps), [USER_FOLDER], force=True)
        except ConflictError:
            return None
        except DamagedError as error:
            if "is missing" not in error.message:  # it may have been pruned, which the model checks at the end
                raise
            return None
        return self.report("restore")

    def resident(self):
        location = Location(str(self.root))
        if (lock := control.claim(location)) is not None:
            try:
                serve(location, lock, by_hand=True)
            finally:
                control.release(lock)

    def collector(self):
        with Recorder.open(self.root) as recorder:
            recorder.upkeep.gc()
        self.report("gc")

    def reader(self):
        with Recorder.open(self.root) as recorder:
            if self.random.random() < 0.1:
                assert (problems := recorder.upkeep.verify().problems) == [], problems
            for step in recorder.timeline.log(limit=5):
                for change in step.files:
                    if change.sha256 and change.path.endswith(".bin"):
                        with suppress(DamagedError, NotFoundError):  # pruned since, or deleted before the step ended
                            data = recorder.timeline.read(step.id, change.path)
                            assert data == user_content(os.path.basename(change.path))
        self.report("read")

    def stock_reader(self):
        query = "PRAGMA quick_check; SELECT count(*) = max(id) FROM events; SELECT count(*) >= 0 FROM tool_calls"
        command = ["sqlite3", "-cmd", ".timeout 30000", self.root / ".devs" / "state.sqlite", query]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if "locked" not in done.stderr:
            assert done.stdout.split() == ["ok", "1", "1"], done
            self.report("stock read")

    def _hook(self, event, fields):
        payload = {"session_id": f"session-{self.number}", "cwd": str(self.root), "hook_event_name": event, **fields}
        delivery = Delivery("claude", os.urandom(16).hex(), time.time(), None, json.dumps(payload).encode())
        location = Location(str(self.root))
        if self.number % 4 == 3:
            subprocess.run(c_client.hook_command(), input=delivery.raw, cwd=self.root, capture_output=True, check=True)
            return self.report("hook through the C client")
        with suppress(protocol.StuckError):  # half of the agents go through the resident, when there is one
            if self.number % 2 and protocol.deliver(location, delivery) is not None:
                return self.report("hook through the resident")
        return handle_alone(location, delivery, payload)

    def _put(self, path, data):
        staged = self.root.parent / f"staged-{self.number}"
        staged.write_bytes(data)
        staged.rename(self.root / path)
