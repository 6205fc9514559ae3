"""A reply as the text that a model reads: lines for the tools whose JSON is mostly repeated names, else the JSON.

It is made from the finished reply, so it is masked and paged as that is.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from devs.mcp.replies import encode

Json = dict[str, Any]

_MAX_LINES_QUOTED = 12  # of more, `why` gives ranges: the agent can read the file
_MAX_QUOTE_LENGTH = 60
_MAX_PROMPT_LENGTH = 300
_MARKS = ("undone", "partly_undone", "pruned", "gap", "imported", "private")


def text_of(tool: str, reply: Json, *, is_whole: bool = False) -> str:
    """With `is_whole`, nothing is left out."""
    if tool in _RENDERERS and "result" in reply and not is_whole:
        with suppress(KeyError, TypeError):  # a result that was cut to size has lost its shape
            body = list(_RENDERERS[tool](reply["result"])) or ["(none)"]
            after = (reply[name] for name in ("more", "warning") if name in reply)
            return "\n".join((reply["notice"], *body, *after))
    return encode(reply)


def _log(steps: list[Json]) -> Iterator[str]:
    heading = None
    for step in steps:
        who = " ".join(filter(None, (step.get("agent"), step.get("session_id", "")[:8])))
        if heading != (heading := f"# {step['at'][:10]} UTC, {_line(step['workspace'])}, {_line(who) or 'no session'}"):
            yield heading
        kind = "" if step["kind"] == "tool" else f"{step['kind']}: "
        status = "" if step.get("status", "ok") == "ok" else f" [{step['status']}]"
        files = [_file(file) for file in step["files"]]
        files += [f"{step['file_count'] - len(files)} more files"] * (step["file_count"] > len(files))
        changed = f" -> {', '.join(files)}" if files else ""
        yield f"{step['id']} {step['at'][11:16]} {kind}{_line(step['summary'])}{status}{_marks(step)}{changed}"
        for one in step.get("side_effects", ()):
            lost = " [cannot be undone]" if one["destructive"] and not one["restorable"] else ""
            yield f"  {one['kind']}: {_line(one['change'])} {_line(one['target'])}{lost}"


def _why(why: Json) -> Iterator[str]:
    yield f"{_line(why['path'])}, {why['line_count']} lines" + (", deleted" if why["deleted"] else "")
    is_short = len(why["lines"]) <= _MAX_LINES_QUOTED
    for writer, group in groupby(why["lines"], _writer):
        lines = list(group)
        if is_short:
            yield from (f"{line['number']} {writer}: {_line(line['text'])}" for line in lines)
        else:
            span = "-".join(dict.fromkeys(str(line["number"]) for line in (lines[0], lines[-1])))
            yield f"{span} {writer}: {_line(lines[0]['text'].strip(), _MAX_QUOTE_LENGTH)}"
    quoted = set()
    for origin in why["origins"]:
        who = " ".join(filter(None, (origin["source"], origin.get("agent"), origin.get("session_id", "")[:8])))
        path = f", as {origin['path']}" if origin["path"] != why["path"] else ""
        about = f"{who}, {origin['at'][:16]}{path}: {origin['summary']}"
        prompt = origin.get("prompt_id")
        yield f"step {origin['step']}: {_line(about)}{_marks(origin)}" + (f" (prompt {prompt})" if prompt else "")
        if prompt not in quoted and "prompt" in origin:
            quoted.add(prompt)
            yield f"prompt {prompt}: {_line(origin['prompt'], _MAX_PROMPT_LENGTH)}"


def _writer(line: Json) -> str:
    if "step" not in line:
        return "not recorded yet"
    return f"step {line['step']}{'' if line.get('exact', True) else ' or before'}{' via git' * line['from_git']}"


def _diff(diff: Json) -> Iterator[str]:
    yield f"From step {diff['old_step']} to {diff.get('new_step', 'the disk')}"
    yield from (_file(file) for file in diff["files"])
    yield from (f"left out {_line(one['path'])}: {_line(one['reason'])}" for one in diff["omitted"])
    if diff["patch"]:
        yield diff["patch"].removesuffix("\n")


def _search(found: Json) -> Iterator[str]:
    for hit in found["hits"]:
        if hit["source"] == "code":
            yield f"# {_line(hit['path'])}:{hit['start_line']}-{hit['end_line']}"
        else:
            facts = (hit["kind"], hit.get("status"), hit.get("agent"), hit.get("session_id", "")[:8], hit["at"][:16])
            yield f"# step {hit['step']} {_line(' '.join(filter(None, facts)))}: {_line(hit['summary'])}"
            if hit.get("prompt_id", hit["step"]) != hit["step"]:
                yield f"# prompt {hit['prompt_id']}: {_line(hit.get('prompt', ''))}"
        yield from (f" {line}" for line in hit["text"].splitlines())
    yield from found["notices"]


def _file(file: Json) -> str:
    counts = f" +{file['lines_added']} -{file['lines_removed']}" if "lines_added" in file else ""
    return f"{file['change']} {_line(file['path'])}{counts}{_marks(file)}"


def _marks(fields: Json) -> str:
    marks = [name for name in _MARKS if fields.get(name)] + ["uncertain"] * (fields.get("certain") is False)
    return "".join(f" [{mark}]" for mark in marks)


def _line(text: str, length: int | None = None) -> str:
    """Recorded text must not pass for a row of its own."""
    text = text if length is None or len(text) <= length else f"{text[:length]}…"
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


_RENDERERS: dict[str, Callable[[Any], Iterator[str]]] = {"log": _log, "why": _why, "diff": _diff, "search": _search}
