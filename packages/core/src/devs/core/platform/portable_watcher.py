"""Watching through watchfiles, on any system. It can drop events silently, so any sign of that means a rescan."""

import os
import time
from contextlib import suppress

from watchfiles import Change
from watchfiles._rust_notify import RustNotify

from devs.core.platform.watcher import BaseWatcher, Dirty, Tree

_MARKER_SECONDS = 0.25
_RETRY_SECONDS = 60
# An overflow is not reported, and repeats are merged, so events cannot be counted. But a queue that overflowed held
# thousands of them, and the library's thread cannot have read those in less processor time than this.
_FLOOD_SECONDS = 0.004


class PortableWatcher(BaseWatcher):
    name = "watchfiles"
    poll_seconds = 1.0

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._notifier: RustNotify | None = None
        self._retry_at = 0.0
        self._marker: bytes | None = None
        self._young_trees: set[bytes] = set()
        self._effort = _other_threads_time()
        self._connect()

    @property
    def hears_everything(self) -> bool:
        return self._notifier is not None

    def close(self) -> None:
        if self._notifier:
            self._notifier.close()
            self._notifier = None

    def dirty(self) -> Dirty | None:
        if not self._drain() or _other_threads_time() - self._effort > _FLOOD_SECONDS:
            self._lose_track()
        found = self._found()
        return found and Dirty(found.folders, found.trees | self._young_trees)

    def recorded(self) -> None:
        # A new folder is watched only some time after it is reported, so the next scan looks at it again.
        self._young_trees = self._trees
        self._effort = _other_threads_time()
        super().recorded()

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
            if absolute == self._marker:
                self._marker = None
            elif path == absolute:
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

    def _drain(self) -> bool:
        """Make a file and wait to hear of it. Whatever happened earlier has then been heard too."""
        notifier = self._notifier
        if notifier is None:
            return False
        marker = self._marker = os.fsencode(f"{self._tree.marker_dir}/marker-{os.urandom(6).hex()}")
        try:
            os.close(os.open(marker, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
            give_up = time.monotonic() + _MARKER_SECONDS
            while self._marker and self._notifier is notifier and time.monotonic() < give_up:
                self.collect()
        except OSError:
            return False
        finally:
            with suppress(OSError):
                os.unlink(marker)
        return self._marker is None


def _other_threads_time() -> float:
    return time.process_time() - time.thread_time()
