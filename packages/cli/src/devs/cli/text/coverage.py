"""What undo can and cannot bring back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from devs.cli.text.terminal import bold, dim, plural, safe, size, table

if TYPE_CHECKING:
    from devs.core import Coverage, Covered

_MAX_LISTED = 20
_KINDS = {"files": "recorded files", "ignored": "data", "git": "refs, stashes, objects, index and config"}


def coverage_lines(coverage: Coverage) -> Iterator[str]:
    items = [item for item in coverage.items if item.kind != "rebuildable"]
    kept = [item for item in items if item.state != "not protected"]
    yield bold("Undo can bring back")
    yield from _listed(kept)
    if lost := [item for item in items if item.state == "not protected"]:
        yield from ("", bold("Not protected"), *_listed(lost))
        yield from (f"  To change that: {safe(one)}" for one in dict.fromkeys(item.remedy for item in lost) if one)
    if rebuildable := [item for item in coverage.items if item.kind == "rebuildable"]:
        names = list(dict.fromkeys(item.path for item in sorted(rebuildable, key=lambda one: one.path.count("/"))))
        more = f", and {len(names) - 8:,} more" if names[8:] else ""
        yield from (
            "",
            bold("Left out, since a tool can make it again"),
            f"  {safe(', '.join(names[:8]))}{more}",
        )
        yield "  To record one all the same, add a line such as !/PATH to .devsignore"
    yield from ("", "Outside the project, only what a call's command names is saved. Remote systems never are.")
    yield dim(f"The vault holds {size(coverage.vault_bytes)} in {safe(coverage.vault)}")


def _listed(items: list[Covered]) -> Iterator[str]:
    largest = sorted(items, key=lambda item: (item.kind not in ("files", "git"), -(item.size or 0)))[:_MAX_LISTED]
    rows = [
        (
            safe(item.path),
            _KINDS.get(item.kind, item.kind),
            "" if item.size is None else size(item.size),
            plural(item.files, "file") if item.files and item.path.endswith(("/", ".")) else "",
            safe(item.reason or ("being copied" if item.state == "copying" else "")),
        )
        for item in largest
    ]
    yield from (f"  {line}" for line in table(rows))
    if len(items) > len(rows):
        yield dim(f"  … and {len(items) - len(rows):,} more; --json lists them")
