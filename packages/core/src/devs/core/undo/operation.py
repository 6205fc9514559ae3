"""The one path by which devs changes a user's files: scan, plan, record the intent, write, record the end."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from devs.core.base.errors import ConflictError, DamagedError
from devs.core.base.paths import ancestors, escape, unescape
from devs.core.capture import spool
from devs.core.capture.head import note_head
from devs.core.capture.observe import observe, observing
from devs.core.files import reader
from devs.core.files.writeback import Write, write_all
from devs.core.history import states
from devs.core.history.models import FileWrite, Omission, WriteResult
from devs.core.store import chain, contents, intents, log
from devs.core.store.events import files as file_events
from devs.core.store.events import writes as write_events
from devs.core.store.intents import Intent
from devs.core.store.rows import Json
from devs.core.store.store import Store
from devs.core.undo import file_identity, side_effects
from devs.core.undo.write_plan import WritePlan


def perform(
    store: Store, kind: write_events.WriteKind, request: object, make_plan: Callable[[], WritePlan], *, dry_run: bool
) -> WriteResult:
    """Plan with `make_plan`, and carry it out as a step of this `kind`.

    `request` stands for the arguments. If the same request was interrupted just before, it is finished instead.
    """
    signature = chain.key_of(kind, repr(request)).hex()
    with scanned(store):
        earlier = intents.unfinished(store)
        if earlier and earlier.notes.get("request") == signature and not _overtaken(store, earlier):
            return _result(earlier, dry_run=True) if dry_run else _finish(store, earlier)

        plan = make_plan()
        file_identity.leave_open_files(plan, kind)
        file_identity.name_split_links(plan)
        emptied = side_effects.emptied_folders(plan)
        plan.check_folders()
        if plan.conflicts:
            path, what = min(plan.conflicts.items())
            raise ConflictError(f"cannot {plan.summary}: {escape(path)} {what}", "move it away, then try again")
        _check_contents(store, plan)
        intent = Intent(0, list(plan.writes.values()), _notes(plan, kind, signature) | {"emptied": emptied})
        if dry_run or not (plan.writes or plan.actions or plan.always_record):
            return _result(intent, dry_run=dry_run)

        _store_contents(store, plan)
        with store.transaction(durable=True):
            contents.confirm(store, (s.sha256 for write in plan.writes.values() for s in write[1:] if s))
            if earlier:
                _end(store, earlier, "interrupted", _still_to_write(store, earlier))
            start = write_events.start(kind, plan.summary, store.author, plan.facts)
            step = log.append(store, start, step=log.NEW_STEP, session=store.acting_session)
            intents.record(store, step, intent.writes, intent.notes)
        return _carry_out(store, intent._replace(step_id=step))


@contextmanager
def scanned(store: Store) -> Iterator[None]:
    """Hold the workspace's lock, with the record brought up to the disk. A plan is made only so."""
    with store.lock():
        spool.drain(store)
        observe(store, full=True)
        yield


def nothing_done(kind: write_events.WriteKind, summary: str, *, dry_run: bool) -> WriteResult:
    return _result(Intent(0, [], {"kind": kind, "summary": summary}), dry_run=dry_run)


def finish_interrupted(store: Store, *, dry_run: bool = False) -> WriteResult | None:
    """Finish the write that was killed or could not reach every file, if there is one."""
    with store.lock():
        if intents.unfinished_step(store) is None:
            return None
        observe(store, full=True)
        intent = intents.unfinished(store)
        assert intent
        return _result(intent, dry_run=True) if dry_run else _finish(store, intent)


def _finish(store: Store, intent: Intent) -> WriteResult:
    """A process may have opened a file since the plan was made."""
    waiting = _still_to_write(store, intent)
    return _carry_out(store, intent, file_identity.in_use(store, (Write(*w) for w in intent.writes if w[0] in waiting)))


def _carry_out(store: Store, intent: Intent, in_use: dict[bytes, str] | None = None) -> WriteResult:
    outcome = write_all(store, store.root, [Write(*write) for write in intent.writes if write[0] not in (in_use or ())])
    outcome.failed.update(in_use or {})
    effects = side_effects.apply_all(store, intent)
    if intent.notes.get("actions"):
        with store.transaction():
            note_head(store, intent.step_id)
    left = {*outcome.changed, *outcome.failed, *effects.failed, *map(unescape, effects.left)}
    has_failed = bool(outcome.failed or effects.failed)
    touched = {path for path, _, _ in intent.writes} - set(outcome.changed)
    made = {folder for path in (*outcome.written, *effects.touched) for folder in ancestors(path)}
    with observing(store, written=outcome.written, full=True) as observation:
        changes = observation.take(touched | effects.touched | made)
        # Restoring an ignore file changes what is in view, and that is this step's doing too.
        changes += observation.take({change.path for change in observation.changes if not change.alters_disk})
        if changes:
            log.append(store, file_events.changed(), step=intent.step_id, session=store.acting_session, changes=changes)
        if not has_failed:
            _end(store, intent, "ok", left)

    result = _result(intent, dry_run=False, left=left)
    reasons = dict.fromkeys(outcome.changed, "it changed while the files were being written") | outcome.failed
    reasons |= {unescape(path): reason for path, reason in effects.left.items()}
    result.omitted += [Omission(path=escape(path), reason=reason) for path, reason in sorted(reasons.items())]
    if has_failed:
        result.notes.append("Once the cause is mended, run the same command or `devs recover` to finish.")
    return result


