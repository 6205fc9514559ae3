"""Remembering owners and hard links, which are no part of a version, for when a deleted path is brought back."""

import os
import stat
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from devs.core.base import paths
from devs.core.store import chain
from devs.core.store.store import Store


class Identity(NamedTuple):
    owner: tuple[int, int] | None = None  # user and group; None if they are the folder's
    is_linked: bool = False


def remember(store: Store, touched: Iterable[bytes]) -> None:
    """For the paths whose stat has changed. Call it in the scan's transaction."""
    folder_owner = cache(lambda folder: _owner(os.lstat(store.root + b"/" + folder)))
    has_rows = None
    for path in touched:
        try:
            status = os.lstat(store.root + b"/" + path)
            owner = None if _owner(status) == folder_owner(paths.parent(path)) else _owner(status)
        except OSError:
            continue
        is_linked = stat.S_ISREG(status.st_mode) and status.st_nlink > 1
        if owner or is_linked:
            row = (*_key(store, path), *(owner or (None, None)), is_linked)
            store.db.execute("INSERT OR REPLACE INTO identity_cache VALUES (?,?,?,?,?)", row)
            continue
        if has_rows is None:
            has_rows = bool(store.value("SELECT 1 FROM identity_cache LIMIT 1"))
        if has_rows:
            store.db.execute("DELETE FROM identity_cache WHERE workspace_id = ? AND path_digest = ?", _key(store, path))


def of(store: Store, path: bytes) -> Identity:
    select = "SELECT uid, gid, is_linked FROM identity_cache WHERE workspace_id = ? AND path_digest = ?"
    uid, gid, is_linked = store.row(select, *_key(store, path)) or (None, None, False)
    return Identity(None if uid is None or gid is None else (uid, gid), bool(is_linked))


def _owner(status: os.stat_result) -> tuple[int, int]:
    return status.st_uid, status.st_gid


def _key(store: Store, path: bytes) -> tuple[int, bytes]:
    """A digest, so that the name of an erased file does not stay here."""
    return store.workspace_id, chain.key_of("path", paths.escape(path))
