"""Setting refs, stashes, the index, config and hooks back, each only if it is still as the step left it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256

from devs.core.base import paths
from devs.core.base.errors import BusyError, DevsError
from devs.core.git import objects
from devs.core.git.dirs import is_repository, read_quietly
from devs.core.git.repository import SYMBOLIC, Repository, commit_of_head
from devs.core.protect import copying
from devs.core.protect.git import entries, lost_objects, state
from devs.core.protect.git.mirror import copy_tree, remove
from devs.core.protect.git.state import Slots
from devs.core.protect.resource import Action, Applied, Request, Written
from devs.core.protect.vault import Entry, Vault, new_id
from devs.core.store.rows import Json
from devs.core.store.side_effects import RecordedEffect, SideEffect
from devs.core.store.store import Store

Changes = dict[str, tuple[str | None, str | None]]  # by slot, its value before and after; None if it had none


def save(entry: Entry, own: str, changes: Changes, facts: Json, source: bytes) -> bool:
    """Fill an entry. `source` has the files as they were before; False if it does not."""
    for name, (old, _) in changes.items():
        if old and facts["section"] in ("files", "index"):
            file = source + b"/" + os.fsencode(name)
            if not os.path.lexists(file) or (facts["section"] == "files" and state.of_file(file) != old):
                return False
            if source == entry.root or not copying.link(file, _content(entry, name)):  # never link to a live file
                copy_tree(file, _content(entry, name))
    entries.finish(entry, facts | {"type": "slots", "own": own, "changes": changes})
    return True


def word_for(section: str, changes: Changes) -> str:
    if not any(new for _, new in changes.values()):
        return "deleted"
    if not any(old for old, _ in changes.values()):
        return "created"
    return "moved" if section == "refs" else "modified"


class View:
    """A repository as it is, or as the actions planned so far will leave it."""

    def __init__(self, repository: Repository, dropped_checkouts: set[bytes]) -> None:
        self.repository = repository
        self.dropped_checkouts = dropped_checkouts
        self.merged: dict[str, bytes] = {}  # the config files that will have been written
        self._sections: dict[str, Slots] = {}

    def __getitem__(self, section: str) -> Slots:
        if section not in self._sections:
            try:
                self._sections[section] = state.read(self.repository, section)
            except DevsError:
                if section != "index" or not self["refs"]:
                    raise
                self._sections[section] = {self.repository.own + "index": "damaged"}
        return self._sections[section]


def plan(request: Request, recorded: RecordedEffect) -> Action | None:
    effect, entry = recorded.effect, request.vault.entry(recorded.effect.entry)
    assert entry
    facts = entries.facts_of(entry)
    path = request.memo.get(f"git folder {entry.root!r}", entry.root)
    if not (path and is_repository(path)):
        request.omitted[effect.target] = "its repository is gone"
        return None
    if request.for_agent and facts["section"] == "files" and not entry.is_inside:
        request.omitted[effect.target] = f"it is outside the project; a person can run devs undo {recorded.step_id}"
        return None
    dropped = request.memo.setdefault("git checkouts dropped", set())
    view = request.memo.setdefault(f"git view {path!r}", View(Repository(path, facts["own"]), dropped))
    try:
        chosen, left = _choose(entry, facts, view, request.force)
    except DevsError as error:
        request.omitted[effect.target] = str(error)
        return None
    if left:
        retry = request.retry_hint(recorded) + " --git" * effect.on_request
        request.omitted[effect.target] = f"{left}; to set it back all the same: {retry}"
    if not chosen:
        return None
    word = word_for(facts["section"], chosen)
    written = Written(effect.target, "created" if word == "created" else "deleted" if word == "deleted" else "modified")
    return Action(effect.kind, effect.target, [written], {"entry": entry.id, "saved": new_id(), "force": request.force})


def _choose(entry: Entry, facts: Json, view: View, force: bool) -> tuple[Changes, str | None]:
    """What to set, and why the rest is left. `view` learns of it."""
    section, chosen, left = facts["section"], Changes(), None
    current = view[section]
    for name, (old, new) in facts["changes"].items():
        found = current.get(name)
        if found == old:
            continue
        is_config = _is_config(name, facts["own"]) and found and old and new
        if is_config and found != new and (merged := _merged_config(entry, name, view)) is not None:
            view.merged[name], old = merged, state.of_content(merged, int(old.split()[0], 8))
        elif reason := None if force else _why_left(facts, view, name, found, (old, new)):
            left = reason
            continue
        elif is_config:
            view.merged[name] = read_quietly(_content(entry, name))
        chosen[name] = (found, old)
    for name, (_, value) in chosen.items():
        if value is None:
            del current[name]
        else:
            current[name] = value
    return chosen, left


def _why_left(
    facts: Json, view: View, name: str, found: str | None, change: tuple[str | None, str | None]
) -> str | None:
    section, (old, new) = facts["section"], change
    if found != new:
        return f"it has {'moved' if section == 'refs' else 'changed'} since"
    if section == "refs" and name == "HEAD" and old and old.startswith(SYMBOLIC):
        return _checked_out_elsewhere(view, old)
    if section == "refs" and found and name.startswith("refs/heads/"):
        if facts.get("head") and view["refs"]["HEAD"] == SYMBOLIC + name != facts["head"]:
            return "it has been checked out since"
        return _checked_out_elsewhere(view, SYMBOLIC + name)
    goes_with_head = (section == "index" and new not in (None, "damaged")) or (
        section == "files" and state.is_under_way(name, facts["own"])
    )
    if goes_with_head and facts.get("head") and commit_of_head(view["refs"]) != facts["commit"]:
        return "HEAD has moved since"
    return None


def _checked_out_elsewhere(view: View, head: str) -> str | None:
    for folder, other in view.repository.other_checkouts().items():
        if other == head and folder not in view.dropped_checkouts:
            return f"the branch is checked out in {paths.escape(folder)}"
    return None


def _merged_config(entry: Entry, name: str, view: View) -> bytes | None:
    from devs.core.git.config_merge import merge_config

    current = view.merged.get(name) or read_quietly(view.repository.path + b"/" + os.fsencode(name))
    with suppress(DevsError, FileNotFoundError), open(_content(entry, name) + b".after", "rb") as after:
        return merge_config(after.read(), current, read_quietly(_content(entry, name)))
    return None


def apply(store: Store, action: Action) -> Applied:
    vault, data = Vault(store.location), action.data
    entry = vault.entry(data["entry"])
    assert entry
    if not is_repository(entry.root):
        return Applied(None, {action.target: "its repository is gone"})
    facts = entries.facts_of(entry)
    section, repository = facts["section"], Repository(entry.root, facts["own"])
    view = View(repository, set())
    before = dict(view[section])
    chosen, left = _choose(entry, facts, view, data["force"])
    if obstacle := _obstacle(chosen, view["refs"]) if section == "refs" else None:
        return Applied(None, {action.target: f"git cannot have it beside {paths.escape(os.fsencode(obstacle))}"})
    if chosen and section != "files" and not _complete(store, entry, repository, section, chosen):
        return Applied(None, {action.target: "git has pruned objects that it needs, and the vault does not have them"})

    saved = vault.entry(data["saved"])
    if chosen and saved is None:
        saved = vault.new_entry(entry.root, data["saved"])
        now = {"section": section, "stashes": list(before) if section == "stashes" else []}
        if not save(saved, facts["own"], chosen, now, entry.root):
            raise BusyError("it changed while it was being saved", "devs recover")
    if section == "refs":
        repository.move_refs(chosen)
    elif section == "stashes":
        wanted = _in_order(view[section], [name for name in before if name in view[section]], facts["stashes"])
        repository.set_stashes(state.as_stashes(before), state.as_stashes(wanted))
    else:
        for name, (_, value) in chosen.items():
            _write(repository, name, _content(entry, name) if value else None, view.merged.get(name))
    if saved is None:
        return Applied(None, {action.target: left} if left else {})
    save_result(saved)
    word = word_for(section, entries.facts_of(saved)["changes"])
    return Applied(SideEffect(action.kind, action.target, word, restorable=True, entry=saved.id), {})


def _complete(store: Store, entry: Entry, repository: Repository, section: str, chosen: Changes) -> bool:
    """Bring back the objects that the old values need, if git has pruned them."""
    wanted = {name: value for name, (_, value) in chosen.items() if value and not value.startswith(SYMBOLIC)}
    tips = {"refs": list(wanted.values()), "stashes": [name.rstrip("+") for name in wanted]}.get(section, [])
    index = next((_content(entry, name) for name in wanted if section == "index"), None)
    if not wanted or (section == "index" and "damaged" in wanted.values()):
        return True
    try:
        objects.complete(repository, tips, index, lost_objects.folders_of(store, entry.root, b"objects"))
    except DevsError:
        return False
    if any(old is None for old, _ in chosen.values()):
        for folder in lost_objects.folders_of(store, entry.root, b"lfs"):
            lost_objects.add_files(folder, entry.root + b"/lfs")
    return True


def _obstacle(chosen: Changes, refs: Mapping[str, str]) -> str | None:
    """A ref that is named like a folder of one to create, or the reverse."""
    created = {name for name, (old, _) in chosen.items() if old is None}
    for name in refs if created else ():
        for above in map(os.fsdecode, paths.ancestors(os.fsencode(name))):
            if above in refs and (above in created or name in created):
                return name if above in created else above
    return None


def _in_order(stashes: Slots, order: list[str], earlier: list[str]) -> Slots:
    """Each stash that comes back goes above the nearest one that was below it."""
    for name in earlier:
        if name in stashes and name not in order:
            below = [order.index(other) for other in earlier[: earlier.index(name)] if other in order]
            order.insert(below[-1] + 1 if below else 0, name)
    return {name: stashes[name] for name in order}


def _write(repository: Repository, name: str, source: bytes | None, content: bytes | None) -> None:
    """Put `source` in a file's place, with other `content` if that is given."""
    path = repository.path + b"/" + os.fsencode(name)
    lock = path + b".lock"
    if source is None:
        remove(path)
        with suppress(OSError):
            if state.is_under_way(name, repository.own):
                os.removedirs(os.path.dirname(path))  # an empty rebase-merge/ still counts as a rebase
        return
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = path + b".devs.lock"
    remove(temporary)
    copy_tree(source, temporary)
    if content is not None and not os.path.islink(temporary):
        with open(temporary, "wb") as file:
            file.write(content)
    if os.path.exists(lock):
        remove(temporary)
        raise BusyError(f"git is at work, or has left {paths.escape(lock)} behind", "devs recover")
    os.replace(temporary, path)


def save_result(entry: Entry) -> None:
    """Keep the config as the step left it too, as the base of a merge."""
    facts = entries.facts_of(entry)
    for name in facts["changes"]:
        if _is_config(name, facts["own"]):
            with open(_content(entry, name) + b".after", "wb") as file:
                file.write(read_quietly(entry.root + b"/" + os.fsencode(name)))


def _is_config(name: str, own: str) -> bool:
    return name in ("config", own + "config.worktree")


def _content(entry: Entry, name: str) -> bytes:
    return entry.file(sha256(os.fsencode(name)).hexdigest()[:16])
