"""Whole repositories, worktrees and `.git` files: each is swapped for the copy in an entry, all of it or none.

An entry lists places. For each it has a fingerprint of what the step left there, and under the place's number what was
there before, if anything.
"""

import json
import os
import shutil
import stat
from collections.abc import Container
from contextlib import suppress
from hashlib import sha256

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.base.locate import DEVS_DIR
from devs.core.git import objects
from devs.core.git.dirs import is_repository, read_quietly
from devs.core.git.repository import SYMBOLIC, Repository
from devs.core.git.runner import OFFLINE, Git
from devs.core.protect import disk
from devs.core.protect.git import entries, lost_objects, state
from devs.core.protect.git.mirror import copy_tree, remove
from devs.core.protect.resource import Action, Applied, Edge, Request, Written
from devs.core.protect.vault import Entry, Vault, new_id
from devs.core.store.rows import Json
from devs.core.store.side_effects import RecordedEffect, SideEffect
from devs.core.store.store import Store

_LFS_OFFLINE = ("-c", f"lfs.url=file://{os.devnull}", "-c", "lfs.skipDownloadErrors=true")
_REWRITTEN = (b"index", b"info/exclude")  # by an editor's `git status`, and by devs
_CHANGED = "another is there now, or it has changed since"


def deleted_repository(edge: Edge, path: bytes, mirror: bytes, why_incomplete: str | None) -> SideEffect:
    target = entries.shown(edge.store.root, path)
    effect = SideEffect(entries.KIND, target, "replaced" if is_repository(path) else "deleted", destructive=True)
    if why_incomplete or not is_repository(mirror):
        return effect._replace(note=why_incomplete or entries.GONE)
    entry = edge.vault.new_entry(path)
    os.rename(mirror, entry.file("0"))
    size = sum(status.st_size for _, status in disk.walk(entry.file("0")) if status and stat.S_ISREG(status.st_mode))
    return effect._replace(size=size, restorable=True, entry=_finish(edge.store, entry, [path]))


def deleted_checkout(
    edge: Edge, git_dir: bytes, checkout: bytes, pointer: str | None, *, is_worktree: bool, held: bytes | None = None
) -> SideEffect:
    """`pointer` is the text of its `.git` file if that is gone, and `held` the copy of `git_dir` if that is."""
    entry, places = edge.vault.new_entry(git_dir), []
    if held:
        copy_tree(held, entry.file("0"))
        places.append(git_dir)
    if pointer:
        with open(entry.file(str(len(places))), "wb") as file:
            file.write(os.fsencode(pointer))
        places.append(checkout + b"/.git")
    name = entries.shown(edge.store.root, checkout if is_worktree else checkout + b"/.git")
    entry_id = _finish(edge.store, entry, places, {"worktree": name} if is_worktree else {})
    target = f"worktree {name}" if is_worktree else name
    return SideEffect(entries.KIND, target, "deleted", restorable=True, destructive=True, entry=entry_id)


def created_worktree(edge: Edge, git_dir: bytes, checkout: bytes) -> SideEffect:
    name = entries.shown(edge.store.root, checkout)
    entry_id = _finish(edge.store, edge.vault.new_entry(git_dir), [git_dir, checkout], {"worktree": name})
    return SideEffect(entries.KIND, f"worktree {name}", "created", restorable=True, on_request=True, entry=entry_id)


def _finish(store: Store, entry: Entry, places: list[bytes], facts: Json | None = None) -> str:
    listed = {entries.shown(store.root, place): _fingerprint(place) for place in places}
    return entries.finish(entry, {"type": "folders", "places": listed, **(facts or {})})


def _fingerprint(path: bytes) -> str | None:
    """None if nothing is there. Git rewrites its files even when it only reads, so for those ask what they say."""
    if not os.path.lexists(path):
        return None
    found: object = None
    with suppress(DevsError):
        if not os.path.isdir(path):
            found = read_quietly(path).hex()
        elif is_repository(path):
            found = [state.read(Repository(path), section) for section in state.SECTIONS]
        elif repository := _of_worktree(path):
            found = [repository.head(), repository.index_digest()]
    if found is None:
        files = ((name, status) for name, status in disk.walk(path) if not paths.is_under(name, DEVS_DIR.encode()))
        found = sorted((name.hex(), disk.stamp_of(s.st_mode, s.st_size, s.st_mtime_ns)) for name, s in files if s)
    return sha256(json.dumps(found, sort_keys=True).encode()).hexdigest()


def _of_worktree(git_dir: bytes) -> Repository | None:
    common, name = os.path.split(git_dir)
    if os.path.basename(common) != b"worktrees" or not os.path.exists(git_dir + b"/commondir"):
        return None
    return Repository(os.path.dirname(common), f"worktrees/{os.fsdecode(name)}/")


def _to_swap(store: Store, entry: Entry, force: bool, memo: Container[object]) -> dict[bytes, bytes | None] | None:
    """By place, what belongs there. None if one is no longer as the step left it."""
    swaps: dict[bytes, bytes | None] = {}
    for number, (name, after) in enumerate(entries.facts_of(entry)["places"].items()):
        place, copy = entries.located(store.root, name), entry.file(str(number))
        held = copy if os.path.lexists(copy) else None
        is_planned = f"git folder {place!r}" in memo  # by a later step of the same undo
        found = after if is_planned else _fingerprint(place)
        if found == (_fingerprint(held) if held and os.path.isfile(held) else held) and not is_planned:
            continue
        if found not in (after, None) and not force:
            return None
        swaps[place] = held
    return swaps


