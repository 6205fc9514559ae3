"""Pointing a file watcher at a workspace."""

from devs.core.platform.watcher import BaseWatcher, Tree, open_watcher
from devs.core.store.store import Store


def watch(store: Store) -> BaseWatcher:
    return open_watcher(
        Tree(
            store.root,
            folders=lambda: store.column("SELECT folder FROM folder_cache WHERE workspace_id = ?", store.workspace_id),
            version=lambda: store.value("PRAGMA data_version"),
        )
    )
