"""What must be true at the end, given what was acknowledged. It shares no logic with the code that it checks."""

from collections import Counter, defaultdict
from datetime import datetime
from hashlib import sha256

from devs.core import Recorder, recover
from torture.roles import USER_FOLDER, user_content


class Model:
    def __init__(self, root, grace):
        self.root, self.grace = root, grace
        self.steps, self.user_files, self.snapshots, self.failures = [], [], [], []
        self.counts, self.heard = Counter(), defaultdict(list)

    def hear(self, kind, *details):
        self.counts[kind] += 1
        self.heard[kind].append(details)
        if kind == "step":
            self.steps.append(details)
        elif kind == "user file":
            self.user_files += details
        elif kind == "snapshot":
            self.snapshots += details
        elif kind == "failure":
            self.failures += details

    def check(self, *, after_power_cut=False):
        """No clean-up may be needed, but for the outside head after a power cut and an unfinished restore."""
        with Recorder.open(self.root) as recorder:
            problems = [p for p in recorder.upkeep.verify().problems if not (after_power_cut and p.check == "head")]
            self.failures += [f"verify: {problem}" for problem in problems]
        recovery = recover(self.root)
        if recovery.altered_events or recovery.lost_versions or any(write.omitted for write in recovery.finished):
            self.failures.append(f"recover: {recovery}")
        with Recorder.open(self.root) as recorder:
            recorder.history.snapshot()
            self.failures += [f"verify after recover: {problem}" for problem in recorder.upkeep.verify().problems]
            store = recorder._store
            for found in (self._steps(store), self._user_bytes(store), self._retention(store), self._named(recorder)):
                self.failures += found

    def _steps(self, store):
        calls = store.rows("SELECT call_id, c.status, end_event_id, gap FROM tool_calls c JOIN steps ON id = step_id")
        times, by_id = Counter(call[0] for call in calls), {call[0]: call[1:] for call in calls}
        yield from (f"{call_id} is stored {count} times" for call_id, count in times.items() if count > 1)
        self.counts["step with a gap"] = 0
        for call_id, path, digest in self.steps:
            status, end, gap = by_id.get(call_id, ("missing", 0, 0))
            self.counts["step with a gap"] += gap
            at_end = "SELECT sha256 FROM change_log WHERE workspace_id = 1 AND path = ? AND event_id <= ?"
            if status != "ok":
                yield f"{call_id} was acknowledged, and is {status}"
            elif not gap and store.value(f"{at_end} ORDER BY event_id DESC", path.encode(), end).hex() != digest:
                yield f"{call_id} is not marked as a gap, and has the wrong version of {path}"

    def _user_bytes(self, store):
        on_disk = {path.name: path for path in (self.root / USER_FOLDER).iterdir() if path.suffix == ".bin"}
        yield from (f"{path} is damaged" for name, path in on_disk.items() if path.read_bytes() != user_content(name))
        recorded = set(store.column("SELECT old_sha256 FROM change_log WHERE change = 'deleted'"))
        removed = [name for name in self.user_files if name not in on_disk]
        self.counts["user file removed by a restore"] = len(removed)
        for name in removed:
            if sha256(user_content(name)).digest() not in recorded:
                yield f"{name} is neither on disk nor in the record"

    def _retention(self, store):
        """A version may be missing only if it had been out of use for the whole grace when something was pruned."""
        prunings = store.column("SELECT recorded_at FROM events WHERE kind = 'prune'")
        missing = "length({0}) AND {0} NOT IN (SELECT sha256 FROM contents)"
        for path in store.column(f"SELECT path FROM current_files WHERE {missing.format('sha256')}"):
            yield f"the current version of {path} is missing"
        pruned = store.rows(
            "SELECT path, max(event_id), recorded_at FROM change_log JOIN event_log ON id = event_id"
            f" WHERE {missing.format('old_sha256')} GROUP BY old_sha256"
        )
        self.counts["pruned version"] = len(pruned)
        for path, event, at in pruned:
            age = (datetime.fromisoformat(prunings[-1]) - datetime.fromisoformat(at)).total_seconds() if prunings else 0
            if age < self.grace - 0.002:
                yield f"the version of {path} that event {event} replaced was dropped too soon"

    def _named(self, recorder):
        held = set(recorder._store.column("SELECT lower(hex(sha256)) FROM contents"))
        for name in self.snapshots:
            for file in recorder.timeline.files(name).files:
                if file.sha256 and file.sha256 not in held:
                    yield f"snapshot {name} has lost {file.path}"
