"""Replaying the record into temporary copies of the derived tables, which blocks no writer."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import apsw

from devs.core.maintenance import tables
from devs.core.store import derive, log, queries
from devs.core.store.rows import Event
from devs.core.store.store import MAIN_WORKSPACE, Store

LOST = "lost"  # the kind of event that holds the place of one that could not be salvaged


@contextmanager
def sibling(store: Store) -> Iterator[Store]:
    """A second connection to the same file, whose temporary tables go with it."""
    other = Store(
        store.location,
        origin=store.origin,
        copy=store.copy,
        wait_until=store.context.wait_until,
        progress=store.progress,
    )
    with closing(other):
        other.workspace_id = store.workspace_id
        yield other


class Replay:
    """Replays into temporary tables. They shadow the real ones by name, for as long as `store` is open."""

    def __init__(self, store: Store, alter: Callable[[Event], Event] = lambda event: event) -> None:
        self.failed: list[int] = []  # events that could not be applied
        self._store = store
        self._alter = alter
        self._last = 0
        self._last_lost: int | None = None
        self._names = tables.of_kind("Derived")
        store.db.pragma("foreign_keys", False)  # a temporary table cannot refer to the record
        for one in tables.definitions():
            if one.table in self._names and one.type in ("table", "index"):
                store.db.execute(one.sql.replace("CREATE TABLE", "CREATE TEMP TABLE", 1))

    def catch_up(self) -> None:
        store = self._store
        with store.reading():
            total = log.last_event_id(store)
            for event in log.read(store, self._last):
                self._apply(self._alter(event))
                self._last = event.id
                if store.progress and event.id % 1000 == 0:
                    store.progress("Replaying the record", event.id, total)

    def differing(self) -> Iterator[str]:
        """The derived tables that are not what the record gives. Call it in the same transaction as `catch_up`."""
        for name in self._names:
            ours, theirs = f"FROM temp.{name}", f"FROM main.{name}"
            same_count = self._store.value(f"SELECT (SELECT count(*) {ours}) = (SELECT count(*) {theirs})")
            if not same_count or self._store.row(f"SELECT * {ours} EXCEPT SELECT * {theirs} LIMIT 1"):
                yield name

    def install(self) -> list[str]:
        """Put the replayed rows in place of those that differ. Call it in a write transaction, after `catch_up`."""
        names = list(self.differing())
        for name in names:
            self._store.db.execute(f"DELETE FROM main.{name}; INSERT INTO main.{name} SELECT * FROM temp.{name}")
        return names

    def _apply(self, event: Event) -> None:
        if event.kind == LOST:
            self._last_lost = event.id
        try:
            if self._last_lost:
                self._insert_placeholder(event)
            derive.apply(self._store.db, event)
        except (LookupError, TypeError, ValueError, AttributeError, apsw.ConstraintError):
            self.failed.append(event.id)

    def _insert_placeholder(self, event: Event) -> None:
        """Insert a placeholder for a lost first event, so that the events after it can still be used."""
        store, workspace = self._store, event.workspace_id
        blank = event._replace(step_id=None, facts={}, payload={}, changes=())
        if event.kind != "workspace.create" and not store.value("SELECT 1 FROM workspace_rows WHERE id = ?", workspace):
            payload = {"name": "main"} if workspace == MAIN_WORKSPACE else {}
            made = blank._replace(kind="workspace.create", facts={"uid": f"lost{workspace}"}, payload=payload)
            derive.apply(store.db, made)
        if event.session_id and not queries.session(store, event.session_id):
            derive.apply(store.db, blank._replace(kind="session.start"))
        if event.changes and not event.facts.get("first"):
            store.db.execute(
                "UPDATE workspace_rows SET first_event_id = ? WHERE id = ? AND first_event_id IS NULL",
                (self._last_lost, workspace),
            )


def rebuild(store: Store) -> list[str]:
    """Make the derived tables what the record gives, and return the names of those that were not."""
    with sibling(store) as other:
        replay = Replay(other)
        replay.catch_up()
        with other.transaction():
            replay.catch_up()
            return replay.install()
