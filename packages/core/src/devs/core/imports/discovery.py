"""Where the agents keep the transcripts of a project."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path

from devs.core.agents import IMPORTABLE
from devs.core.base.errors import DevsError
from devs.core.imports.stream import READ_ERRORS, Transcript
from devs.core.platform.folding import real_path

RECORDS_TO_FIND_DIRECTORY = 50


def project_transcripts(root: Path) -> list[Path]:
    """The transcripts of sessions that began in `root` or below it, oldest first."""
    root = Path(real_path(str(root)))
    found = (candidate for spec in IMPORTABLE.values() for candidate in spec.reader().candidates(root))
    return oldest_first({path: 0 for path, directory in found if belongs(directory or _first_directory(path), root)})


def oldest_first(paths: Iterable[Path]) -> list[Path]:
    """By when each was last written, with a session's subagents just after it."""

    def place(path: Path) -> tuple[float, int, float]:
        parent = next((Path(f"{folder.parent}.jsonl") for folder in path.parents if folder.name == "subagents"), path)
        return _last_written(parent), len(path.parts), _last_written(path)

    return sorted(paths, key=place)


def _last_written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _first_directory(path: Path) -> str | None:
    try:
        with Transcript(str(path)) as transcript:
            return transcript.first_directory(RECORDS_TO_FIND_DIRECTORY)
    except (DevsError, *READ_ERRORS):
        return None


def belongs(directory: str | None, root: Path) -> bool:
    if not directory or "\0" in directory or not os.path.isabs(directory):
        return False
    place = Path(real_path(directory))
    if not place.is_relative_to(root):
        return False
    # A project or workspace inside this one keeps its own history.
    between = itertools.takewhile(lambda folder: folder != root, [place, *place.parents])
    return not any(os.path.isdir(folder / ".devs") for folder in between)
