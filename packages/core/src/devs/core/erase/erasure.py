"""Removing something for good. One transaction changes the record; then every other place is scrubbed."""

import os
from contextlib import closing, suppress

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.capture import spool
from devs.core.capture.observe import observe
from devs.core.capture.opening import open_store
from devs.core.erase import scrub
from devs.core.erase.targets import Target
from devs.core.erase.vault import erase_from_vault
from devs.core.maintenance import workspaces
from devs.core.maintenance.locks import upkeep_lock
from devs.core.maintenance.models import Erasure
from devs.core.maintenance.replay import Replay, sibling
from devs.core.plans import plan_log
from devs.core.search import writer as search_index
from devs.core.store import contents, intents, log, redactions
from devs.core.store.derive import plans
from devs.core.store.events import upkeep as upkeep_events
from devs.core.store.rows import Event, Json
from devs.core.store.store import Store
from devs.core.work.plans import todo

_TRANSCRIPTS = "The agents' own transcripts and git's history are not touched."


class _Edits:
    """Collects what is left of each event's payload after the erasure."""

    def __init__(self, target: Target) -> None:
        self.payloads: dict[int, Json | None] = {}
        self.steps: set[int] = set()
        self.copies: list[str] = []
        self._target = target

    def alter(self, event: Event) -> Event:
        if not event.payload:
            return event
        if event.kind in ("export", "backup"):
            self.copies.append(event.payload.get("path", ""))
        left = self._target.what_is_left(event, event.payload)
        if left == event.payload:
            return event
        self.payloads[event.id] = left
        self.steps.update(filter(None, [event.step_id]))
        return event._replace(payload=left)


def erase(store: Store, target: Target, *, dry_run: bool) -> Erasure:
    edits = _Edits(target)
    with upkeep_lock(store.location):
        rewritten = _catch_up(store, target, dry_run)
        with store.reading():
            versions = target.versions(store)
            result = _describe_versions(store, versions, rewritten, dry_run)
            for event in log.read(store) if dry_run else ():
                edits.alter(event)
        if not dry_run:
            result.step = _change_record(store, target, edits, versions)
        saved = erase_from_vault(store, target, dry_run=dry_run)
        if not dry_run:
            # Even with no match: the text may be left in the index or in free pages, or from a run that was killed.
            result.omitted = scrub.scrub(store, target)
    result.events, result.steps = len(edits.payloads), sorted(edits.steps)
    result.copies = list(dict.fromkeys([*filter(None, edits.copies), *scrub.kept_files(store)]))
    result.copies += saved.unsearched
    result.vault_paths = sorted(set(saved.paths))
    result.still_on_disk = sorted({*result.still_on_disk, *saved.still_on_disk})
    result.omitted += target.omitted
    result.notes = [*target.notes, _TRANSCRIPTS]
    return result


def _catch_up(store: Store, target: Target, dry_run: bool) -> set[tuple[int, bytes]]:
    """Drain the spool and scan, so that the erasure sees spooled events and the files as they are now.

    Returns the workspace and path of each file that devs cleans itself.
    """
    rewritten = set()
    for number, location in workspaces.reachable(store):
        with closing(open_store(location, origin=store.origin)) as one:
            spool.drain(one)
            with suppress(DevsError, OSError):
                observe(one, full=True)
                if _rewrite_todo(one, target, dry_run):
                    rewritten.add((number, todo.PATH))
    return rewritten


def _rewrite_todo(store: Store, target: Target, dry_run: bool) -> bool:
    """Show the plan as the erasure will leave it. It raises DevsError if TODO.md is someone else's."""
    plan, left = plan_log.current(store), None
    if plan is None or not os.path.lexists(os.path.join(store.root, todo.PATH)):
        return False
    for event_id in store.column("SELECT event_id FROM plan_events WHERE plan_id = ? ORDER BY 1", plan.id):
        event = next(log.read(store, event_id - 1))
        left = plans.changed_by(left, event._replace(payload=target.what_is_left(event, event.payload or {})))
    if left is None or plan_log.same(left, plan):
        return False
    todo.write(store, left, dry_run=dry_run)
    return True


def _describe_versions(store: Store, versions: set[bytes], rewritten: set[tuple[int, bytes]], dry_run: bool) -> Erasure:
    recorded = store.stream("SELECT path, sha256 FROM change_log WHERE length(sha256)") if versions else iter(())
    found = {(path, digest) for path, digest in recorded if digest in versions}
    roots = {number: os.fsencode(one.root) + b"/" for number, one in workspaces.reachable(store)}
    roots[store.workspace_id] = b""
    holders = set(workspaces.current_holders(store, versions)) - rewritten
    on_disk = [roots[number] + path for number, path in holders if number in roots]
    return Erasure(
        dry_run=dry_run,
        versions=len({digest for _, digest in found}),
        paths=sorted({paths.escape(path) for path, _ in found}),
        still_on_disk=sorted(map(paths.escape, on_disk)),
    )


def _change_record(store: Store, target: Target, edits: _Edits, versions: set[bytes]) -> int | None:
    with sibling(store) as other:
        replay = Replay(other, edits.alter)
        replay.catch_up()
        with other.transaction(durable=True):
            replay.catch_up()
            _refuse_if_needed(other, versions, [event for event in replay.failed if event in edits.payloads])
            scrub.drop_spare_copies(other)
            search_index.clear(other)
            other.db.execute("DELETE FROM transcript_bookmarks")  # they name folders and branches
            if not (edits.payloads or versions):
                return None
            bodies = {
                event_id: None if left is None else redactions.salted(log.encode_payload(left))
                for event_id, left in edits.payloads.items()
            }
            digests = redactions.digests(bodies)
            author = store.author or ""
            is_itself_erased = target.out_of_bytes(os.fsencode(author)) != os.fsencode(author)
            tombstone = upkeep_events.erase(
                target.word, None if is_itself_erased else author or None, digests, versions
            )
            step = log.append(other, tombstone, step=log.NEW_STEP)
            redactions.replace(other, bodies, step)
            _drop_versions(other, versions)
            replay.install()
    return step


def _refuse_if_needed(store: Store, versions: set[bytes], unusable: list[int]) -> None:
    if unusable:
        raise DevsError(f"event {unusable[0]} would make no sense without that text", "give a longer text")
    for workspace_id in store.column("SELECT id FROM workspace_rows WHERE removed_at IS NULL"):
        intent = intents.unfinished(store, workspace_id)
        if intent and any(new and new.sha256 in versions for _, _, new in intent.writes):
            raise DevsError(f"step {intent.step_id} is unfinished, and needs a version that would go", "devs recover")


def _drop_versions(store: Store, versions: set[bytes]) -> None:
    """Delete these versions and their pieces, except for pieces that another version uses."""
    ids = {found for digest in versions if (found := store.value("SELECT id FROM contents WHERE sha256 = ?", digest))}
    of_whole = "SELECT sha256, id FROM content_pieces JOIN contents ON id = piece_id WHERE content_id = ?"
    pieces = dict(row for content_id in ids for row in store.rows(of_whole, content_id))
    for (digest,) in store.stream("SELECT sha256 FROM change_log") if pieces else ():
        pieces.pop(digest, None)
    for content_id in sorted(ids | set(pieces.values()), reverse=True):
        if not contents.is_piece(store, content_id):
            contents.drop(store, content_id)
    for workspace_id, path in workspaces.current_holders(store, versions):
        workspaces.read_again(store, workspace_id, path)
