"""Following the timeline as steps are committed, by whichever process."""

import time
from collections.abc import Callable, Collection, Iterator

from devs.core.base.errors import DamagedError
from devs.core.history import lookup
from devs.core.history.lookup import PathRef, StepRef
from devs.core.history.models import Step
from devs.core.history.timeline import Timeline
from devs.core.store import log
from devs.core.store.store import Store

_MAX_EVENTS = 500  # read at once, so that a long backlog takes little memory and holds no checkpoint back
_QUICKEST_SECONDS, _SLOWEST_SECONDS = 0.02, 0.2


class Follower:
    """Steps as they are committed. A step comes again whenever it grows, as a tool call does when it ends.

    Iterate to wait for steps, or call `poll` from a loop of your own. No read stays open in between.
    """

    def __init__(
        self,
        store: Store,
        after: StepRef | None = None,
        *,
        path: PathRef | None = None,
        session: str | None = None,
        agent: str | None = None,
        kind: str | None = None,
        workspace: str | None = None,
        files: int = 100,
        timeout: float | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> None:
        self._store = store
        self._timeout = timeout
        self._stop = stop
        self._select: Callable[[Collection[int]], list[Step]] = lambda among: Timeline(store).log(
            path, limit=None, session=session, agent=agent, kind=kind, workspace=workspace, files=files, among=among
        )
        self._select(())  # so that a wrong filter is refused now
        #: The last event that was looked at. Pass it as `after` to carry on later without a hole.
        self.position: int = _position(store, after)

    def poll(self) -> list[Step]:
        """The next steps that began or grew, in the order of their last events. Empty if there are none yet."""
        store = self._store
        if store.is_replaced():
            raise DamagedError("the recorder was deleted or replaced while it was being followed", "devs status")
        while True:
            with store.reading():
                events = store.rows(
                    "SELECT id, step_id FROM event_log WHERE id > ? ORDER BY id LIMIT ?", self.position, _MAX_EVENTS
                )
                if not events:
                    return []
                last = events[-1][0]
                found = self._select({step for _, step in events if step is not None})
            self.position = last
            # One that ends later comes with a later batch.
            if steps := sorted((step for step in found if step.end_event_id <= last), key=lambda s: s.end_event_id):
                return steps

    def __iter__(self) -> Iterator[Step]:
        heard, pause = time.monotonic(), _QUICKEST_SECONDS
        while not (self._stop and self._stop()):
            if steps := self.poll():
                yield from steps
                heard, pause = time.monotonic(), _QUICKEST_SECONDS
            elif self._timeout is not None and time.monotonic() - heard >= self._timeout:
                return
            else:
                time.sleep(pause)
                pause = min(pause * 1.2, _SLOWEST_SECONDS)


def _position(store: Store, after: StepRef | None) -> int:
    if after is None:
        return log.last_event_id(store)
    if isinstance(after, int):  # a step's number is the id of its first event
        return after
    return lookup.find_step(store, after).end_event_id
