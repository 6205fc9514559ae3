from __future__ import annotations

import itertools
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import click

from devs.cli.context import Context, command, group
from devs.cli.text.hits import found_line, highlighted, relative
from devs.cli.text.terminal import dim, safe

if TYPE_CHECKING:
    from devs.memory import FindKind, FoundLine

find = group(
    "find",
    "Look up files, exact text, TODOs or changed files.\n\nOn a terminal the results open in fzf, if it is installed.",
    "devs find text connect_timeout",
    "devs find files usrctl",
    "devs find todo",
)


def _shared_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--plain", is_flag=True, help="Print the results, even on a terminal with fzf."),
        click.option("--resume", is_flag=True, help="Start from the last query that found something."),
        click.argument("query", default=""),
    ):
        function = option(function)
    return function


@command("devs find files usrctl", parent=find)
@_shared_options
def files(context: Context, query: str, resume: bool, plain: bool) -> None:
    """Files whose path has the letters of QUERY, in order."""
    _Lookup(context, "files").run(query, resume, plain)


@command("devs find text connect_timeout", 'devs find text --regex "def \\w+_v2" --all-versions', parent=find)
@_shared_options
@click.option("--regex", is_flag=True, help="QUERY is a regular expression, as in Python.")
@click.option("--all-versions", is_flag=True, help="Also lines that were changed or deleted, as STEP:path:line:text.")
@click.option("--fzf-rows", is_flag=True, hidden=True)
def text(
    context: Context, query: str, resume: bool, plain: bool, regex: bool, all_versions: bool, fzf_rows: bool
) -> None:
    """Lines that hold QUERY. Case matters only if it has a capital."""
    lookup = _Lookup(context, "text", is_regex=regex, all_versions=all_versions)
    if fzf_rows:
        sys.stdout.writelines(lookup.rows(query))
    else:
        lookup.run(query, resume, plain)


@command("devs find todo", "devs find todo retry", parent=find)
@_shared_options
def todo(context: Context, query: str, resume: bool, plain: bool) -> None:
    """Lines marked TODO, FIXME, HACK, FIX or XXX."""
    _Lookup(context, "todo").run(query, resume, plain)


@command("devs find changed", parent=find)
@_shared_options
def changed(context: Context, query: str, resume: bool, plain: bool) -> None:
    """What git status lists; without git, the files changed since the last snapshot."""
    _Lookup(context, "changed").run(query, resume, plain)


@command("devs find preview src/app.py 10 0", parent=find, reports=False, hidden=True)
@click.argument("path", type=bytes.fromhex)
@click.argument("line", type=int)
@click.argument("step", type=int)
def preview(context: Context, path: bytes, line: int, step: int) -> None:
    """What fzf shows beside a result."""
    from devs.memory import Memory

    content = Memory(context.cwd, origin="cli").read_text(path.decode(errors="replace"), step or None)
    first = max(1, line - int(os.environ.get("FZF_PREVIEW_LINES", "20")) // 3)
    lines = ["(binary, private or deleted)"] if content is None else content.removesuffix("\n").split("\n")
    for number, shown in enumerate(lines[first - 1 : first + 500], first):
        marked = highlighted(shown[:1000], [(0, 1000)] if number == line > 1 else [])
        click.echo(f"{dim(f'{number:>5}')}  {marked}", color=not os.environ.get("NO_COLOR"))


class _Lookup:
    def __init__(self, context: Context, kind: FindKind, *, is_regex: bool = False, all_versions: bool = False) -> None:
        from devs.memory import Memory

        self._context = context
        self._kind = kind
        self._is_regex = is_regex
        self._all_versions = all_versions
        self._memory = Memory(context.cwd, origin="cli", progress=context.progress)
        self._root = self._memory.root

    def run(self, query: str, resume: bool, plain: bool) -> None:
        from devs.memory import SavedQuery

        context, name = self._context, f"find {self._kind}"
        saved = self._memory.saved_queries(context.warn)
        if resume and not query:
            query, was_regex = saved.last(name)
            self._is_regex |= was_regex
        if not (plain or context.as_json) and sys.stdin.isatty() and sys.stdout.isatty() and shutil.which("fzf"):
            query, is_found = self._choose(query)
        else:
            is_found = self._print(query)
        if is_found:
            saved.save(name, SavedQuery(query, self._is_regex))

    def rows(self, query: str) -> Iterator[str]:
        from devs.cli import fzf

        return (fzf.row(found.path, found.line, found.step, self._label(found)) for found in self._find(query))

    def _find(self, query: str) -> Iterator[FoundLine]:
        return self._memory.find(self._kind, query, is_regex=self._is_regex, all_versions=self._all_versions)

    def _label(self, found: FoundLine) -> str:
        path = relative(found.path, self._root, self._context.cwd)
        return safe(path) if self._kind == "files" else found_line(found, path)

    def _print(self, query: str) -> bool:
        context, results = self._context, self._find(query)
        first = list(itertools.islice(results, 1))
        if context.as_json:
            context.render([*first, *results], lambda _: ())
        elif first:
            context.print(map(self._label, first))
            while batch := list(itertools.islice(results, 200)):
                context.print(map(self._label, batch))
        else:
            context.warn("Nothing found." if query or self._kind != "text" else "There is no text to look for.")
        return bool(first)

    def _choose(self, query: str) -> tuple[str, bool]:
        from devs.cli import fzf
        from devs.core import DevsError

        again = [sys.executable, "-P", "-m", "devs.cli", "-C", self._context.cwd, "find"]
        options = ["--regex"] * self._is_regex + ["--all-versions"] * self._all_versions
        reload = [*again, "text", "--fzf-rows", *options, "--"] if self._kind == "text" else None
        rows = self.rows(query if reload else "")
        # The first row is taken here, so that a bad pattern or a slow scan shows before fzf has the screen.
        started: Iterable[str] = itertools.chain(list(itertools.islice(rows, 1)), rows)
        self._context.progress.stop()
        choice = fzf.choose(started, query, prompt=self._kind, preview=[*again, "preview"], reload=reload)
        self._context.print(choice.labels)
        try:
            return choice.query, bool(choice.labels or (choice.query and next(self._find(choice.query), None)))
        except DevsError:  # a pattern that was left half typed
            return choice.query, False
