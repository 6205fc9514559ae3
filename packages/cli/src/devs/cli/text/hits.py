"""Search hits and found lines."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from click import style

from devs.cli.text.terminal import cut, dim, safe, when, width

if TYPE_CHECKING:
    from devs.memory import CodeHit, FoundLine, HistoryHit, Hit

Span = tuple[int, int]

_LINES_PER_HIT = 4
_GUTTER = 8


def relative(path: str, root: str, cwd: str) -> str:
    """A workspace's path as an editor started in `cwd` would take it."""
    return path if cwd == root else os.path.relpath(os.path.join(root, path), os.path.realpath(cwd))


def hit_lines(hits: Iterable[Hit], root: str, cwd: str) -> Iterator[str]:
    for position, hit in enumerate(hits):
        yield from [""] if position else []
        if hit.source == "code":
            yield _code_title(hit, relative(hit.path, root, cwd))
            yield from (f"{dim(f'{hit.start_line + row:>6}')}  {line}" for row, line in _excerpt(hit))
        else:
            yield from _step_title(hit)
            yield from (" " * _GUTTER + line for _, line in _excerpt(hit))


def found_line(found: FoundLine, path: str) -> str:
    """`path:line:text`. For a line that is gone, the step comes first, as `devs show STEP:PATH` takes it."""
    step = f"{style(str(found.step), fg='yellow')}:" if found.step else ""
    place = f"{step}{style(safe(path), fg='magenta')}:{style(str(found.line), fg='green')}"
    return f"{place}:{highlighted(found.text, found.highlights)}"


def highlighted(line: str, spans: Sequence[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [_shown(line[position:start]), style(_shown(line[start:end]), fg="red", bold=True)]
        position = end
    return "".join((*pieces, _shown(line[position:])))


def _shown(text: str) -> str:
    return "\t".join(map(safe, text.split("\t")))


def _code_title(hit: CodeHit, path: str) -> str:
    place = f"{safe(path)}:{hit.start_line}-{hit.end_line}"
    about = " › ".join(filter(None, (*hit.within[-2:], ", ".join(hit.defines[:3]))))
    return style(place, fg="magenta", bold=True) + (about and "  " + dim(cut(safe(about), width() - len(place) - 2)))


def _step_title(hit: HistoryHit) -> Iterator[str]:
    facts = safe("  ".join(filter(None, (when(hit.at), hit.agent, None if hit.kind == "tool" else hit.kind))))
    status = f"  [{hit.status}]" if hit.status not in (None, "ok") else ""
    room = width() - len(f"step {hit.step}  {facts}{status}  ")
    call = f"  {cut(safe(hit.summary), room)}" if hit.kind == "tool" else ""
    yield f"{style(f'step {hit.step}', fg='yellow', bold=True)}  {dim(facts)}{call}{status and style(status, fg='red')}"
    if hit.prompt and hit.prompt_id != hit.step:
        yield f"{style('❯', fg='green'):>{_GUTTER + 8}} {dim(cut(safe(hit.prompt), min(width(), 120) - _GUTTER))}"


def _excerpt(hit: Hit) -> Iterator[tuple[int, str]]:
    """The few lines in a row that match most, each with its row in the hit."""
    rows: list[tuple[int, str, list[Span]]] = []
    offset = 0
    for row, line in enumerate(hit.text.split("\n")):
        if line.strip():
            spans = [(a - offset, b - offset) for a, b in hit.highlights if offset <= a < offset + len(line)]
            rows.append((row, line.rstrip(), spans))
        offset += len(line) + 1

    def worth(first: int) -> tuple[int, bool]:
        window = rows[first : first + _LINES_PER_HIT]
        # By their first letters, so that two forms of one word count once.
        return len({line[a:b][:4].lower() for _, line, spans in window for a, b in spans}), bool(window[0][2])

    first = max(range(len(rows)), key=worth, default=0)
    first = max(0, min(first, len(rows) - _LINES_PER_HIT))
    room = max(20, min(width(), 200) - _GUTTER - 2)
    for row, line, spans in rows[first : first + _LINES_PER_HIT]:
        start = max(0, spans[0][0] - room // 4) if spans and spans[0][1] > room else 0
        inside = [(a - start, b - start) for a, b in spans if b <= start + room]
        text = highlighted(line[start : start + room], inside).replace("\t", "    ")
        yield row, "…" * bool(start) + text + "…" * (len(line) > start + room)
