"""Finding which objects a repository lacks, and packing them from other object folders."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from devs.core.base.errors import DevsError
from devs.core.git.repository import Repository


def missing_from(repository: Repository, folder: bytes) -> list[bytes]:
    """The objects in an object folder that the repository does not have."""
    options = ("--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
    listed = repository.git.run("cat-file", *options, environment={"GIT_OBJECT_DIRECTORY": os.fsdecode(folder)})
    return _missing(repository, listed)


def pack(repository: Repository, objects: Iterable[bytes], sources: Sequence[bytes], target: bytes) -> None:
    """Write these objects as one pack into the object folder `target`."""
    os.makedirs(target + b"/pack", exist_ok=True)
    # Git writes its temporary files into the object folder in force, which must not be the user's while recording.
    environment = _alternates(sources) | {"GIT_OBJECT_DIRECTORY": os.fsdecode(target)}
    feed = [name + b"\n" for name in objects]
    repository.git.run("pack-objects", "-q", os.fsdecode(target + b"/pack/pack"), feed=feed, environment=environment)


def complete(repository: Repository, tips: Iterable[str], index: bytes | None, sources: Sequence[bytes]) -> None:
    """Give the repository all that `tips` and an index file need. Raises DevsError if `sources` lack some too."""
    command = ["-c", "core.commitGraph=false", "rev-list", "--objects", "--no-object-names", "--single-worktree"]
    command += ["--missing=allow-promisor", *(["--indexed-objects"] if index else []), "--stdin", "--not", "--all"]
    feed = [f"{tip}\n".encode() for tip in tips]
    environment = {"GIT_INDEX_FILE": os.fsdecode(index)} if index else {}
    with suppress(DevsError):
        repository.git.run(*command, feed=feed, environment=environment)
        return
    needed = repository.git.run(*command, feed=feed, environment=environment | _alternates(sources))
    pack(repository, _missing(repository, needed), sources, repository.path + b"/objects")


def _missing(repository: Repository, listed: bytes) -> list[bytes]:
    answers = repository.git.run("cat-file", "--buffer", "--batch-check=%(objectname)", feed=[listed]).splitlines()
    return [line.split()[0] for line in answers if line.endswith(b" missing")]


def _alternates(folders: Sequence[bytes]) -> dict[str, str]:
    quoted = (json.dumps(os.fsdecode(folder), ensure_ascii=False) for folder in folders)  # one may hold a colon
    return {"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(quoted)}
