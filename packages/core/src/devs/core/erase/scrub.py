"""Removing what an erasure leaves in free pages, backups, logs and indexes."""

import os
import shutil
from contextlib import suppress

import apsw

from devs.core import diagnostics
from devs.core.base import paths, survivors
from devs.core.base.atomic import locked, write_atomically
from devs.core.base.errors import DevsError
from devs.core.client import control
from devs.core.erase.targets import Target
from devs.core.maintenance import copies, retention, workspaces
from devs.core.store.connection import BUSY_SECONDS, explain
from devs.core.store.store import Store

READER_SECONDS = 5.0  # for a reader to let go of the WAL
_INDEXER_SECONDS = 30.0
_TEXT_FILES = (diagnostics.LOG_NAME, "memory.json")  # and any file whose name starts so
_SAVED_QUERIES = "queries.json"


def scrub(store: Store, target: Target) -> list[str]:
    """Returns what could not be done. Running the erasure again tries all of it again."""
    omitted = []
    for what, action in (
        ("the resident recorder", _stop_residents),
        ("the spool and the diagnostics", lambda store: _redact_files(store, target)),
        ("the saved queries", _drop_queries),
        ("the vectors", _drop_vectors),
        ("the database's free pages", _compact),
    ):
        try:
            action(store)
        except (DevsError, apsw.Error, OSError) as error:
            omitted.append(f"it may remain in {what}: {explain(error) or error}; run the same command again")
    if os.path.isdir(store.survivor_folder):
        copies.try_to_renew_backup(store)
    return omitted


def drop_spare_copies(store: Store) -> None:
    """Delete the backups before the erasure commits, so that no recovery can bring the text back."""
    folder = store.survivor_folder
    copies.spare_backup_of_another_history(store)
    for name in survivors.listed(folder):
        if survivors.BACKUP in name:
            os.unlink(os.path.join(folder, name))
    copies.remove_database(copies.staging_path(store.location))
    copies.drop_migration_backups(store.location)


def kept_files(store: Store) -> list[str]:
    """What `recover` set aside, and other survivors that may hold it. Each may be the only copy of something."""
    folders = dict.fromkeys(
        [*survivors.folders_of(store.location.project), *survivors.related_folders(store.survivor_folder)]
    )
    others = [folder for folder in folders if folder != store.survivor_folder]
    return [paths.escape_absolute(path) for path in (*copies.set_aside(store.location), *others)]


def _stop_residents(store: Store) -> None:
    for _, location in workspaces.reachable(store):
        control.stop(location)


def _redact_files(store: Store, target: Target) -> None:
    folder = store.location.recorder_dir
    paths = [os.path.join(folder, name) for name in os.listdir(folder) if name.startswith(_TEXT_FILES)]
    for _, location in workspaces.reachable(store):
        spool = os.path.join(location.devs_dir, "spool")
        paths += [os.path.join(spool, name) for name in survivors.listed(spool)]
    for path in paths:
        if os.path.isfile(path) and not os.path.islink(path):
            with suppress(FileNotFoundError):
                with open(path, "rb") as file:
                    data = file.read()
                if (left := target.out_of_bytes(data)) != data:
                    write_atomically(path, left, 0o600)


def _drop_queries(store: Store) -> None:
    """Delete every saved query, since any may hold a part of the secret or a pattern for it."""
    folder = store.location.recorder_dir
    for name in os.listdir(folder):
        if name.startswith(_SAVED_QUERIES) and not name.endswith(".lock"):
            os.unlink(os.path.join(folder, name))


def _drop_vectors(store: Store) -> None:
    """Delete the vectors, which reveal much of their text. They are rebuilt from the index."""
    folder = os.path.join(store.location.recorder_dir, "memory.lance")
    if os.path.isdir(folder) and not os.path.islink(folder):
        with locked(os.path.join(store.location.recorder_dir, "memory.lock"), _INDEXER_SECONDS):
            shutil.rmtree(folder)


def _compact(store: Store) -> None:
    store.db.set_busy_timeout(int(BUSY_SECONDS * 1000))
    store.db.execute("VACUUM")
    if not retention.empty_wal(store, wait_seconds=READER_SECONDS):
        raise DevsError("another program is in the middle of reading the recorder")
