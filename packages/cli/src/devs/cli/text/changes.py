"""File changes, patches, and what an undo did."""

from __future__ import annotations

import stat
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from click import style

from devs.cli.text.terminal import bold, dim, plural, safe, safe_lines, table

if TYPE_CHECKING:
    from devs.core import FileChange, WriteResult

_MARKS = {
    "added": ("A", "green"),
    "created": ("A", "green"),
    "modified": ("M", "yellow"),
    "deleted": ("D", "red"),
    "revealed": ("R", "blue"),
    "skipped": ("S", "magenta"),
}
_MAX_CALLS = 8
_MAX_WRITES = 40


def marked(word: str, path: str, is_folder: bool) -> str:
    letter, color = _MARKS[word]
    return f"{style(letter, fg=color)} {safe(path)}{'/' if is_folder else ''}"


def line_counts(added: int | None, removed: int | None) -> str:
    return " ".join(style(f"{s}{n}", fg=c) for s, n, c in (("+", added, "green"), ("-", removed, "red")) if n)


def change_lines(changes: Sequence[FileChange], total: int | None = None) -> Iterator[str]:
    rows = []
    for change in changes:
        remarks = []
        if change.old_mode and change.mode and change.old_mode != change.mode:
            same_type = stat.S_IFMT(change.old_mode) == stat.S_IFMT(change.mode)
            remarks.append(
                f"mode {stat.S_IMODE(change.old_mode):o} → {stat.S_IMODE(change.mode):o}"
                if same_type
                else "type changed"
            )
        if change.change in ("revealed", "skipped"):
            remarks.append(
                "came into view" if change.change == "revealed" else f"not captured: {change.reason}".replace("_", " ")
            )
        remarks += [word for word, holds in (("private", change.private), ("uncertain", not change.certain)) if holds]
        details = (line_counts(change.lines_added, change.lines_removed), remarks and dim(f"({', '.join(remarks)})"))
        rows.append((marked(change.change, change.path, change.is_folder), " ".join(part for part in details if part)))
    yield from table(rows)
    if total and total > len(changes):
        yield dim(f"… and {total - len(changes):,} more")


def total_line(changes: Sequence[FileChange]) -> str:
    counts = line_counts(sum(c.lines_added or 0 for c in changes), sum(c.lines_removed or 0 for c in changes))
    return f"{plural(len(changes), 'file')} changed {counts}".rstrip()


def patch_lines(patch: str) -> Iterator[str]:
    in_header = False
    for line in safe_lines(patch) if patch else ():
        in_header = line.startswith("diff --git ") or (in_header and not line.startswith("@@"))
        if in_header:
            yield bold(line) if line.startswith("diff") else dim(line)
        else:
            color = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1])
            yield style(line, fg=color) if color else line


def _reversed_calls(result: WriteResult) -> Iterator[str]:
    calls, prompt = result.calls[-_MAX_CALLS:], None
    if len(result.steps) > len(calls) > 0:
        yield dim(f"  … {plural(len(result.steps) - len(calls), 'earlier step')}, then:")
    for call in calls:
        if call.prompt and call.prompt_step != prompt:
            yield f"  {style('❯', fg='green')} {safe(call.prompt)}"
        prompt = call.prompt_step
        yield dim(f"  {call.step}  {safe(call.summary)}")


def write_lines(result: WriteResult) -> Iterator[str]:
    files = plural(len(result.files), "file")
    if result.dry_run:
        yield (
            f"Would {safe(result.summary)}, changing {files}:"
            if result.files
            else f"Would {safe(result.summary)}: no file changes."
        )
    elif result.step is None and result.omitted:
        yield f"Could not {safe(result.summary)}:"
    elif result.step is None:
        yield f"Nothing to do: no file has to change to {safe(result.summary)}."
    else:
        yield f"{bold(f'Step {result.step}')}: {safe(result.summary)}, {files} changed"
    yield from _reversed_calls(result)
    listed = result.files if result.dry_run else result.files[:_MAX_WRITES]
    combined = "edits of both sides" if result.kind == "merge" else "later edits kept"
    for file in listed:
        remarks = [word for word, holds in ((combined, file.merged), ("uncertain", not file.certain)) if holds]
        yield f"  {marked(file.action, file.path, file.is_folder)}" + (
            dim(f"  ({', '.join(remarks)})") if remarks else ""
        )
    if len(result.files) > len(listed):
        yield dim(f"  … and {len(result.files) - len(listed):,} more")
    for omission in result.omitted:
        yield f"  {style('!', fg='red')} {safe(omission.path)}: {safe(omission.reason)}"
    yield from map(safe, result.notes)
    if result.step and result.files and result.kind in ("undo", "restore"):
        yield dim("`devs redo` reverses this.")
    if result.briefing:
        yield from ("", *safe_lines(result.briefing))
