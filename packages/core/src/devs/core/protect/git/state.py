"""A repository's state as slots: named values that a call can change and an undo can set again, one by one."""

import os
import stat
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

from devs.core.git.dirs import read_quietly
from devs.core.git.exclusion import without_exclude_rule
from devs.core.git.repository import Repository, Stash
from devs.core.protect import disk

Slots = dict[str, str]
SECTIONS = ("refs", "stashes", "index", "files")  # a slot's name is a ref's, a stash's id, or a path in the repository
_SETTINGS = ("config", "hooks", "info/attributes", "info/exclude")
_OWN_SETTINGS = ("config.worktree", "info/sparse-checkout")
# A merge, rebase, cherry-pick or revert that has stopped half way.
_UNDER_WAY = (
    "MERGE_HEAD",
    "MERGE_MODE",
    "MERGE_MSG",
    "MERGE_AUTOSTASH",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "REBASE_HEAD",
    "rebase-merge",
    "rebase-apply",
    "sequencer",
)


def read(repository: Repository, section: str) -> Slots:
    """Raises DevsError if git cannot say."""
    if section == "refs":
        return repository.refs()
    if section == "stashes":
        return of_stashes(repository.stashes())
    if section == "index":
        digest = repository.index_digest()
        return {repository.own + "index": digest} if digest else {}
    slots = {}
    for top in _files(repository.own):
        for inner, status in disk.walk(repository.path + b"/" + os.fsencode(top)):
            name = f"{top}/{os.fsdecode(inner)}" if inner else top
            if status and not stat.S_ISDIR(status.st_mode) and not name.endswith((".sample", ".lock")):
                slots[name] = of_file(repository.path + b"/" + os.fsencode(name))
    return {name: value for name, value in slots.items() if value}


def bears_on(section: str, own: str, changed: Iterable[str]) -> bool:
    """Whether a change to these paths of the repository can change a section."""
    if section == "files":
        tops = tuple(_files(own))
    elif section == "index":
        tops = (own + "index",)
    elif section == "stashes":
        tops = ("refs/stash", "logs/refs/stash", "reftable")
    else:
        tops = ("refs", "packed-refs", "logs/refs/stash", "reftable", own + "HEAD", own + "refs", own + "reftable")
    return any(f"{path}/".startswith(f"{top}/") or top.startswith(f"{path}/") for path in changed for top in tops)


def is_under_way(name: str, own: str) -> bool:
    return name.removeprefix(own).partition("/")[0] in _UNDER_WAY


def of_file(path: bytes) -> str:
    if os.path.islink(path):
        return "link " + os.fsdecode(os.readlink(path))
    if path.endswith(b"/info/exclude"):  # devs adds a rule of its own there, whenever that is missing
        rules = without_exclude_rule(read_quietly(path)).rstrip()
        return of_content(rules, 0o644) if rules else ""
    return of_content(read_quietly(path), os.stat(path).st_mode)


def of_content(content: bytes, mode: int) -> str:
    return f"{stat.S_IMODE(mode):o} {sha256(content).hexdigest()}"


def of_stashes(stashes: Iterable[Stash]) -> Slots:
    """Oldest first. The same commit can be stashed twice."""
    slots, seen = {}, Counter[str]()
    for commit, date, message in stashes:
        slots[commit + "+" * seen[commit]] = f"{date}\n{message}"
        seen[commit] += 1
    return slots


def as_stashes(slots: Slots) -> list[Stash]:
    return [Stash(name.rstrip("+"), *value.split("\n", 1)) for name, value in slots.items()]


def _files(own: str) -> list[str]:
    return [*_SETTINGS, *(own + name for name in (*_OWN_SETTINGS, *_UNDER_WAY))]
