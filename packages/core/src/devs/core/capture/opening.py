"""Opening a recorder for a workspace, and making the workspace known to it."""

import os

from devs.core.base import names
from devs.core.base.atomic import write_atomically
from devs.core.base.errors import NotFoundError
from devs.core.base.locate import LINK_FILE_PATH, Location, main_checkout
from devs.core.store import log
from devs.core.store.rows import Json
from devs.core.store.store import MAIN_WORKSPACE, Store


def open_store(location: Location, *, origin: str, wait_until: float | None = None) -> Store:
    store = Store(location, origin=origin, wait_until=wait_until)
    try:
        _identify(store)
    except BaseException:
        store.close()
        raise
    return store


def register(store: Store, name: str, root: str, facts: Json) -> tuple[int, str]:
    """Add a workspace to the record, and return its id and its random id."""
    with store.transaction():
        workspace, uid = (store.value("SELECT max(id) FROM workspace_rows") or 0) + 1, os.urandom(16).hex()
        payload = {"name": name, "path": names.escape(os.fsencode(root))}
        log.append(store, "workspace.create", payload, facts={"uid": uid, **facts}, workspace=workspace, verbatim=True)
    return workspace, uid


def write_link(root: str, uid: str, project: str) -> None:
    link = os.path.join(root, LINK_FILE_PATH)
    ignore = os.path.join(os.path.dirname(link), ".gitignore")
    if not os.path.exists(ignore):
        write_atomically(ignore, b"*\n")
    write_atomically(link, os.fsencode(f"{uid}\n{project}\n"))


def _identify(store: Store) -> None:
    location = store.location
    if not store.value("SELECT 1 FROM workspace_rows"):
        with store.transaction():
            if not store.value("SELECT 1 FROM workspace_rows"):
                register(store, "main", location.project, {})
    here = names.escape(store.root)
    if location.root != location.project:
        store.workspace_id = _linked(store, here) or _join(store, here)
    if store.value("SELECT path FROM workspace_rows WHERE id = ?", store.workspace_id) != here:
        with store.transaction():
            log.append(store, "workspace.move", {"path": here}, verbatim=True)


def _linked(store: Store, here: str) -> int | None:
    found = store.row(
        "SELECT id, path FROM workspace_rows WHERE uid = ? AND removed_at IS NULL", store.location.workspace_uid
    )
    if found is None:
        return None
    is_copy = found[1] != here and os.path.exists(os.path.join(names.unescape(found[1]), os.fsencode(LINK_FILE_PATH)))
    return None if is_copy else int(found[0])


def _join(store: Store, here: str) -> int:
    """A linked git worktree becomes a workspace the first time that devs runs in it."""
    location = store.location
    if main_checkout(location.root) != location.project:
        raise NotFoundError(
            f"{location.root} is not a workspace of the recorder in {location.project}",
            f"rm {LINK_FILE_PATH} && devs init",
        )
    with store.transaction():
        # Its link may have been cleaned away, or another hook may have got here first.
        known = store.row("SELECT id, uid FROM workspace_rows WHERE path = ? AND removed_at IS NULL", here)
        if known is None:
            taken = set(store.column("SELECT name FROM workspace_rows WHERE removed_at IS NULL")) | {"all"}
            base = names.escape(os.path.basename(store.root))
            name = next(n for n in (base, *(f"{base}-{i}" for i in range(2, len(taken) + 3))) if n not in taken)
            known = register(store, name, location.root, {"parent": MAIN_WORKSPACE})
    write_link(location.root, known[1], location.project)
    location.workspace_uid = known[1]
    return int(known[0])
