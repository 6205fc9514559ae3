"""Choosing among found lines in fzf."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from devs.core import DevsError

_NO_MATCH, _CANCELLED = 1, 130


class Choice(NamedTuple):
    query: str  # as finally typed; empty after Ctrl-C
    labels: list[str]


def row(path: str, line: int, step: int | None, label: str) -> str:
    """One line for fzf: three hidden fields for the preview, then what is shown. In hex, any path fits in a field."""
    return f"{path.encode().hex()}\t{line}\t{step or 0}\t{label}\n"


def choose(
    rows: Iterable[str], query: str, *, prompt: str, preview: Sequence[str], reload: Sequence[str] | None = None
) -> Choice:
    """`preview` is run with a row's hidden fields. `reload` is run with each new query, in place of fzf's filter."""
    command = [
        *("fzf", "--print-query", "--multi", "--ansi", "--layout=reverse", "--delimiter=\t", "--with-nth=4.."),
        *(f"--query={query}", f"--prompt={prompt}> ", "--bind=esc:print-query"),
        # fzf quotes what it puts in place of {1} and {q}.
        *(f"--preview={shlex.join(preview)} {{1}} {{2}} {{3}}", "--preview-window=down,60%"),
    ]
    if os.environ.get("NO_COLOR"):
        command.append("--no-color")
    if reload:
        # The pause lets the next key press cancel a search before Python has even started.
        command += ["--disabled", f"--bind=change:reload:sleep 0.1; {shlex.join(reload)} {{q}} || true"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as fzf:
        assert fzf.stdin and fzf.stdout
        with suppress(BrokenPipeError), fzf.stdin:
            for text in rows:
                fzf.stdin.write(text.encode("utf-8", "replace"))
        typed, *chosen = fzf.stdout.read().decode("utf-8", "replace").split("\n")
    if fzf.returncode not in (0, _NO_MATCH, _CANCELLED):
        raise DevsError(f"fzf failed with status {fzf.returncode}", "add --plain to do without it")
    return Choice(typed, [text.split("\t", 3)[-1] for text in chosen if text])
