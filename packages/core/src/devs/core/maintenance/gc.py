"""`gc`: retention at once, with the space given back."""

import os
from contextlib import suppress

from devs.core.maintenance import ageing, copies, retention
from devs.core.maintenance.locks import upkeep_lock
from devs.core.maintenance.models import Collection
from devs.core.protect import upkeep
from devs.core.store.store import Store


def collect(store: Store, *, dry_run: bool, output_days: int | None = None) -> Collection:
    with upkeep_lock(store.location):
        before = _size(store)
        pruned = retention.prune(store, dry_run=dry_run)
        released = upkeep.prune(store, on_request=True, dry_run=dry_run)
        aged = ageing.Aged() if output_days is None else ageing.age_output(store, output_days, dry_run=dry_run)
        if not dry_run:
            retention.give_space_back(store)
            # The survivor's backup still holds what was dropped.
            if ((pruned.versions or aged.outputs) and copies.backed_up_at(store)) or copies.is_backup_due(store):
                copies.try_to_renew_backup(store)
        return Collection(
            dry_run=dry_run,
            versions=pruned.versions,
            stored_bytes=pruned.stored_bytes,
            bytes_before=before,
            bytes_after=_size(store),
            through_event=pruned.through or None,
            vault_entries=len(released),
            vault_bytes=sum(one.size for one in released),
            vault_steps=sorted({one.step for one in released if one.step}),
            aged_outputs=aged.outputs,
            aged_bytes=aged.saved_bytes,
        )


def _size(store: Store) -> int:
    total = 0
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            total += os.path.getsize(store.location.state_path + suffix)
    return total
