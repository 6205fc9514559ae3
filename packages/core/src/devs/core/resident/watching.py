"""Pointing a file watcher at a workspace."""

from devs.core.platform.watcher import BaseWatcher, Tree, open_watcher
from devs.core.protect import data
from devs.core.store.store import Store


def watch(store: Store) -> BaseWatcher:
    return open_watcher(
        Tree(
            store.root,
            folders=lambda: _folders(store),
            version=lambda: store.value("PRAGMA data_version"),
        )
    )


def _folders(store: Store) -> list[bytes]:
    in_view = store.column("SELECT folder FROM folder_cache WHERE workspace_id = ?", store.workspace_id)
    return in_view + data.watched_folders(store)
