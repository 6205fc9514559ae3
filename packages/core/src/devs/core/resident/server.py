"""The resident's loop: serve hooks, record what settles, and leave when there is no reason to stay."""

import gc
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from typing import Any, Unpack

from devs.core import agents, diagnostics
from devs.core.base.errors import DevsError
from devs.core.base.locate import Location, find_recorder
from devs.core.base.settings import load_settings
from devs.core.capture import calls, debounce, sessions, spool
from devs.core.capture.opening import open_store
from devs.core.client import control, protocol
from devs.core.client.delivery import Delivery
from devs.core.files.file_limit import TooManyFilesError
from devs.core.git.exclusion import keep_out_of_git
from devs.core.hook.gate import NeedsEnvironmentError
from devs.core.hook.handle import handle
from devs.core.hook.recording import is_busy
from devs.core.platform.watcher import BaseWatcher
from devs.core.recovery import displaced
from devs.core.resident.listener import Listener
from devs.core.resident.requests import OtherInstallationError, Requests
from devs.core.resident.watching import watch
from devs.core.store.context import MIN_LOCK_WAIT, ContextChanges
from devs.core.store.migrations import FORMAT_VERSION
from devs.core.store.store import Store

_CHECK_SECONDS = 5.0  # between checks that there is still reason to stay
_AUDIT_SECONDS = 600.0  # between full scans, for writes that no watcher hears: to a file that stays mapped, for one
_RETRY_SECONDS = 60.0  # after a scan that failed
_GATHER_SECONDS = 0.05  # notifications are left to pile up for this long, so that a build is not slowed
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGTSTP)  # suspended, it would hold up hooks

GONE = "the recorder was deleted, moved or replaced"
OUTDATED = "devs was upgraded, or another installation is in use"
STOPPED = "it was stopped"


def serve(location: Location, lock: int, *, by_hand: bool, on_ready: Callable[[], None] | None = None) -> str:
    """Be the resident, in the main thread, and return why that ended. `lock` is from `control.claim`.

    One that was started `by_hand` stays however idle it is. `on_ready` is called once hooks can reach it.
    """
    with ExitStack() as stack:
        control.announce(lock)
        displaced.put_back(location, "watch")
        store = stack.enter_context(closing(open_store(location, origin="watch")))
        if obstacle := control.obstacle(store):
            raise DevsError(
                f"there can be no resident recorder: {obstacle}", "hooks and `devs snapshot` work without it"
            )
        for name in agents.NAMES:
            agents.AGENTS[name].hooks()  # loaded now, so that no hook waits for it
        watcher = store.watcher = stack.enter_context(closing(watch(store)))
        listener = stack.enter_context(closing(Listener(control.make_socket_folder(location))))
        resident = _Resident(store, watcher, listener, lock, by_hand)
        stack.enter_context(_stopping_on_signals(resident.stop))
        gc.freeze()  # a full collection over every module would be felt by whichever hook met it
        stack.callback(gc.unfreeze)
        if on_ready:
            on_ready()
        return resident.run()