def _end(store: Store, intent: Intent, status: Literal["ok", "interrupted"], left: Collection[bytes]) -> None:
    """Record the end, and what has been taken back."""
    unwritten = {escape(path) for path in left}
    whole, parts = [], {}
    for step, paths in intent.notes.get("reverses", {}).items():
        if int(step) not in intent.notes["in_part"] and unwritten.isdisjoint(paths):
            whole.append(int(step))
        elif done := [path for path in paths if path not in unwritten]:
            parts[step] = done
    lines = {
        step: done
        for step, paths in intent.notes.get("reverses_lines", {}).items()
        if (done := [path for path in paths if path not in unwritten])
    }
    if status == "ok":
        from devs.core.undo import rewind

        rewind.finish_write(store, intent.step_id, whole)
    log.append(store, write_events.end(status, whole, parts, lines), step=intent.step_id)


def _overtaken(store: Store, intent: Intent) -> bool:
    """Whether work has gone on since. Mending a folder's permissions is not work."""
    return any(
        step_id != intent.step_id and change.alters_disk and not states.is_folder_change(change)
        for _, step_id, change in states.changes_between(store, store.workspace_id, intent.step_id)
    )


def _still_to_write(store: Store, intent: Intent) -> set[bytes]:
    plan = WritePlan(store)
    files = {path for path, _, new in intent.writes if plan.current(path) != new}
    return files | side_effects.still_to_apply(store, intent)


def _check_contents(store: Store, plan: WritePlan) -> None:
    for path, _, new in plan.writes.values():
        if new and new.sha256 and new.sha256 not in plan.new_contents:
            try:
                contents.check(store, new.sha256)
            except DamagedError as error:
                raise DamagedError(f"cannot {plan.summary}: {escape(path)}: {error}", error.hint) from error


def _store_contents(store: Store, plan: WritePlan) -> None:
    """Store what a merge made, and make sure that what is about to be replaced can be read back."""
    writer, mender = contents.Writer(store), contents.Writer(store, mend=True)
    for path, old, new in plan.writes.values():
        if new and new.sha256 in plan.new_contents:
            writer.put(plan.new_contents[new.sha256], old.sha256 if old else None)
        if old and old.sha256:
            try:
                contents.check(store, old.sha256)
            except DamagedError:
                reader.read_one(store.root, reader.Wanted(path, old.mode, old.size, None), mender, old.size)
                mender.flush()
                contents.check(store, old.sha256)
    writer.flush()


def _notes(plan: WritePlan, kind: str, signature: str) -> Json:
    def listed(paths: Iterable[bytes]) -> list[str]:
        return sorted(map(escape, paths))

    in_part = {step for step, paths in plan.reverses.items() if paths & plan.postponed}
    return {
        "kind": kind,
        "summary": plan.store.masker.text(plan.summary),
        "request": signature,
        "reverses": {str(step): listed(paths - plan.postponed) for step, paths in sorted(plan.reverses.items())},
        "in_part": sorted(plan.in_part | in_part | side_effects.unreversed(plan)),
        "reverses_lines": {str(step): listed(paths) for step, paths in sorted(plan.reverses_lines.items())},
        "lines": plan.lines,
        "merged": listed(plan.merged),
        "uncertain": listed(plan.uncertain),
        "omitted": {escape(path): reason for path, reason in sorted(plan.omitted.items())},
        "notes": plan.notes,
        "actions": side_effects.in_order(plan.actions),
        "effects_left": listed(plan.effects_left),
    }


def _result(intent: Intent, *, dry_run: bool, left: Collection[bytes] = ()) -> WriteResult:
    notes = intent.notes
    merged, uncertain = set(notes.get("merged", ())), set(notes.get("uncertain", ()))
    implied = {folder for path, _, _ in intent.writes for folder in ancestors(path)}
    files = []
    for path, old, new in sorted(intent.writes, key=lambda write: write[0]):
        is_folder = all(side is None or side.is_folder for side in (old, new))
        action: Literal["created", "modified", "deleted"] = (
            "modified" if old and new else "created" if new else "deleted"
        )
        if path not in left and not (is_folder and path in implied and action != "modified"):
            shown = escape(path)
            files.append(
                FileWrite(
                    path=shown,
                    action=action,
                    is_folder=is_folder,
                    merged=shown in merged,
                    certain=shown not in uncertain,
                )
            )
    written = {one.path: one for action in side_effects.actions_of(intent) for one in action.written}
    files += [FileWrite(**one._asdict()) for path, one in sorted(written.items()) if unescape(path) not in left]
    return WriteResult(
        kind=notes.get("kind", "restore"),
        summary=notes.get("summary", ""),
        step=None if dry_run else intent.step_id or None,
        dry_run=dry_run,
        steps=[int(step) for step in notes.get("reverses", ())],
        files=files,
        omitted=[Omission(path=path, reason=reason) for path, reason in notes.get("omitted", {}).items()],
        notes=list(notes.get("notes", ())),
    )
