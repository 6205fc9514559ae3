"""At a scan: turning what traced runs saved into side effects, and saying which paths they touched."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from devs.core.base import paths
from devs.core.platform import processes
from devs.core.protect import disk, saved_paths
from devs.core.protect.resource import UNWATCHED, Edge
from devs.core.protect.vault import Item, Vault, remove_tree
from devs.core.store import log, queries
from devs.core.store.events import files as file_events
from devs.core.store.side_effects import SideEffect
from devs.core.store.store import Store
from devs.core.trace import journal

_ANSWER_SECONDS = 3
_MAX_TARGETS = 20  # past this, a step's side effects are named by the folders above them


class TracedRun:
    """One run, as a scan finds it. Make it before the scan, so that no touch is dropped ahead of its change."""

    def __init__(self, store: Store, trace: journal.Trace, about: journal.About, *, is_edge: bool) -> None:
        self.step = about.step
        self._store, self._trace, self._runner = store, trace, (about.pid, about.started)
        answered = trace.ask(b"cut" if is_edge else b"ping", _ANSWER_SECONDS)
        self._is_over = answered is False
        self._was_cut_short = self._is_over and not trace.has_ended
        stretches = trace.stretches()
        self._closed = stretches if self._is_over else stretches[:-1] if answered else []
        self._touched: set[bytes] | None = None

    def touched(self, path: bytes) -> bool | None:
        """Whether a traced process may have changed a path in the workspace. None if that is not known."""
        if self._touched is None:
            self._touched = {path for one in self._trace.stretches() for path in journal.touched(one)}
        if journal.is_among(path, self._touched):
            return True
        return None if self._was_cut_short or journal.ANYTHING in self._touched else False

    def runs(self, step: int) -> bool:
        """Whether a call is the run itself, or one of an agent that works under it."""
        pid = self._agent(step)[0]
        return step == self.step or bool(pid and processes.descends_from(pid, self._runner))

    def may_own(self, step: int) -> bool:
        """False for the call of an agent that is known to have nothing to do with this run."""
        pid, started = self._agent(step)
        is_known = pid and started and processes.is_alive(pid, started) and processes.is_alive(*self._runner)
        return not is_known or self.runs(step) or processes.descends_from(self._runner[0], (pid or 0, started or 0))

    def _agent(self, step: int) -> tuple[int | None, int | None]:
        session = queries.top_session(self._store, queries.session_of(self._store, step))
        return (session.pid, session.process_started) if session else (None, None)

    def collect(self, edge: Edge, calls: list[int]) -> None:
        """`calls` are those that were at work, the likeliest last."""
        owner = next((step for step in reversed(calls) if self.may_own(step)), self.step)
        for stretch in self._closed:
            if effects := list(_effects(edge, stretch)):
                edge.record(effects, owner)
            with suppress(FileNotFoundError):
                os.unlink(stretch + b"/lines")
        if self._was_cut_short:
            note = "its supervisor was stopped, and the command went on untraced"
            edge.record([SideEffect("outside", "*", UNWATCHED, note=note)], self.step)
        edge.afterwards.append(self._clear)

    def _clear(self) -> None:
        if self._was_cut_short:
            with self._store.transaction():
                log.append(self._store, file_events.trace_gap(self.step), step=log.NEW_STEP)
        for folder in [self._trace.folder] if self._is_over else self._closed:
            remove_tree(folder)


def traced_runs(store: Store, ids: list[str], *, is_edge: bool) -> list[TracedRun]:
    vault, found = Vault(store.location), []
    for trace in (
        journal.Trace(os.path.join(vault.path, os.fsencode(journal.TRACES), os.fsencode(one))) for one in ids
    ):
        if (about := trace.about()) and about.workspace == store.location.root:
            with suppress(OSError):
                found.append(TracedRun(store, trace, about, is_edge=is_edge))
    return found


def _effects(edge: Edge, stretch: bytes) -> Iterator[SideEffect]:
    items, stopped, why = {}, [], ""
    for kind, path, *fields in journal.lines(stretch):
        if kind == "item":
            item = Item._make((paths.unescape(path), *fields))
            items[b"/" + item.path] = item
        else:
            stopped += [path] * (kind == "stopped")
            why = fields[0]
    if stopped:
        others = len(set(stopped)) - 1
        note = f"{why}{f', as for {others:,} more paths' if others else ''}"
        yield SideEffect("irreversible", stopped[0], "stopped", note=note)
    for path in _told_already(edge) if items else ():
        items.pop(path, None)
    _add_what_is_in_the_way(items)
    root = edge.store.root
    inside = {path: item for path, item in items.items() if paths.is_under(path, root)}
    for kind, part in (("ignored", inside), ("outside", {path: items[path] for path in items.keys() - inside.keys()})):
        for top, members in _groups(part, root.count(b"/") + 1 if part is inside else 1).items():
            if effect := _as_entry(edge.vault, stretch, top, members, kind):
                yield effect if effect.restorable else effect._replace(note=why or effect.note)


def _told_already(edge: Edge) -> Iterator[bytes]:
    """What look-ahead saved before the call, it saved first."""
    for effect in edge.recorded:
        if effect.restorable and effect.kind == "outside" and (entry := edge.vault.entry(effect.entry)):
            yield from map(entry.place, entry.items)


def _add_what_is_in_the_way(items: dict[bytes, Item]) -> None:
    """Where a folder now stands in the place of a file, or of nothing, undo must clear it."""
    for path in [path for path, item in items.items() if not stat.S_ISDIR(item.mode)]:
        with suppress(OSError):
            for inner, _ in disk.walk(path):
                if inner:
                    items.setdefault(path + b"/" + inner, Item(path[1:] + b"/" + inner))


def _groups(items: dict[bytes, Item], min_depth: int) -> dict[bytes, list[Item]]:
    """Each saved tree by itself, or if those are too many, together under the folders above them."""
    groups: dict[bytes, list[Item]] = defaultdict(list)
    tops: dict[bytes, bytes] = {}
    for path in sorted(items):
        tops[path] = tops.get(os.path.dirname(path), path)
        groups[tops[path]].append(items[path])
    while len(groups) > _MAX_TARGETS and (depth := max(top.count(b"/") for top in groups)) > min_depth:
        for top in [top for top in groups if top.count(b"/") == depth]:
            groups[os.path.dirname(top)] += groups.pop(top)
    for top in sorted(groups, reverse=True):  # a tree must be put back as one
        if above := next((b"/" + one for one in paths.ancestors(top[1:]) if b"/" + one in groups), None):
            groups[above] += groups.pop(top)
    return groups


def _as_entry(vault: Vault, stretch: bytes, top: bytes, members: list[Item], kind: str) -> SideEffect | None:
    entry = vault.new_entry(top)
    for item in members:
        if item.content and stat.S_ISREG(item.mode):
            with suppress(FileNotFoundError):  # an interrupted scan has taken it, and undo will say that it is gone
                os.rename(stretch + b"/" + os.fsencode(item.content), entry.file(item.content))
        entry.items.append(item._replace(path=item.path[len(top) :]))
    return saved_paths.compare(entry, kind)
