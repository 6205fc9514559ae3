"""Where the agents keep the transcripts of a project."""

import hashlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from devs.core.agents.transcripts.stream import READ_ERRORS, Transcript
from devs.core.base.errors import DevsError

SUFFIXES = (".jsonl", ".json", ".jsonl.zst")
MAX_CLAUDE_SLUG_LENGTH = 200
RECORDS_TO_FIND_DIRECTORY = 50


def files_under(folder: Path) -> list[Path]:
    """Every file that could be a transcript."""
    return [
        Path(directory, name)
        for directory, _, names in sorted(os.walk(folder))
        for name in sorted(names)
        if name.endswith(SUFFIXES) and not name.endswith(".meta.json")
    ]


def project_transcripts(root: Path) -> list[Path]:
    """The transcripts of sessions that began in `root` or below it, oldest first."""
    root = root.resolve()
    return oldest_first(itertools.chain(_of_claude(root), _of_codex(root), _of_gemini(root)))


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


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(default))


def _of_claude(root: Path) -> Iterator[Path]:
    # The folder's name only narrows the search: /a/b-c and /a/b/c share one.
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(root))[: MAX_CLAUDE_SLUG_LENGTH // 2].rstrip("-")
    for folder in (_home("CLAUDE_CONFIG_DIR", "~/.claude") / "projects").glob("*"):
        if re.sub("-+", "-", folder.name).startswith(slug):
            yield from (path for path in files_under(folder) if _belongs(_first_directory(path), root))


def _of_codex(root: Path) -> Iterator[Path]:
    for name in ("sessions", "archived_sessions"):
        folder = _home("CODEX_HOME", "~/.codex") / name
        yield from (path for path in files_under(folder) if _belongs(_first_directory(path), root))


def _of_gemini(root: Path) -> Iterator[Path]:
    project_hash = hashlib.sha256(os.fsencode(root)).hexdigest()
    for folder in (_home("GEMINI_CLI_HOME", "~") / ".gemini" / "tmp").glob("*"):
        if _belongs(os.fsdecode(_opening(folder / ".project_root")).strip(), root):
            yield from files_under(folder / "chats")
        else:
            yield from (path for path in files_under(folder / "chats") if project_hash.encode() in _opening(path))


def _opening(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(512)
    except OSError:
        return b""


def _first_directory(path: Path) -> str | None:
    try:
        with Transcript(str(path)) as transcript:
            return transcript.first_directory(RECORDS_TO_FIND_DIRECTORY)
    except (DevsError, *READ_ERRORS):
        return None


def _belongs(directory: str | None, root: Path) -> bool:
    if not directory or "\0" in directory or not os.path.isabs(directory):
        return False
    place = Path(os.path.realpath(directory))
    if not place.is_relative_to(root):
        return False
    # A project or workspace inside this one keeps its own history.
    between = itertools.takewhile(lambda folder: folder != root, [place, *place.parents])
    return not any(os.path.isdir(folder / ".devs") for folder in between)
