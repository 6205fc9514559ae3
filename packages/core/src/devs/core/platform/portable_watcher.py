"""Watching through watchfiles, on any system.

FSEvents delivers late and out of order, and watchfiles drops its "must rescan" event, so silence proves nothing and
`dirty` always asks for a full scan.
"""

import os
import time
from collections.abc import Collection

from watchfiles import Change
from watchfiles._rust_notify import RustNotify

from devs.core.platform.watcher import BaseWatcher, Dirty, Tree

_RETRY_SECONDS = 60


class PortableWatcher(BaseWatcher):
    name = "watchfiles"
    poll_seconds = 1.0

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._notifier: RustNotify | None = None
        self._retry_at = 0.0
        self._connect()

    @property
    def hears_everything(self) -> bool:
        return self._notifier is not None

    def close(self) -> None:
        if self._notifier:
            self._notifier.close()
            self._notifier = None

    def likely_dirty(self, edited: Collection[bytes]) -> Dirty | None:
        self.collect()
        found = self._found() if self._notifier else None
        if found:
            for path in edited:
                while path:
                    path = os.path.dirname(path)
                    found.folders.add(path)
        return found

    def collect(self) -> None:
        if self._notifier is None:
            self._connect()
            return
        try:
            events = self._notifier.watch(1, 1, 1, None)
        except Exception:  # a name that is not UTF-8, or no watches left
            self.close()
            self._connect()
            self._lose_track()
            return
        for kind, given in () if isinstance(events, str) else events:
            absolute = os.fsencode(given)
            path = absolute.removeprefix(self._tree.root + b"/")
            if path == absolute:
                if absolute != self._tree.root:
                    self._lose_track()
            elif path.partition(b"/")[0] not in (b".devs", b".git"):
                # What is made inside a brand-new folder is not reported.
                self._note(path, tree=kind != Change.modified and os.path.isdir(absolute))

    def _connect(self) -> None:
        if time.monotonic() < self._retry_at:
            return
        try:
            self._notifier = RustNotify([os.fsdecode(self._tree.root)], False, False, 0, True, True)
        except Exception:  # as when ignored trees, which are watched too, use up the watches
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        else:
            self._lose_track()
