"""What a call did to ignored data, as side effects. `saved_paths` reverses them."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

from devs.core.base import paths
from devs.core.files import listing
from devs.core.files.rebuildable import is_log
from devs.core.protect import copying, disk, saved_paths
from devs.core.protect.disk import Disk
from devs.core.protect.inventory import Inventory, Row
from devs.core.protect.resource import Edge
from devs.core.protect.survey import Difference
from devs.core.protect.vault import Entry
from devs.core.store.side_effects import SideEffect

KIND = "ignored"
_MAX_EFFECTS = 20  # past this, one side effect tells of them all


def is_unchanged(inventory: Inventory, old: Row, new: Row) -> bool:
    """Whether a file has the same bytes under another stat, as after `touch`, `chmod` or `ln`."""
    was, now = listing.unpack(old.stat), listing.unpack(new.stat)
    if stat.S_IFMT(was.mode) != stat.S_IFMT(now.mode) or was.size != now.size:
        return False
    if stat.S_ISLNK(was.mode):
        return old.copy == new.copy
    if old.copy is None:
        return (was.mtime_ns, was.inode) == (now.mtime_ns, now.inode)
    return _starts_with_copy(inventory, old)


def effects(
    edge: Edge, inventory: Inventory, differences: Iterable[Difference], *, has_other_losses: bool
) -> list[SideEffect]:
    """Save what these changes destroyed. What was only created or appended to is no side effect."""
    now, found = Disk(), list[SideEffect]()
    recorded = {change.path for change in edge.scan.changes if change.old and change.old.sha256 is not None}
    by_top: dict[bytes, list[Row]] = defaultdict(list)
    for top, old, _ in differences:
        status = now.status(inventory.place(old))
        if old.path in recorded or (status and _is_still_there(old, status)):
            continue
        if status and _is_log(old):
            continue
        if old.problem and stat.S_ISDIR(old.mode):  # what it held was never listed
            change = "modified" if status else "deleted"
            found.insert(0, SideEffect(KIND, paths.escape(old.path), change, destructive=True, note=old.problem))
            continue
        if status and _may_be_appended(old, status):
            if old.copy is None:
                note = f"it has no copy to compare with: {old.problem}"
                found.append(SideEffect(KIND, paths.escape(old.path), "extended", note=note))
                continue
            if _starts_with_copy(inventory, old):
                continue
        by_top[top].append(old)
    groups = list(by_top.values())
    # Logs and empty folders come back with other things, but are no loss by themselves.
    has_other_losses |= bool(edge.recorded) or any(change.new is None for change in edge.scan.changes)
    if not has_other_losses and all(stat.S_ISDIR(row.mode) or _is_log(row) for rows in groups for row in rows):
        groups = []
    if len(groups) > _MAX_EFFECTS:
        groups = [[row for rows in groups for row in rows]]
    return [_effect(edge, inventory, rows, now) for rows in groups] + found[:_MAX_EFFECTS]


def _is_log(row: Row) -> bool:
    return is_log(os.path.basename(row.path))


def _is_still_there(old: Row, status: os.stat_result) -> bool:
    """As when only the ignore rules changed."""
    return stat.S_ISDIR(status.st_mode) if stat.S_ISDIR(old.mode) else listing.pack(status) == old.stat


def _may_be_appended(old: Row, status: os.stat_result) -> bool:
    is_same_file = old.copy is not None or status.st_ino == listing.unpack(old.stat).inode
    grew = status.st_size > old.size or (status.st_size == old.size and old.copy is not None)
    return stat.S_ISREG(old.mode) and stat.S_ISREG(status.st_mode) and grew and is_same_file


def _starts_with_copy(inventory: Inventory, row: Row) -> bool:
    with suppress(OSError):
        return disk.starts_with(inventory.place(row), inventory.file(row.copy or ""))
    return False


def _effect(edge: Edge, inventory: Inventory, rows: list[Row], now: Disk) -> SideEffect:
    top = os.path.commonpath([row.path for row in rows])
    entry = edge.vault.new_entry(os.path.join(inventory.root, top).rstrip(b"/"))
    problems: Counter[str] = Counter()
    for row in rows:
        item = row.as_item(row.path[len(top) :].lstrip(b"/"))._replace(after=now.stamp(inventory.place(row)))
        if row.has_file and not take_copy(inventory, row, entry):
            item = item._replace(content=None)
        if row.problem or not item.is_held:
            problems[row.problem or saved_paths.GONE] += 1
        entry.items.append(item)
    entry.write()
    why = problems.most_common(1)[0][0] if problems else ""
    return saved_paths.describe(entry, KIND, why)


def take_copy(inventory: Inventory, row: Row, entry: Entry) -> bool:
    """Give an entry a row's copy, under the same name. The inventory keeps its own until it commits."""
    assert row.copy
    try:
        if not copying.link(inventory.file(row.copy), entry.file(row.copy)):
            os.rename(inventory.file(row.copy), entry.file(row.copy))
    except FileNotFoundError:
        return False
    return True
