"""What upkeep does in each directory that shares the recorder."""

import os
from collections.abc import Collection, Iterator

from devs.core.base import paths
from devs.core.base.locate import Location, workspace_at
from devs.core.files import listing
from devs.core.store.store import MAIN_WORKSPACE, Store


def reachable(store: Store) -> Iterator[tuple[int, Location]]:
    """Each workspace that is still where it was last seen, and still uses this recorder."""
    project = store.location.project
    yield MAIN_WORKSPACE, Location(project)
    others = "SELECT id, path FROM workspace_rows WHERE removed_at IS NULL AND id != ?"
    for workspace_id, path in store.rows(others, MAIN_WORKSPACE):
        found = workspace_at(paths.unescape_absolute(path)) if os.path.isabs(path) else None
        if found and found.project == project != found.root:
            yield workspace_id, found


def current_holders(store: Store, digests: Collection[bytes]) -> list[tuple[int, bytes]]:
    """The workspace and path of each current file that has one of these contents."""
    rows = store.stream(
        "SELECT workspace_id, path, sha256 FROM current_files"
        " WHERE workspace_id IN (SELECT id FROM workspace_rows WHERE removed_at IS NULL)"
    )
    return [(workspace_id, path) for workspace_id, path, digest in rows if digest in digests]


def read_again(store: Store, workspace_id: int, path: bytes) -> None:
    """Invalidate a file's cached stat, so that the next scan stores its content again."""
    for folder, name in ((paths.parent(path), os.path.basename(path)), (b"\0named", path)):
        select = "SELECT id, names, stats FROM folder_cache WHERE workspace_id = ? AND folder = ?"
        if row := store.row(select, workspace_id, folder):
            entries = listing.Listing(*row[1:]).entries()
            stats = b"".join(listing.settled(packed, 0) if entry == name else packed for entry, packed in entries)
            store.db.execute("UPDATE folder_cache SET signature = x'', stats = ? WHERE id = ?", (stats, row[0]))
