"""Scanning, and deciding which step each change belongs to."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from devs.core.capture import backlog, calls, privacy, sessions, unreported
from devs.core.capture.attribution import Attribution, Owner, at_work
from devs.core.capture.calls import OpenCall
from devs.core.capture.head import note_head
from devs.core.capture.traced import Traces
from devs.core.files import identities
from devs.core.files.scan import Scan, Written, scan
from devs.core.platform.watcher import Dirty
from devs.core.protect import resource
from devs.core.store import contents, intents, log, queries
from devs.core.store.events import files as file_events
from devs.core.store.rows import Change, Version
from devs.core.store.store import Store

READ_SECONDS = 1.5  # that a scan may take while an agent waits; the files still unread are left to `backlog`


class CallEdge(NamedTuple):
    """The start or end of a call, for the scan that it sets off."""

    is_opening: bool = False  # of a call that can change anything
    command: str = ""  # of that call
    closing: int | None = None  # the step of the call that ends
    has_run: bool = True
    is_unopened: bool = False  # a call that can change anything ends, and its start was never reported
    make_step: Callable[[], int] | None = None  # makes an owner for side effects, if no call is running


class Observation:
    """What one scan found. Whatever is not taken from it is attributed when the `observing` block ends."""

    def __init__(
        self, store: Store, found: Scan, open_calls: list[OpenCall], background: list[OpenCall], traces: Traces
    ) -> None:
        self.store = store
        self._traces = traces
        self.changes = found.changes
        self.first = found.first
        self.lost = found.lost
        self.calls = open_calls
        self.background = background
        self._attributed = False

    def take(self, paths: Collection[bytes]) -> list[Change]:
        """Remove the changes of these paths, for the caller to record."""
        taken = [change for change in self.changes if change.path in paths]
        self.changes = [change for change in self.changes if change.path not in paths]
        return taken

    def attribute(
        self,
        *,
        session: str | None = None,
        closing: int | None = None,
        doubted: Collection[int] | None = None,
    ) -> list[Change]:
        """Record every change under its owner, but return those that certainly belong to the call `closing`.

        `session` is the one whose hook this is. Changes that go to a `doubted` call are uncertain: by default that is
        any open call, since a scan that no hook asked for cannot know whether the call is still running.
        """
        if self._attributed:
            return []
        self._attributed = True
        store, changes = self.store, self.changes
        departed = sessions.dead(store, sparing=session)
        gone = {member for one in departed for member in queries.with_subagents(store, one)}
        orphans = [call for call in self.calls if call.session_id in gone]
        if doubted is None:
            doubted = [call.step_id for call in self.calls]
        shells = at_work([*self.background, *self.calls], closing)
        note_head(store, shells[0].step_id if len(shells) == 1 else None)

        kept: list[Change] = []
        if self.first:
            log.append(store, file_events.first_snapshot(store.author), step=log.NEW_STEP, changes=changes)
        else:
            changes = self._without_unfinished_write(changes)
            if store.value("SELECT in_gap FROM workspace_rows WHERE id = ?", store.workspace_id):
                changes = [change._replace(certain=False) for change in changes]
                log.append(store, file_events.gap(), step=log.NEW_STEP if changes else None, changes=changes)
            else:
                kept = self._share_out(changes, closing, {*doubted, *(call.step_id for call in orphans)})

        for call in orphans:
            calls.interrupt(store, call)
        for one in departed:
            sessions.end(store, one, unreported.status_of_departed(store, one))
        return kept

    def _without_unfinished_write(self, changes: list[Change]) -> list[Change]:
        """What an interrupted undo or restore had already written is still its doing."""
        intent = intents.unfinished(self.store) if changes else None
        if intent is None:
            return changes
        targets = {path: new for path, _, new in intent.writes}
        own = {c.path: c for c in changes if c.path in targets and _is_on_its_way(c, targets)}
        if own:
            log.append(self.store, file_events.changed(), step=intent.step_id, changes=list(own.values()))
        return [change for change in changes if change.path not in own]

    def _share_out(self, changes: list[Change], closing: int | None, doubted: set[int]) -> list[Change]:
        attribution = Attribution(self.store, [*self.background, *self.calls], closing)
        shares: dict[Owner, list[Change]] = defaultdict(list)
        for change in changes:
            traced = self._traces.owner(change)
            owner = traced or attribution.owner(change)
            is_doubted = owner.call and owner.call.step_id in doubted and not traced
            if owner.call and (not owner.is_certain or owner.may_be_manual or is_doubted):
                change = change._replace(certain=False)
            shares[owner._replace(is_certain=True)].append(change)

        kept = []
        for (call, rivals, _, may_be_manual), share in shares.items():
            if call is None:
                log.append(self.store, file_events.outside(self.store.author), step=log.NEW_STEP, changes=share)
            elif call.step_id == closing and not (rivals or may_be_manual):
                kept = share
            else:
                changed = file_events.changed(rivals, may_be_manual=may_be_manual)
                log.append(self.store, changed, step=call.step_id, session=call.session_id, changes=share)
        return kept


def _is_on_its_way(change: Change, targets: Mapping[bytes, Version | None]) -> bool:
    """Whether a path holds its target, or a stage before it: nothing, or a folder that awaits its mode."""
    target, new, old = targets[change.path], change.new, change.old
    if new is None:
        return target is None or bool(old and old.is_folder != target.is_folder)
    return new == target or (new.is_folder and (target is None or target.is_folder))


@contextmanager
def observing(
    store: Store,
    *,
    named: Collection[bytes] = (),
    written: Mapping[bytes, Written] | None = None,
    full: bool = False,
    call: CallEdge | None = None,
) -> Iterator[Observation]:
    """Scan under the workspace lock, then run the block in the transaction that records what was found.

    `full` looks at every file even if a watcher could say where to look. `call` says whose edge this is.
    """
    is_hurried = store.origin in ("hook", "watch") and written is None
    with store.lock():
        if full and not is_hurried and backlog.exists(store):
            backlog.finish(store)
        read_until = time.monotonic() + READ_SECONDS if is_hurried else None
        open_calls, background = calls.open_calls(store), calls.background_calls(store)
        edited = [path for call in open_calls if call.effect == "edit" for path in call.paths]
        running = [*background, *open_calls]
        traces = Traces(store, running, call.closing if call else None, is_edge=call is not None)
        dirty = _where_to_look(store, [*named, *edited], running, call or CallEdge())
        found = scan(
            store, dirty=None if full else dirty, named={*named, *edited}, written=written, read_until=read_until
        )
        found = found._replace(changes=privacy.with_private_copies(store, found.changes))
        if any(change.private for change in found.changes):
            store.forget_masker()
        edge = _observe_resources(store, found, None if full else dirty, running, call, written is not None)
        if edge:
            traces.collect(edge)
        if edge and found.lost:
            found = found._replace(lost=[path for path in edge.lost if not edge.covers(path)])
        with store.transaction():
            contents.confirm(store, (change.new.sha256 for change in found.changes if change.new))
            found.cache.save()
            identities.remember(store, found.touched)
            observation = Observation(store, found, open_calls, background, traces)
            yield observation
            observation.attribute()
        if store.watcher:
            store.watcher.recorded()
        if is_hurried and backlog.exists(store):
            known = {one.step_id for one in open_calls}
            if starting := [one for one in calls.open_calls(store) if one.step_id not in known]:
                backlog.rescue(store, starting)
            backlog.start_in_background(store.location)
    if edge:
        resource.finish(edge)


def _where_to_look(store: Store, edited: list[bytes], open_calls: list[OpenCall], call: CallEdge) -> Dirty | None:
    if store.watcher is None:
        return None
    # A change that is missed at either end of a shell call would later go to the wrong owner.
    if call.is_opening or call.is_unopened or at_work(open_calls, call.closing):
        return store.watcher.dirty()
    return store.watcher.likely_dirty(edited)


def _observe_resources(
    store: Store, found: Scan, dirty: Dirty | None, open_calls: list[OpenCall], call: CallEdge | None, is_own: bool
) -> resource.Edge | None:
    """`is_own` means that devs itself has just written, so that no call is to blame."""
    if not store.settings.protect:
        store.close_resources()
        return None
    call = call or CallEdge()
    shells = [one.step_id for one in at_work(open_calls, call.closing) if call.has_run or one.step_id != call.closing]
    is_missed = call.is_unopened or store.value("SELECT in_gap FROM workspace_rows WHERE id = ?", store.workspace_id)
    edge = resource.Edge(
        store,
        step=None if is_own or not shells else call.closing if call.closing in shells else shells[-1],
        running=[one.step_id for one in open_calls if not one.is_background],
        closing=call.closing,
        is_opening=call.is_opening,
        is_gap=bool(is_missed) and not (is_own or found.first),
        dirty=dirty,
        scan=found,
        commands=[one.command for one in open_calls if one.step_id in shells] + [call.command] * call.is_opening,
        make_step=call.make_step,
    )
    resource.observe_all(edge)
    return edge


def observe(store: Store, *, full: bool = False) -> None:
    """Bring the record up to date with the disk."""
    with observing(store, full=full):
        pass
