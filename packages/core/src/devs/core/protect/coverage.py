"""What undo can and cannot bring back in a workspace."""

import os
import shlex
import shutil
import stat
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Literal

import apsw

from devs.core.base import paths
from devs.core.base.models import Result
from devs.core.base.sizes import format_size
from devs.core.files import listing, sqlite_files
from devs.core.files.ignore import is_workspace
from devs.core.files.scan import Scan, scan
from devs.core.platform.clones import clone_file
from devs.core.privacy.never_recorded import NAMES
from devs.core.protect import upkeep
from devs.core.protect.inventory import DISK_FULL, PENDING, SLOW, TOO_LARGE, TOO_MANY, Inventory, Row, inventory_of
from devs.core.protect.survey import Survey
from devs.core.protect.vault import Vault, new_id
from devs.core.store.store import Store

_TURN_ON = "devs config set protect true"
_OFF = "the setting protect is off"
_REMEDIES = {
    DISK_FULL: "free some space; devs gc may help",
    TOO_MANY: "back it up yourself; a command that names it is still saved first, or stopped",
}


class Covered(Result):
    kind: Literal["files", "ignored", "database", "git", "excluded", "rebuildable"]
    path: str  # `.` for the recorded files
    state: Literal["protected", "copying", "not protected"]
    files: int | None = None
    size: int | None = None
    reason: str | None = None  # why it is not protected
    remedy: str | None = None


class Coverage(Result):
    summary: str  # in one line
    items: list[Covered]
    vault: str
    vault_bytes: int  # clones and links count in full, although they take no space


def read_coverage(store: Store) -> Coverage:
    """As the disk is now. Nothing is recorded or copied."""
    found, vault = scan(store, keep=False), Vault(store.location)
    with closing(Inventory(b"", store.root, in_memory=True)) as fresh:
        Survey(store, fresh, found).run(None)
        rows, repositories = fresh.rows("true"), fresh.data_folders("has_git")
    problem = None if store.settings.protect else _OFF
    try:
        known = {} if problem else {row.path: row for row in inventory_of(store).rows("true")}
    except (OSError, apsw.Error) as error:
        known, problem = {}, f"the vault cannot be written: {getattr(error, 'strerror', None) or error}"
    for number, row in enumerate(rows):
        if problem:
            rows[number] = row._replace(problem=problem)
        elif (old := known.get(row.path)) and (old.stat, old.journals) == (row.stat, row.journals):
            rows[number] = old
    items = [
        _recorded(store),
        *_data(store, rows),
        *_repositories(store, repositories, problem),
        *_left_out(store, found, {row.path for row in rows}),
    ]
    return Coverage(
        summary=_summary(items), items=items, vault=paths.escape(vault.path), vault_bytes=upkeep.size_of(vault.path)
    )


def summary_after_scan(store: Store) -> str:
    """The same line as in `read_coverage`, from what the last scan found."""
    with suppress(OSError, apsw.Error):
        if store.settings.protect:
            rows = inventory_of(store).rows("true")
            return _summary([_recorded(store), *_data(store, rows), *_repositories(store, [], None)])
    return read_coverage(store).summary


def _recorded(store: Store) -> Covered:
    select = "SELECT count(*), total(size) FROM current_files WHERE workspace_id = ? AND length(sha256)"
    files, size = store.row(select, store.workspace_id)
    return Covered(kind="files", path=".", state="protected", files=files, size=int(size))


def _data(store: Store, rows: list[Row]) -> Iterator[Covered]:
    folders = {row.path for row in rows if stat.S_ISDIR(row.mode)}
    files = sorted((row for row in rows if row.path not in folders or row.problem == TOO_MANY), key=lambda r: r.size)
    needed = sum(row.space if row.copy else row.size for row in files if row.problem != TOO_MANY)
    # Those that wait for a copy get the room that is left, smallest first.
    room = float("inf") if _can_clone(store) else store.settings.protect_size
    groups: dict[tuple[bytes, bool, str | None], list[Row]] = defaultdict(list)
    for row in files:
        problem = row.problem
        room -= row.space
        if problem in (PENDING, SLOW, TOO_LARGE):
            room -= row.size
            problem = PENDING if room >= 0 else TOO_LARGE
        is_database = row.journals is not None
        top = next((one for one in reversed(paths.ancestors(row.path)) if one in folders), row.path)
        groups[row.path if is_database else top, is_database, problem].append(row)
    remedies = _REMEDIES | {
        _OFF: _TURN_ON,
        TOO_LARGE: f"devs config set protect_size {int(needed * 1.1) // (1 << 20) + 1}MB",
    }
    for (path, is_database, problem), members in sorted(groups.items(), key=lambda group: group[0][0]):
        reason = None if problem == PENDING else problem
        yield Covered(
            kind="database" if is_database else "ignored",
            path=paths.escape(path) + "/" * (path in folders),
            state="not protected" if reason else "copying" if problem else "protected",
            files=None if problem == TOO_MANY else len(members),
            size=sum(row.size for row in members),
            reason=reason,
            remedy=remedies.get(reason or ""),
        )


