"""The commits of a range, and the files that each changed."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from devs.core.git.runner import OFFLINE, SUBMODULE, Git

_MAX_SEARCHED_FOR_RENAMES = 200


class CommittedFile(NamedTuple):
    path: bytes  # from the folder in which git was asked
    old: tuple[bytes, int] | None  # the content and mode
    new: tuple[bytes, int] | None


class Commit(NamedTuple):
    git: Git
    id: str
    time: int  # when it was committed, in seconds since 1970
    subject: str

    def files(self) -> Iterator[CommittedFile]:
        fields = self.git.run("diff-tree", "-r", "-z", "--root", "--relative", "--no-commit-id", self.id).split(b"\0")
        changed = []
        for header, path in zip(fields[:-1:2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = header.removeprefix(b":").split()
            sides = [(name, int(mode, 8)) for name, mode in ((old_id, old_mode), (new_id, new_mode))]
            if all(mode != SUBMODULE for _, mode in sides):
                changed.append((path, sides))
        asked = [name + b"\n" for _, sides in changed for name, mode in sides if mode]
        blobs = io.BytesIO(self.git.run("cat-file", "--batch", feed=asked))
        for path, sides in changed:
            yield CommittedFile(path, *((_next_blob(blobs), mode) if mode else None for _, mode in sides))

    def earlier_names(self) -> dict[bytes, bytes]:
        """By present name, those of the files that the commits shortly before this one renamed."""
        commits = self.git.run("rev-list", f"--max-count={_MAX_SEARCHED_FOR_RENAMES}", self.id)
        renames = ("-r", "-z", "-M", "--diff-filter=R", "--name-status", "--relative", "--no-commit-id")
        fields = self.git.run("diff-tree", "--stdin", *renames, feed=[commits]).split(b"\0")
        return dict(zip(fields[2::3], fields[1::3], strict=True))


def list_commits(root: str, revisions: str) -> list[Commit] | None:
    """Oldest first, without merges. One revision stands for that commit alone. None if git does not know them."""
    if not revisions or revisions.startswith("-") or "\0" in revisions:
        return None
    git = Git(root, environment=OFFLINE)
    # Of `main...HEAD`, people mean what `git diff` shows: the right side.
    walk = ("--right-only",) if "..." in revisions else () if ".." in revisions else ("--no-walk",)
    listed = git.ask("rev-list", "--no-merges", "--topo-order", "--reverse", "--format=%ct %s", *walk, revisions, "--")
    if listed is None:
        return None
    lines = listed.split("\n") if listed else []
    found = [
        (header.split()[1], *line.partition(" ")[::2]) for header, line in zip(lines[::2], lines[1::2], strict=True)
    ]
    return [Commit(git, commit, int(time), subject) for commit, time, subject in found]


def _next_blob(stream: io.BytesIO) -> bytes:
    """Empty for one that a partial clone lacks."""
    size = stream.readline().split()[-1]
    return stream.read(int(size) + 1)[:-1] if size.isdigit() else b""
