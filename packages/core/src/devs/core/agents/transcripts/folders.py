"""Looking through the folders in which agents keep transcripts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

SUFFIXES = (".jsonl", ".json", ".jsonl.zst")
MAX_SLUG_LENGTH = 100  # agents cut a longer one, each in its own way


def files_under(folder: Path) -> list[Path]:
    """Every file that could be a transcript."""
    return [
        Path(directory, name)
        for directory, _, names in sorted(os.walk(folder))
        for name in sorted(names)
        if name.endswith(SUFFIXES) and not name.endswith(".meta.json")
    ]


def files_by_slug(projects: str, root: Path) -> Iterator[Path]:
    """The files in those folders of `projects` that are named after `root`, or after a folder inside it.

    The name only narrows the search: /a/b-c and /a/b/c share one.
    """
    slug = _slug(str(root))[:MAX_SLUG_LENGTH]
    for folder in Path(projects).glob("*"):
        if _slug(folder.name).startswith(slug):
            yield from files_under(folder)


def opening(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(512)
    except OSError:
        return b""


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")
