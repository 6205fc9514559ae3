"""For each line of a file: the step, agent and prompt that wrote it."""

import os
import stat
from collections import defaultdict
from contextlib import suppress

from devs.core.base import paths
from devs.core.base.errors import DamagedError, DevsError, NotFoundError
from devs.core.diff.lines import is_binary, split_lines
from devs.core.history import lookup
from devs.core.history.lookup import PathRef, StepRef
from devs.core.insight.blame import Blame, move_claims
from devs.core.insight.lineage import Lineage, Node
from devs.core.insight.models import Line, Origin, Source, Why
from devs.core.insight.versions import Versions
from devs.core.store import log, queries
from devs.core.store.rows import END
from devs.core.store.store import Store

LineRef = int | tuple[int, int]
_MAX_PROMPT_LENGTH = 2000
_SOURCES: dict[str, Source] = {"outside": "user", "gap": "unknown", "tool": "agent"}


def explain_lines(store: Store, path: PathRef, line: LineRef | None, *, at: StepRef | None, private: bool) -> Why:
    named = lookup.find_path(store, path)
    shown, argument = paths.escape(named), lookup.path_argument(store, named)
    with store.reading():
        versions = Versions(store)
        lineage = Lineage(store, versions)
        node, deleted = _starting_point(store, lineage, named, at, private)
        data = versions.read(node.sha256)
        if data is None:
            raise DamagedError(f"{shown} as of step {node.step_id} is no longer kept", f"devs log {argument}")
        recorded = split_lines(data)
        # What has been made anew at a deleted path may be ignored by now, and so not ours to show.
        on_disk = _read_disk(store, named) if at is None and not deleted else None
        if is_binary(data if on_disk is None else on_disk):
            raise DevsError(
                f"{shown} is binary, so it has no lines; step {node.step_id} wrote it", f"devs log {argument}"
            )
        lines = recorded if on_disk is None else split_lines(on_disk)
        wanted = _numbers(line, len(lines), shown, argument)
        claims = [number if number in wanted else 0 for number in range(1, len(lines) + 1)]
        found = Blame(lineage, versions).trace(node, move_claims(claims, lines, recorded))
        written: dict[Node, dict[int, bytes]] = defaultdict(dict)
        for number, (writer, _) in found.items():
            written[writer][number] = lines[number - 1]
        from_git = {number for writer, own in written.items() for number in _from_git(store, lineage, writer, own)}
        writers = {writer.step_id: writer for writer in sorted(written, reverse=True)}
        with_own_lines = {writer.step_id for number, (writer, _) in found.items() if number not in from_git}
        return Why(
            path=shown,
            line_count=len(lines),
            deleted=deleted,
            lines=[
                Line(
                    number=number,
                    text=lines[number - 1].removesuffix(b"\n").removesuffix(b"\r").decode("utf-8", "backslashreplace"),
                    step=found[number][0].step_id if number in found else None,
                    exact=number not in found or found[number][1],
                    from_git=number in from_git,
                )
                for number in wanted
            ],
            origins=[_origin(store, lineage, writer, step in with_own_lines) for step, writer in writers.items()],
        )


def _starting_point(
    store: Store, lineage: Lineage, path: bytes, at: StepRef | None, private: bool
) -> tuple[Node, bool]:
    """The last version of the file, and whether it has been deleted since."""
    shown, workspace_id, until = paths.escape(path) or ".", store.workspace_id, END
    argument = lookup.path_argument(store, path or b".")
    if at is not None:
        step = lookup.find_step(store, at)
        workspace_id, until = step.workspace_id, lookup.point_of(store, step)
    last = lineage.at(workspace_id, path, until)
    if not path or (last and last.sha256 == b""):
        raise DevsError(f"{shown} is a folder", f"devs log {argument}")
    node = next((node for node in lineage.history(workspace_id, path, until) if node.is_there), None)
    if node is None:
        raise NotFoundError(f"{shown} is not among the recorded files", "devs files, or devs snapshot if it is new")
    latest = lineage.at(workspace_id, path, END)
    if not private and (node.private or (latest and latest.private)):
        raise DevsError(f"{shown} is private", f"a person can run: devs why --private {argument}")
    if node.sha256 is None:
        raise DevsError(f"{shown} is not captured: it is ignored, too large, unreadable or pending", "devs status")
    return node, node != last


def _read_disk(store: Store, path: bytes) -> bytes | None:
    """Line numbers must be those of the user's editor. None unless it is a plain file, reached through no link."""
    full = store.root + b"/" + path
    with suppress(OSError):
        status = os.lstat(full)
        is_direct = os.path.realpath(full) == os.path.realpath(store.root) + b"/" + path
        if is_direct and stat.S_ISREG(status.st_mode) and status.st_size <= store.settings.max_file_size:
            with open(full, "rb") as file:
                return file.read()
    return None


def _numbers(line: LineRef | None, count: int, shown: str, argument: str) -> range:
    if line is None:
        return range(1, count + 1)
    first, last = (line, line) if isinstance(line, int) else line
    if last < first:
        raise DevsError(f"lines {first}-{last} run backwards", f"devs why {argument}:{last}-{first}")
    if not 1 <= first <= count:
        raise NotFoundError(f"{shown} has no line {first}: its last is {count}", f"devs why {argument}")
    return range(first, min(last, count) + 1)


def _from_git(store: Store, lineage: Lineage, node: Node, lines: dict[int, bytes]) -> list[int]:
    """Tell the lines that git brought in from those that the same step edited."""
    kind = queries.kind_of(store, node.step_id) or ""
    if node.change == "revealed" or not (moves := lineage.git_moves(node, kind)):
        return []
    brought = lineage.git.lines_brought(moves, node.path)
    return [number for number, line in lines.items() if brought is None or line.rstrip(b"\r\n") in brought]


def _origin(store: Store, lineage: Lineage, node: Node, has_own_lines: bool) -> Origin:
    columns = ("at", "workspace", "agent", "author", "session_id", "summary", "prompt_id")
    kind, *values = store.row(f"SELECT kind, {', '.join(columns)} FROM steps WHERE id = ?", node.step_id)
    fields = dict(zip(columns, values, strict=True))
    source = _SOURCES.get(kind, "devs")
    if lineage.is_first(node) or node.change == "revealed":
        source = "initial"
    elif not has_own_lines:
        source = "git"
    elif source == "agent" and fields["agent"] is None:
        source = "user"
    prompt = log.payload_of(store, fields["prompt_id"]).get("text")
    return Origin(
        step=node.step_id,
        source=source,
        path=paths.escape(node.path),
        prompt=prompt and prompt[:_MAX_PROMPT_LENGTH],
        certain=node.certain,
        **fields,
    )