def plan(request: Request, recorded: RecordedEffect) -> Action | None:
    store, effect, entry = request.store, recorded.effect, request.vault.entry(recorded.effect.entry)
    assert entry
    force = request.force or _was_made_later(request, recorded, entry.root)
    swaps = _to_swap(store, entry, force, request.memo)
    if swaps is None:
        retry = request.retry_hint(recorded) + " --git" * effect.on_request
        request.omitted[effect.target] = f"{_CHANGED}; to replace it, keeping it for a redo: {retry}"
    elif request.for_agent and not all(paths.is_under(place, store.root) for place in swaps):
        request.omitted[effect.target] = f"it is outside the project; a person can run devs undo {recorded.step_id}"
    elif swaps:
        request.memo.update((f"git folder {place!r}", held) for place, held in swaps.items())
        if (name := entries.facts_of(entry).get("worktree")) and not any(swaps.values()):
            request.memo.setdefault("git checkouts dropped", set()).add(entries.located(store.root, name))
        if _needs_checkout(store, entry, swaps) and request.disk.stamp(max(swaps, key=_is_pointer)) == disk.ABSENT:
            request.notes.append(f"The {effect.target} is checked out anew, without the changes that were not staged.")
        is_there = any(map(os.path.lexists, swaps))
        written = Written(
            effect.target, "deleted" if not any(swaps.values()) else "modified" if is_there else "created"
        )
        data = {"entry": entry.id, "saved": new_id(), "force": force}
        return Action(effect.kind, effect.target, [written], data)
    return None


def _was_made_later(request: Request, recorded: RecordedEffect, place: bytes) -> bool:
    """Whether all of a repository dates from later steps that are undone too, as after `git init`."""
    if not (request.spans_after(recorded) and is_repository(place)):
        return False
    return all(
        request.was_written_later(recorded, status.st_mtime_ns)
        for name, status in disk.walk(place)
        if status and stat.S_ISREG(status.st_mode) and name not in _REWRITTEN
    )


def _is_pointer(place: bytes) -> bool:
    return place.endswith(b"/.git")


def _needs_checkout(store: Store, entry: Entry, swaps: dict[bytes, bytes | None]) -> bytes | None:
    """The folder of a worktree that is to come back, if nothing else has brought its files back."""
    name = entries.facts_of(entry).get("worktree")
    folder = entries.located(store.root, name) if name else None
    return folder if folder and swaps.get(folder + b"/.git") and not os.path.lexists(folder) else None


def apply(store: Store, action: Action) -> Applied:
    vault, data = Vault(store.location), action.data
    entry, saved = vault.entry(data["entry"]), vault.entry(data["saved"])
    assert entry
    if saved is None:
        swaps = _to_swap(store, entry, data["force"], {})
        if not swaps:
            return Applied(None, {} if swaps == {} else {action.target: _CHANGED})
        saved = _save_places(store, entry, swaps, data["saved"])
    facts = entries.facts_of(saved)
    places = [entries.located(store.root, name) for name in facts["places"]]
    for place, (name, held) in zip(places, facts["places"].items(), strict=True) if "pending" in facts else ():
        # After an interruption, only what is still as it was saved may be replaced.
        if _fingerprint(place) in (held, None):
            number = facts["pending"][name]
            _replace(store, place, None if number is None else entry.file(number), name == facts.get("checkout"))
    if "pending" in facts:
        _complete_worktree(store, entry.root, facts.get("checkout"))
        _finish(store, saved, places, {"worktree": facts["worktree"]})
    change = action.written[0].action
    return Applied(SideEffect(action.kind, action.target, change, restorable=True, entry=saved.id), {})


def _save_places(store: Store, entry: Entry, swaps: dict[bytes, bytes | None], entry_id: str) -> Entry:
    """Save what is about to be replaced, with what is to replace it as `pending`."""
    saved = Vault(store.location).new_entry(entry.root, entry_id)
    if checkout := _needs_checkout(store, entry, swaps):
        swaps[checkout] = swaps.pop(checkout + b"/.git")
    for number, place in enumerate(swaps):
        if os.path.lexists(place):
            copy_tree(place, saved.file(str(number)))
    facts = {
        "pending": {
            entries.shown(store.root, p): held and os.fsdecode(os.path.basename(held)) for p, held in swaps.items()
        },
        "checkout": checkout and entries.shown(store.root, checkout),
        "worktree": entries.facts_of(entry).get("worktree"),
    }
    _finish(store, saved, list(swaps), facts)
    return saved


def _replace(store: Store, place: bytes, held: bytes | None, is_checkout: bool) -> None:
    """By renames, so that git never meets half a repository. With `is_checkout`, `held` is the folder's `.git`."""
    staging = os.fsencode(store.location.devs_dir) + b"/git-swap"
    remove(staging)
    os.makedirs(staging + b"/new" if is_checkout else staging)
    if held:
        copy_tree(held, staging + (b"/new/.git" if is_checkout else b"/new"))
    if os.path.lexists(place):
        shutil.move(os.fsdecode(place), os.fsdecode(staging + b"/old"))
    if held:
        os.makedirs(os.path.dirname(place), exist_ok=True)
        shutil.move(os.fsdecode(staging + b"/new"), os.fsdecode(place))
    remove(staging)


def _complete_worktree(store: Store, git_dir: bytes, checkout: str | None) -> None:
    if not (repository := _of_worktree(git_dir)):
        return
    head, index = repository.head(), git_dir + b"/index"
    with suppress(DevsError):  # then the checkout says what is missing
        sources = lost_objects.folders_of(store, repository.path, b"objects")
        objects.complete(repository, [] if head.startswith(SYMBOLIC) else [head], index, sources)
    if checkout:
        git = Git(os.fsdecode(entries.located(store.root, checkout)), environment=OFFLINE)
        git.run(*_LFS_OFFLINE, "checkout-index", "-a", "-u", "-q")