def _can_clone(store: Store) -> bool:
    probe = Vault(store.location).path + b"/" + new_id().encode()
    with suppress(OSError):
        if clone_file(os.path.join(store.location.devs_dir, "clock"), probe):
            os.unlink(probe)
            return True
    return False


def _repositories(store: Store, in_data: list[bytes], problem: str | None) -> Iterator[Covered]:
    select = "SELECT folder FROM folder_cache WHERE workspace_id = ? AND substr(names, -4) = CAST('.git' AS BLOB)"
    reason = problem or (None if shutil.which("git") else "git is not installed")
    for folder in sorted({b"", *store.column(select, store.workspace_id), *in_data}):
        path = paths.join(folder, b".git")
        if not folder.startswith(b"\0") and os.path.lexists(store.root + b"/" + path):
            yield Covered(
                kind="git",
                path=paths.escape(path),
                state="not protected" if reason else "protected",
                reason=reason,
                remedy=_TURN_ON if reason == _OFF else None,
            )


def _left_out(store: Store, found: Scan, data: set[bytes]) -> Iterator[Covered]:
    listed, _ = found.cache.unsaved()
    for folder in sorted({*found.cache.all(), *listed}):
        entries = listed[folder].entries() if folder in listed else found.cache.entries(folder) or {}
        for name, seen in sorted(entries.items()):
            path, (mode, size) = paths.join(folder, name), listing.mode_and_size(seen.stat)
            place, is_dir = store.root + b"/" + path, stat.S_ISDIR(mode)
            if seen.in_view or path in data or name in NAMES or folder.startswith(b"\0") or not os.path.lexists(place):
                continue
            if not listing.is_recordable(mode) or (is_workspace(place) if is_dir else sqlite_files.is_sidecar(place)):
                continue
            item = Covered(kind="rebuildable", path=paths.escape(path) + "/" * is_dir, state="not protected")
            if found.rules.is_excluded(path, is_dir):
                item.kind, item.size = "excluded", upkeep.size_of(place) if is_dir else size
                item.reason, item.remedy = "it is excluded", "take it out of .devsignore"
            else:
                line = shlex.quote(f"!/{item.path}")
                item.reason, item.remedy = "a tool can make it again", f"echo {line} >> .devsignore"
            yield item


def _summary(items: list[Covered]) -> str:
    kept = [item for item in items if item.state != "not protected"]
    data, databases = (sum(one.size or 0 for one in kept if one.kind == kind) for kind in ("ignored", "database"))
    count = sum(one.kind == "database" for one in kept)
    parts = ["your files"]
    parts += [f"{format_size(data)} of ignored data"] * any(one.kind == "ignored" for one in kept)
    parts += [f"{count} database{'s' * (count > 1)} ({format_size(databases)})"] * bool(count)
    parts += ["git"] * any(one.kind == "git" for one in kept)
    lost = [one for one in items if one.state == "not protected" and one.kind in ("ignored", "database", "git")]
    if not lost:
        return f"Protected: {', '.join(parts)}. Not dependencies, builds or logs: see `devs status --coverage`."
    worst = max(lost, key=lambda one: one.size or 0)
    what = worst.path + (f" ({format_size(worst.size)})" if worst.size else "")
    more = f" and {len(lost) - 1} more" if lost[1:] else ""
    remedy = worst.remedy if (worst.remedy or "").startswith("devs ") else "devs status --coverage"
    return f"Protected: {', '.join(parts)}. Not protected: {what}{more}, as {worst.reason}. To change that: `{remedy}`"
