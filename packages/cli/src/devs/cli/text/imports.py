"""What an import added, and what it had to leave out."""

from collections import Counter
from collections.abc import Iterator

from devs.cli.text.terminal import plural, safe
from devs.core import IMPORTABLE, Import, in_words

_MAX_LINES_NAMED = 20


def import_lines(result: Import) -> Iterator[str]:
    files = plural(len(result.files), "transcript")
    if not result.files:
        yield f"Found no transcript of {in_words(IMPORTABLE)} for this project. Name one: `devs import PATH`."
    elif result.steps:
        yield f"Imported {plural(result.steps, 'step')} of {plural(result.sessions, 'session')} from {files}."
    else:
        yield f"No new steps in {files}."
    unknown = sum((Counter(file.unknown_records) for file in result.files), Counter[str]())
    if unknown:
        types = ", ".join(f"{safe(kind)} ({count})" for kind, count in unknown.most_common(10))
        yield f"Passed over {plural(unknown.total(), 'record')} of unknown type: {types}"
    if result.passed_over:
        shown = ", ".join(map(safe, result.passed_over[:3])) + (", …" if len(result.passed_over) > 3 else "")
        yield f"Passed over {plural(len(result.passed_over), 'other file')}: {shown}"
    if result.steps:
        yield "See them with `devs log` or `devs search QUERY --in history`."


def omissions(result: Import) -> Iterator[str]:
    for refused in result.refused:
        yield f"not imported: {refused.path} {refused.cause}"
    for file in result.files:
        for bad in file.bad_lines[:_MAX_LINES_NAMED]:
            yield f"not imported: {file.path} line {bad.line}: {bad.cause}"
        if (more := len(file.bad_lines) - _MAX_LINES_NAMED) > 0:
            yield f"not imported: {plural(more, 'more line')} of {file.path}; --json lists them all"
