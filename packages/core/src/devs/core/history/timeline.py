"""Reading the timeline. Nothing here writes."""

import stat
from collections.abc import Collection, Iterable, Iterator
from hashlib import sha256
from typing import Any

from devs.core.agents.own_tools import IS_OWN_CALL
from devs.core.base import paths
from devs.core.base.errors import DevsError, NotFoundError
from devs.core.base.paths import escape
from devs.core.history import lookup, order, states, turns
from devs.core.history.diffs import Describer
from devs.core.history.lookup import PathFilter, PathRef, StepRef
from devs.core.history.models import Diff, Manifest, ManifestEntry, Step, StepDetail, StepEffect
from devs.core.history.net import NetChanges, standing_by_path
from devs.core.history.side_effects import is_named
from devs.core.history.times import parse_time
from devs.core.history.undone import Undone
from devs.core.store import contents, log, queries, side_effects
from devs.core.store.queries import StepRow
from devs.core.store.rows import END, Change
from devs.core.store.store import Store

_MAX_NETTED = 2000  # change rows; a list reads no more of one step than this
_STEP_FIELDS = ("seq", "prompt_id", "agent", "author", "git_branch", "git_commit")


class Timeline:
    def __init__(self, store: Store) -> None:
        self._store = store

    def log(
        self,
        path: PathRef | None = None,
        *,
        limit: int | None = 30,
        session: str | None = None,
        agent: str | None = None,
        kind: str | None = None,
        since: StepRef | None = None,
        before: int | None = None,
        workspace: str | None = None,
        files: int = 100,
        among: Collection[int] | None = None,
        count_lines: bool = True,
        own_calls: bool = True,
    ) -> list[Step]:
        """The last `limit` steps that fit, oldest first, each with up to `files` of its file changes.

        `since` is a step, which is left out, or a time. `before` is a step number, for the next page. `among`
        keeps to the steps with these numbers. `own_calls` are those to the MCP server of devs.
        """
        store = self._store
        paths = PathFilter(store, [] if path is None else [path])
        workspace_id = None if session and not workspace else lookup.find_workspace(store, workspace)
        tests: list[order.Test] = []
        if workspace_id:
            tests.append(("+workspace_id = ?", workspace_id))
        if session:
            family = queries.with_subagents(store, lookup.find_session(store, session))
            tests.append((queries.among(family), *family))
        if agent:
            tests.append(("agent = ?", lookup.as_text(agent)))
        if kind:
            tests.append(("kind = ?", lookup.as_text(kind)))
        if since is not None:
            at = parse_time(str(since))
            tests.append(("at >= ?", at) if at else order.after(store, lookup.find_moment(store, since)))
        if not own_calls:
            tests.append((f"NOT {IS_OWN_CALL}",))
        if among is not None:
            tests.append(("id IN (SELECT value FROM json_each(?))", str(list(among))))
        if not paths.is_whole:
            named = paths.paths[0]
            touching = (
                "id IN (SELECT step_id FROM change_log WHERE workspace_id IN (SELECT id FROM workspace_rows)"
                " AND path >= ? AND path < ? AND (path = ? OR path >= ?)"
                " UNION ALL SELECT step_id FROM side_effect_rows WHERE kind IN ('ignored', 'database')"
                " AND (instr(? || '/', target || '/') = 1 OR instr(target, ? || '/') = 1))"
            )
            shown = escape(named)
            tests.append((touching, named, named + b"0", named, named + b"/", shown, shown))
        with store.reading():
            rows = order.latest(store, tests, limit, before)
            undone = Undone(store)
            return [Step(**self._fields(row, undone, files, paths, count_lines)) for row in reversed(rows)]

    def step(self, step: StepRef, *, files: int = 100) -> Step:
        """One step, as `log` gives it."""
        row = lookup.find_step(self._store, step)
        return Step(**self._fields(row, Undone(self._store), files, PathFilter(self._store)))

    def show(self, step: StepRef, *, private: bool = False, files: int | None = None) -> StepDetail:
        """A step with its text or call, and the patch of its first `files` files. Private files need `private`.

        A prompt's files and patch are the net change of the steps that answer it.
        """
        store = self._store
        with store.reading():
            row = lookup.find_step(store, step)
            is_first = bool(log.facts_of(store, row.id).get("first"))
            files = 100 if is_first and files is None else files
            start = log.payload_of(store, row.id)
            end = log.result_of(store, row.id)
            fields, describer = self._fields(row, Undone(store), files, PathFilter(store)), NetChanges(store)
            if row.kind == "prompt":
                net = describer.of_steps(
                    standing_by_path(store, turns.changing_calls(store, turns.of_prompt(store, row)))
                )
                changes = net[:files]
                fields |= {"file_count": len(net), "files": list(map(describer.file_change, changes))}
            else:
                changes = [] if is_first else self._changes(row, files, PathFilter(store))[0]
            patch = describer.patch(changes, private=private, binary=False)[0]
            return StepDetail(
                **fields,
                tool=start.get("tool"),
                command=start.get("command"),
                input=start.get("input"),
                cwd=start.get("cwd"),
                text=start.get("text") or start.get("message"),
                output=end.get("output"),
                patch=patch.decode("utf-8", "backslashreplace"),
            )

    def read(self, step: StepRef, path: PathRef, *, private: bool = True, before: bool = False) -> bytes:
        """A file's exact bytes, or a link's target, as of a step."""
        store = self._store
        row, named = lookup.find_step(store, step), lookup.find_path(store, path)
        change = states.last_change(store, row.workspace_id, named, lookup.point_of(store, row, before=before))
        shown = paths.escape(named)
        if change is None or change.new is None:
            raise NotFoundError(f"{shown} was not among the recorded files at step {row.id}", f"devs files {row.id}")
        if change.new.is_folder:
            raise DevsError(f"{shown} is a folder", f"devs files {row.id}")
        if change.new.sha256 is None:
            raise DevsError(f"{shown} was not captured at step {row.id}: {change.reason}", "devs status")
        latest = states.last_change(store, row.workspace_id, named)
        if not private and (change.private or (latest and latest.private)):
            argument = lookup.path_argument(store, named)
            raise DevsError(f"{shown} is private", f"a person can run: devs show {row.id}:{argument}")
        return contents.read(store, change.new.sha256)

    def path(self, path: PathRef) -> str:
        """A path as results give it: relative to the workspace, with bytes that are not UTF-8 escaped."""
        return paths.escape(lookup.find_path(self._store, path))

    def files(self, step: StepRef | None = None, *, workspace: str | None = None) -> Manifest:
        """Every recorded path as of a step, by default the last."""
        store = self._store
        row = lookup.find_step(store, step) if step is not None else lookup.last_step(store, workspace=workspace)
        until = lookup.point_of(store, row) if step is not None else log.last_event_id(store)
        state = states.files_at(store, row.workspace_id, until)
        occupied = {paths.parent(path) for path in state}
        digest, entries = sha256(), []
        for path, change in state.items():
            assert change.new
            content, mode, size = change.new
            digest.update(b"%o %s %s\0" % (mode, (content or b"").hex().encode(), path))
            if path not in occupied:
                entry = ManifestEntry(
                    path=paths.escape(path),
                    type="folder" if stat.S_ISDIR(mode) else "link" if stat.S_ISLNK(mode) else "file",
                    sha256=content.hex() if content else None,
                    size=size,
                    mode=mode,
                    private=change.private,
                )
                entries.append(entry)
        return Manifest(step=row.id, hash=digest.hexdigest(), files=entries)

    def diff(
        self,
        old: StepRef | None = None,
        new: StepRef | None = None,
        *,
        turn: bool = False,
        prompt: StepRef | None = None,
        session: str | None = None,
        since: StepRef | None = None,
        paths: Iterable[PathRef] = (),
        private: bool = False,
        patch: bool = True,
        binary: bool = True,
    ) -> Diff:
        """From one step to another, or to the disk. `old` is by default the last step that is not an outside edit.

        Or the net change of the agent steps of the last `turn`, a `prompt` or a `session`, or of those after `since`:
        what still stands of their work, without the person's edits or other sessions'.
        """
        from devs.core.capture.privacy import with_private_copies
        from devs.core.files.scan import scan

        store, wanted = self._store, PathFilter(self._store, paths)
        is_net = turn or any(choice is not None for choice in (prompt, session, since))
        if is_net and (old is not None or new is not None):
            raise DevsError("step numbers cannot go with --turn, --prompt, --session or --since", "devs diff --help")
        describer: Describer
        with store.reading():
            if is_net:
                steps = turns.select(store, "diff", turn=turn, prompt=prompt, session=session, since=since)
                first, last = (steps[0], max(steps)) if steps else (lookup.last_step(store), None)
                by_path = standing_by_path(store, turns.changing_calls(store, steps))
                describer = NetChanges(store)
                changes = describer.of_steps({path: own for path, own in by_path.items() if wanted.takes(path)})
            else:
                first = lookup.last_step(store, but="outside") if old is None else lookup.find_step(store, old)
                last = None if new is None else lookup.find_step(store, new)
                pending = [] if last else with_private_copies(store, scan(store, keep=False).changes)
                end = (last.workspace_id, lookup.point_of(store, last)) if last else (store.workspace_id, END)
                recorded = compare(store, (first.workspace_id, lookup.point_of(store, first)), end)
                changes = [change for change in states.net([*recorded, *pending]) if wanted.takes(change.path)]
                changes = states.without_implied_folders(changes)
                describer = Describer(store, {change.path for change in pending})
            text, omitted = describer.patch(changes, private=private, binary=binary) if patch else (b"", [])
            return Diff(
                old_step=first.id,
                new_step=last.id if last else None,
                files=[describer.file_change(change) for change in changes],
                patch=text.decode("utf-8", "backslashreplace"),
                patch_bytes=text,
                omitted=omitted,
            )

    def _fields(
        self, row: StepRow, undone: Undone, files: int | None, paths: PathFilter, count_lines: bool = True
    ) -> dict[str, Any]:
        store = self._store
        workspace, *rest = store.row(
            f"SELECT workspace, {', '.join(_STEP_FIELDS)} FROM steps WHERE id = ?",
            row.id,
        )
        changes, count = self._changes(row, files, paths)
        wholly, partly = undone.step(row)
        describer = Describer(store)
        return {
            **row._asdict(),
            **dict(zip(_STEP_FIELDS, rest, strict=True)),
            "workspace": workspace,
            "undone": wholly,
            "partly_undone": partly,
            "pruned": not row.imported and states.is_pruned(store, row.workspace_id, row.id, row.end_event_id),
            "file_count": count,
            "files": [describer.file_change(change, count_lines=count_lines and row.changed) for change in changes],
            "side_effects": [
                StepEffect(**{name: getattr(one.effect, name) for name in StepEffect.model_fields})
                for one in side_effects.of_step(store, row.id)
                if is_named(one.effect, paths)
            ],
        }

    def _changes(self, row: StepRow, most: int | None, paths: PathFilter) -> tuple[list[Change], int]:
        """Up to `most` of a step's net changes, and how many there are."""
        is_bounded = most is not None and most < _MAX_NETTED and paths.is_whole
        observed = states.changes_of_step(self._store, row, _MAX_NETTED if is_bounded else -1)
        changes = states.without_implied_folders(states.net(o.change for o in observed if paths.takes(o.change.path)))
        count = len(changes)
        if is_bounded and len(observed) == _MAX_NETTED:
            count = self._store.value(
                f"SELECT count({'*' if row.id == row.end_event_id else 'DISTINCT path'}) FROM change_log"
                " WHERE event_id BETWEEN ?1 AND ?2 AND step_id = ?1 AND coalesce(mode, old_mode) & 61440 != 16384",
                row.id,
                row.end_event_id,
            )
        return changes[:most], count


def compare(store: Store, old: tuple[int, int], new: tuple[int, int]) -> Iterator[Change]:
    """The net changes from one state to another, each given as a workspace and an event."""
    if old[0] == new[0]:
        low, high = sorted((old[1], new[1]))
        for change in states.net(o.change for o in states.changes_between(store, old[0], low, high)):
            yield change if old[1] <= new[1] else states.between(change.path, change.new, states.before(change), change)
        return
    here, there = states.files_at(store, *old), states.files_at(store, *new)
    for path in sorted(here.keys() | there.keys()):
        sides = here.get(path), there.get(path)
        was, now = (side.new if side else None for side in sides)
        if was != now:
            yield states.between(path, was, now, Change(path, "", None, None, any(s and s.private for s in sides)))
