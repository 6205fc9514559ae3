"""Reading and moving a repository's refs and stashes, through git, so that every ref format works."""

import os
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from devs.core.git.dirs import linked_worktrees, read_quietly
from devs.core.git.runner import OFFLINE, Git

SYMBOLIC = "ref: "
STASH = "refs/stash"
_REFLOG_MESSAGE = "devs undo"
_UNDER_WAY = ("CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")  # files, but under reftable they are refs


class Stash(NamedTuple):
    commit: str
    date: str
    message: str


class Repository:
    """A common directory, as one of its checkouts sees it. `own` leads to that one's HEAD: "" or "worktrees/NAME/"."""

    def __init__(self, path: bytes, own: str = "", timeout: float | None = None) -> None:
        self.path = path
        self.own = own
        self.git_dir = os.path.normpath(os.path.join(path, os.fsencode(own)))
        folder = os.fsdecode(self.git_dir)
        # Naming a work tree keeps git from looking for the configured one, which may have been deleted.
        environment = OFFLINE | {"GIT_DIR": folder, "GIT_WORK_TREE": folder, "GIT_NO_REPLACE_OBJECTS": "1"}
        self.git = Git(folder, environment=environment, timeout=timeout)

    def refs(self) -> dict[str, str]:
        """By name, an object's id or SYMBOLIC and another name. HEAD is among them, and the stash is not."""
        is_reftable = os.path.isdir(self.path + b"/reftable")
        options = ["--include-root-refs"] if is_reftable else []
        listed = self.git.run("for-each-ref", *options, "--format=%(refname) %(objectname) %(symref)")
        refs = {}
        for line in os.fsdecode(listed).split("\n")[:-1]:
            name, value, target = line.split(" ")
            if name in _UNDER_WAY or (name.startswith("refs/") and not name.startswith("refs/prefetch/")):
                refs[name] = SYMBOLIC + target if target else value
        if STASH in refs and self.stashes():  # after `git reflog expire` it is a ref like any other
            del refs[STASH]
        return refs | {"HEAD": self.head()}

    def head(self) -> str:
        if not os.path.isdir(self.path + b"/reftable"):
            return os.fsdecode(read_quietly(self.git_dir + b"/HEAD").strip())
        branch = self.git.ask("symbolic-ref", "--quiet", "HEAD")
        return SYMBOLIC + branch if branch else self.git.run("rev-parse", "HEAD").decode().strip()

    def other_checkouts(self) -> dict[bytes, str]:
        """By folder, the HEAD of each."""
        owns = {folder: f"worktrees/{os.fsdecode(name)}/" for name, folder in linked_worktrees(self.path).items()}
        if os.path.basename(self.path) == b".git":
            owns[os.path.dirname(self.path)] = ""
        return {folder: Repository(self.path, own).head() for folder, own in owns.items() if own != self.own}

    def stashes(self) -> list[Stash]:
        """Oldest first."""
        if not (os.path.exists(self.path + b"/logs/refs/stash") or os.path.isdir(self.path + b"/reftable")):
            return []
        options = ("--walk-reflogs", "--no-show-signature", "--ignore-missing", "--date=raw", "-z")
        listed = self.git.run("log", *options, "--format=%H%n%gd%n%gs", STASH, "--")
        rows = (os.fsdecode(line).split("\n", 2) for line in reversed(listed.split(b"\0")[:-1]))
        return [Stash(commit, when.partition("{")[2][:-1], message) for commit, when, message in rows]

    def index_digest(self) -> str | None:
        """Of what is staged, and not of the cached stats, which `git status` rewrites. None without an index."""
        if not os.path.exists(self.git_dir + b"/index"):
            return None
        return sha256(self.git.run("ls-files", "--stage", "-v", "-z")).hexdigest()

    def subjects(self, commits: Iterable[str]) -> dict[str, str]:
        feed = [f"{commit}\n".encode() for commit in commits]
        options = ("--no-walk", "--no-show-signature", "--ignore-missing", "-z", "--format=%H %s", "--stdin")
        lines = self.git.run("log", *options, feed=feed).decode(errors="replace").split("\0")[:-1] if feed else []
        return {line.partition(" ")[0]: line.partition(" ")[2] for line in lines}

    def move_refs(self, moves: Mapping[str, tuple[str | None, str | None]]) -> None:
        """Move each from one value to another, where None is absent. Git refuses if one has moved meanwhile."""
        lines = []
        for name, (old, new) in moves.items():
            expected = "" if old is None or old.startswith(SYMBOLIC) else f" {old}"
            if new is None:
                lines.append(f"delete {name}{expected}\n")
            elif new.startswith(SYMBOLIC):
                self.git.run("symbolic-ref", "-m", _REFLOG_MESSAGE, name, new.removeprefix(SYMBOLIC))
            else:
                lines.append(f"{'update' if old else 'create'} {name} {new}{expected}\n")
        if lines:
            self.git.run("update-ref", "--no-deref", "-m", _REFLOG_MESSAGE, "--stdin", feed=[*map(os.fsencode, lines)])

    def set_stashes(self, current: Sequence[Stash], wanted: Sequence[Stash]) -> None:
        """Git only adds on top. So add first and drop last, and an interruption loses none."""
        kept, doomed = 0, []
        for position, stash in enumerate(current):
            if kept < len(wanted) and wanted[kept] == stash:
                kept += 1
            else:
                doomed.append(position)
        if wanted and not current:  # `git reflog expire` can leave the ref, and git logs no move to the same commit
            self.git.run("update-ref", "-d", STASH)
        for commit, date, message in wanted[kept:]:
            arguments = ("--create-reflog", "-m", message or _REFLOG_MESSAGE, STASH, commit)
            self.git.run("update-ref", *arguments, environment={"GIT_COMMITTER_DATE": date})
        top = len(current) + len(wanted) - kept - 1
        for position in doomed:  # oldest first, since they are numbered from the newest
            self.git.run("reflog", "delete", "--updateref", "--rewrite", f"{STASH}@{{{top - position}}}")
        if current and not wanted:
            self.git.run("update-ref", "-d", STASH)


def commit_of_head(refs: Mapping[str, str]) -> str | None:
    head = refs.get("HEAD")
    return refs.get(head.removeprefix(SYMBOLIC)) if head and head.startswith(SYMBOLIC) else head