class _Resident:
    def __init__(self, store: Store, watcher: BaseWatcher, listener: Listener, lock: int, by_hand: bool) -> None:
        self._lock = lock
        self._store = store
        self._watcher = watcher
        self._listener = listener
        self._by_hand = by_hand
        self._requests = Requests(store.location)
        self._pace = debounce.Throttle()
        self._stop_reason: str | None = None
        self._needed_at = time.monotonic()
        self._check_at = self._needed_at + _CHECK_SECONDS
        self._audit_at = self._collect_at = self._locked_out_until = 0.0
        self._has_written = False

    def stop(self, reason: str = STOPPED) -> None:
        self._stop_reason = self._stop_reason or reason
        self._listener.wake()

    def run(self) -> str:
        while not self._stop_reason:
            if self._listener.has_caller():
                self._listener.answer(self._answer(self._listener.request()))
            elif self._is_orphaned():
                return GONE
            else:
                self._run_background_work()
                self._wait()
        return self._stop_reason

    def _wait(self) -> None:
        now, descriptor = time.monotonic(), self._watcher.descriptor()
        wake_at, waited = min(self._check_at, self._scan_at()), []
        if self._watcher.poll_seconds or (descriptor is not None and now < self._collect_at):
            wake_at = min(wake_at, self._collect_at)
        elif descriptor is not None:
            waited.append(descriptor)
        if not self._stop_reason:
            self._listener.wait(waited, max(0.0, wake_at - now))

    def _answer(self, fields: list[bytes] | None) -> str | None:
        """None declines, and the caller does the work itself."""
        try:
            request = self._requests.read(fields or [], self._listener.caller_pid())
        except OtherInstallationError:
            self.stop(OUTDATED)
            return None
        if reason := self._why_unusable():
            self.stop(reason)
            return None
        if request is None:
            self._check_at = 0.0  # perhaps the project was moved
            return None
        if request.delivery is None:
            found = self._watcher.dirty()
            return found and control.dirty_answer(found)
        return self._record(request.delivery, request.payload)

    def _record(self, delivery: Delivery, payload: dict[str, Any] | None) -> str | None:
        store = self._store
        # Those who queued behind a hook that waited in vain for a lock must not each wait again.
        wait = 0.005 if time.monotonic() < self._locked_out_until else MIN_LOCK_WAIT
        with self._request(origin="hook", min_lock_wait=wait):
            try:
                reply = handle(
                    store.location, delivery, payload, lambda: store, self._hook_failed, has_environment=False
                )
            except NeedsEnvironmentError:
                return None
        self._needed_at, self._has_written = time.monotonic(), True
        return reply

    def _hook_failed(self, error: Exception) -> None:
        if is_busy(error):
            self._locked_out_until = time.monotonic() + 0.5
        elif type(error) not in (DevsError, TooManyFilesError) or error.__cause__:  # all but a plain refusal
            self.stop(f"the recorder failed: {error}")  # a fresh connection may do better

    def _request(self, **changes: Unpack[ContextChanges]) -> AbstractContextManager[None]:
        """The context of one piece of work, with the settings and the env files as they are now."""
        self._store.forget_masker()
        keep_out_of_git(self._store.location.project)
        changes["settings"] = load_settings(self._store.location.recorder_dir)
        return self._store.using(**changes)

    def _run_background_work(self) -> None:
        now = time.monotonic()
        if now >= self._collect_at:
            before = self._watcher.changed
            self._watcher.collect()
            pause = _GATHER_SECONDS if self._watcher.changed != before else 0.0
            self._collect_at = now + (self._watcher.poll_seconds or pause)
        if now >= self._check_at:
            self._check_at = now + _CHECK_SECONDS
            if reason := self._why_unusable() or self._why_leave(now):
                self.stop(reason)
                return
            keep_out_of_git(self._store.location.project)
            self._checkpoint_when_idle(now)
        if now >= self._scan_at():
            self._settle(full=now >= self._audit_at)

    def _scan_at(self) -> float:
        changed = self._watcher.changed
        return min(max(self._audit_at, self._pace.earliest()), self._pace.due(*changed) if changed else float("inf"))

    def _settle(self, *, full: bool) -> None:
        began = time.monotonic()
        try:
            # No hook is waiting for this scan, so it need not be finished when the resident is told to stop.
            with self._listener.unattended(), self._request(is_cancelled=lambda: bool(self._stop_reason)):
                done = debounce.settle(self._store, self._pace, full=full)
        except Exception as error:
            done = False
            if not is_busy(error) and not self._is_orphaned():
                diagnostics.report(self._store.location.recorder_dir, "watch_failed", error=error)
                self._pace.wait(time.monotonic() + _RETRY_SECONDS)
                return
        now = time.monotonic()
        if not done:
            self._pace.wait(now + debounce.QUIET_SECONDS)
        elif full or not self._watcher.hears_everything:
            self._audit_at = now + (
                _AUDIT_SECONDS if self._watcher.hears_everything else debounce.polling_pause(now - began)
            )
        self._has_written |= done

    def _checkpoint_when_idle(self, now: float) -> None:
        store = self._store
        if spool.waiting(store.location):
            self._audit_at = now
        elif self._has_written and now - self._needed_at > 1:
            # Now, or some hook's commit would have to wait for the disk.
            self._has_written = False
            with suppress(Exception):
                store.db.wal_checkpoint()

    def _is_orphaned(self) -> bool:
        return self._store.is_replaced() or not control.holds(self._store.location, self._lock)

    def _why_unusable(self) -> str | None:
        if self._is_orphaned():
            return GONE
        return OUTDATED if self._store.value("PRAGMA user_version") != FORMAT_VERSION else None

    def _why_leave(self, now: float) -> str | None:
        store = self._store
        found = find_recorder(store.location.root)
        if found is None or protocol.place(found) != protocol.place(store.location):
            return GONE
        if not self._listener.is_reachable():
            return "its socket was removed"
        if self._requests.is_outdated():
            return OUTDATED
        if self._by_hand:
            return None
        settings = load_settings(store.location.recorder_dir)
        if not settings.watch:
            return "the setting `watch` was turned off"
        is_idle = now - self._needed_at > settings.watch_idle_minutes * 60
        return "it was idle" if is_idle and not self._is_a_command_running() else None

    def _is_a_command_running(self) -> bool:
        running = {call.session_id for call in calls.open_calls(self._store) if call.effect == "wrap"}
        with self._request():
            return bool(running.difference(sessions.dead(self._store)))


@contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    heeded = [n for n in _STOP_SIGNALS if n == signal.SIGTERM or signal.getsignal(n) != signal.SIG_IGN]  # as by nohup
    earlier = {number: signal.signal(number, lambda *_: stop()) for number in heeded}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
