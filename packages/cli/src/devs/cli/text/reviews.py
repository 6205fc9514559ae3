"""A review on one screen. `--json` has whatever is cut here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from click import style

from devs.cli.text.changes import line_counts, marked, patch_lines
from devs.cli.text.terminal import bold, cut, dim, plural, safe, safe_lines, table, width
from devs.core import dollars

if TYPE_CHECKING:
    from devs.core import Review

_MAX_FILES = 20
_MAX_LISTED = 6
_MAX_TEXT_LINES = 5
_STATUS_COLORS = {"passed": "green", "failed": "red", "unknown": "yellow"}


def review_lines(review: Review) -> Iterator[str]:
    agents = ", ".join(sorted({safe(prompt.agent) for prompt in review.prompts if prompt.agent}))
    facts = ", ".join(filter(None, (agents, plural(review.calls, "call"))))
    yield f"{bold(f'Review of {safe(review.title)}')}  {dim(f'({facts})')}"
    yield from _section("Asked", _requests(review))
    yield from _section("Replied", _excerpt(review.reply or ""))
    commits = [
        (one.commit[:10], _line(one.subject, 50), dim("steps " + cut(", ".join(map(str, one.steps)), 40)))
        for one in review.commits
    ]
    yield from _section("Commits", _first(list(table(commits)), _MAX_FILES))
    counts = line_counts(sum(f.added or 0 for f in review.files), sum(f.removed or 0 for f in review.files))
    yield from ("", f"{bold(plural(len(review.files), 'file') + ' changed')} {counts}".rstrip())
    yield from (f"  {line}" for line in _files(review))
    yield from _section("Checks", _checks(review))
    tests = [
        f"{style(one.change, fg='red')} {safe(one.path)}{': ' + _line(one.name) if one.name else ''}"
        for one in review.test_changes
    ]
    yield from _section("Deleted or skipped tests", _first(tests))
    cost = [] if review.cost_usd is None else [f"{dollars(review.cost_usd)}, an estimate at list prices"]
    yield from _section("Cost", [*cost, *([safe(review.cost_note)] if review.cost_note else [])])
    yield from _section("Decisions", _first([f"{one.step}  {_line(one.text)}" for one in review.decisions]))
    effects = [
        f"{one.step}  {safe(one.kind)}: {safe(one.change)} {_line(one.target)}"
        + ("" if one.restorable else style("  (cannot be undone)", fg="red"))
        for one in review.effects_that_happened
    ]
    yield from _section("Side effects", _first(effects))
    yield from _section("Stopped calls", _first([f"{one.step}  {_line(one.call)}" for one in review.stopped]))
    for hunk in (hunk for file in review.files for hunk in file.hunks or ()):
        yield from ("", bold(safe(hunk.lines)), *patch_lines(hunk.patch), dim(safe(hunk.command)))
    omitted = [f"{safe(one.path)}: {safe(one.reason)}" for one in review.omitted]
    yield from _section("Notes", [*_first(omitted), *map(safe, review.notes)])
    yield from _section("Next", map(safe, review.next))


def _requests(review: Review) -> list[str]:
    if len(review.prompts) == 1:
        return _excerpt(review.prompts[0].text)
    return _first([f"{style(str(one.step), fg='yellow')}  {_line(one.text)}" for one in review.prompts])


def _files(review: Review) -> list[str]:
    # If no check passed, the verdict says so once.
    unchecked = set(review.unchecked if any(check.status == "passed" for check in review.checks) else ())
    rows = []
    for file in sorted(review.files, key=lambda file: file.path not in unchecked):
        remarks = (("unchecked", file.path in unchecked), ("private", file.private), ("uncertain", not file.certain))
        said = ", ".join(word for word, holds in remarks if holds)
        details = line_counts(file.added, file.removed), said and style(f"({said})", fg="yellow")
        rows.append((marked(file.change, file.path, file.is_folder), " ".join(filter(None, details))))
    return _first(list(table(rows)), _MAX_FILES)


def _checks(review: Review) -> Iterator[str]:
    last_runs = sorted({check.command: check for check in review.checks}.values(), key=lambda check: check.step)
    if earlier := len(review.checks) - len(last_runs[-_MAX_LISTED:]):
        yield dim(f"… {plural(earlier, 'earlier run')}")
    for check in last_runs[-_MAX_LISTED:]:
        status = style(f"{check.status:<7}", fg=_STATUS_COLORS[check.status])
        evidence = dim(f"  ({safe(check.evidence)})") if check.evidence else ""
        yield f"{check.step}  {status}  {_line(check.command, 60)}{evidence}"
    is_fine = bool(last_runs) and not review.unchecked and all(check.status == "passed" for check in last_runs)
    is_fine &= review.verdict.count(".") == 1  # any further sentence is a warning
    yield style(review.verdict, fg="green" if is_fine else "yellow", bold=True)


def _line(text: str, length: int | None = None) -> str:
    return cut(safe(" ".join(text.split())), length or min(width(), 160) - 10)


def _excerpt(text: str) -> list[str]:
    lines = [cut(line, 3 * min(width(), 160)) for line in safe_lines(text) if line.strip()]
    return _first(lines, _MAX_TEXT_LINES)


def _first(lines: list[str], most: int = _MAX_LISTED) -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], dim(f"… and {len(lines) - most:,} more")]


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = [f"  {line}" for line in lines]
    return ["", bold(title), *body] if body else []
