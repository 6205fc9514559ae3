"""Exact look-ups: files by name, lines by text, and what has changed."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

from devs.core import DamagedError, DevsError, TextIndex, escape
from devs.memory.results import FoundLine
from devs.memory.text.decoding import decode

_TODO = r"\b(?:TODO|FIXME|HACK|FIX|XXX)\b"
_MAX_LINE_LENGTH = 500
_TYPO_SCORE = 80


def find_files(index: TextIndex, query: str) -> list[FoundLine]:
    paths = [escape(path) for path in index.sources.current_paths(readable=False)]
    return [FoundLine(path=path, line=1, text="", highlights=[]) for path in fuzzy_filter(paths, query)]


def fuzzy_filter(paths: list[str], query: str) -> list[str]:
    """The paths that have the letters of each word in order, best first; failing any, the names it may misspell."""
    fold = str if _has_capitals(query) else str.lower
    words = query.split()
    costs = {path: [_fuzzy_cost(word, fold(path)) for word in words] for path in paths}
    found = [path for path in paths if None not in costs[path]]
    if found or not words:
        return sorted(found, key=lambda path: (sum(filter(None, costs[path])), len(path) if words else 0))
    from rapidfuzz import fuzz, process

    file_names = [fold(os.path.basename(path)) for path in paths]
    if "." not in query:
        file_names = [os.path.splitext(name)[0] for name in file_names]
    near = process.extract(query, file_names, scorer=fuzz.ratio, score_cutoff=_TYPO_SCORE, limit=None)
    return [paths[position] for _, _, position in near]


def _fuzzy_cost(word: str, path: str) -> int | None:
    name = path.rpartition("/")[2]
    if word in path:
        return 0 if word in (name, name.partition(".")[0]) else 1 if name.startswith(word) else 2 if word in name else 3
    for base_cost, text in ((4, name), (8, path)):
        positions = [-1]
        for letter in word:
            positions.append(text.find(letter, positions[-1] + 1))
            if positions[-1] < 0:
                break
        else:
            return base_cost + (positions[-1] - positions[1] + 1 - len(word)) // 3
    return None


def find_text(
    index: TextIndex, query: str, *, is_regex: bool = False, all_versions: bool = False
) -> Iterator[FoundLine]:
    """Case matters only if the query has a capital. Lines that are gone come after the current ones."""
    if not query:
        return
    pattern = compile_query(query, is_regex=is_regex)
    needle = None if is_regex else query
    seen: set[tuple[str, str]] = set()
    for found in _current_lines(index, pattern, needle):
        if all_versions:
            seen.add((found.path, found.text))
        yield found
    for path, sha256, step_id in index.sources.past_versions() if all_versions else ():
        with suppress(DamagedError):  # pruned since it was listed
            for found in _lines(path, index.sources.content(sha256), pattern, needle):
                if (found.path, found.text) not in seen:
                    seen.add((found.path, found.text))
                    yield found.model_copy(update={"step": step_id})


def find_todos(index: TextIndex, query: str) -> Iterator[FoundLine]:
    wanted = compile_query(query, is_regex=False)
    for found in _current_lines(index, re.compile(_TODO), None, cues=("TODO", "FIX", "HACK", "XXX")):
        if wanted.search(found.text) or wanted.search(found.path):
            yield found


def compile_query(query: str, *, is_regex: bool) -> re.Pattern[str]:
    # In a regex, the capital of an escape such as \S is no letter.
    letters = re.sub(r"\\.|\(\?P", "", query) if is_regex else query
    flags = re.MULTILINE | (0 if _has_capitals(letters) else re.IGNORECASE)
    if is_regex and (posix_class := re.search(r"\[:(?:al|bl|cn|di|gr|lo|pr|pu|sp|up|wo|xd)[a-z]{2,4}:\]", query)):
        # Python would take it for a set of those letters, and quietly find the wrong lines.
        raise DevsError(f"bad regular expression: Python has no {posix_class[0]}", r"use \w, \d, \s or a range: [a-z]")
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about sets such as [[]
            return re.compile(query if is_regex else re.escape(query), flags)
    except (re.error, OverflowError, RecursionError) as error:
        raise DevsError(f"bad regular expression: {error}", "leave out --regex to look for the text as it is") from None


def _has_capitals(text: str) -> bool:
    return text != text.lower()


def _current_lines(
    index: TextIndex, pattern: re.Pattern[str], needle: str | None, cues: tuple[str, ...] = ()
) -> Iterator[FoundLine]:
    for path in index.sources.current_paths(readable=True):
        yield from _lines(path, index.sources.on_disk(path), pattern, needle, cues)


def _lines(
    path: bytes, content: bytes, pattern: re.Pattern[str], needle: str | None, cues: tuple[str, ...] = ()
) -> Iterator[FoundLine]:
    """`needle` and `cues` only save time: a plain search for them is many times faster than the pattern."""
    text = decode(content)
    if not text or (cues and not any(cue in text for cue in cues)):
        return
    if needle and needle.isascii() and needle not in (text if _has_capitals(needle) else text.lower()):
        return
    for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
        if first := pattern.search(line):
            start = max(0, first.start() - _MAX_LINE_LENGTH // 5) if len(line) > _MAX_LINE_LENGTH else 0
            shown = line[start : start + _MAX_LINE_LENGTH]
            spans = [found.span() for found in pattern.finditer(shown) if found[0]]
            yield FoundLine(path=escape(path), line=number, text=shown, highlights=spans)


def find_changed(index: TextIndex, query: str) -> list[FoundLine]:
    """What `git status` lists; without git, what has changed since the last snapshot."""
    try:
        changed = index.sources.changed_in_git()
    except DevsError:
        changed = index.sources.changed_since_snapshot()
    words = {escape(path): word for path, word in sorted(changed.items())}
    return [FoundLine(path=path, line=1, text=words[path], highlights=[]) for path in fuzzy_filter(list(words), query)]
