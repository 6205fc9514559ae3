"""One step in full, and the steps of a conversation."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from devs.cli.ui import diffs
from devs.cli.ui.markup import as_printed, markdown, without_colours
from devs.cli.ui.query import Query, number, whole_paths
from devs.core import Recorder

_FIRST_FILES = 100
_CONVERSATION_STEPS = 60
_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path")
_REPLACEMENT_KEYS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_str", "new_str"),
    ("old_text", "new_text"),
    ("oldText", "newText"),
)
_CONTENT_KEYS = ("content", "file_text")
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.*)\n?")


def step(recorder: Recorder, query: Query) -> dict[str, Any]:
    browsing, whole = recorder.insight.browsing, whole_paths(query)
    shown = recorder.timeline.show(query.get("step", ""), files=number(query, "files") or _FIRST_FILES)
    patches, shown.patch = browsing.patches_by_path(shown.patch), ""
    shown.output, shown.input = as_printed(shown.output), browsing.masked_json(shown.input)
    todos = browsing.todo_list(shown)
    edits: list[tuple[str, list[str]]] = []
    other_input = None if todos else _take_edits(shown.input, "", edits)
    folder = browsing.other_workspace(shown.id)

    def table(path: str, lines: list[str]) -> dict[str, Any]:
        return {"path": path, **diffs.table(path, lines, browsing.masked, is_whole=path in whole)}

    return {
        "step": shown,
        "prose": shown.text and shown.kind != "prompt" and markdown(browsing.masked_json(without_colours(shown.text))),
        "diffs": [table(path, diffs.hunk_lines(patch)) for path, patch in patches.items()],
        "edits": [table(path, lines) for path, lines in edits],
        "todos": todos,
        "other_input": other_input,
        "prompt": browsing.text_of(shown.prompt_id),
        "conversation": browsing.top_session(shown.id),
        "is_elsewhere": folder is not None,
        # Without -C, a restore would put the other workspace's files in place of this one's.
        "devs": "devs" if folder is None else folder and f"devs -C {shlex.quote(folder)}",
    }


def _take_edits(given: Any, path: str, edits: list[tuple[str, list[str]]]) -> Any:
    """Add the edits that a call's input asks for, as patch lines, and return the rest of the input."""
    if isinstance(given, str) and given.lstrip().startswith("*** Begin Patch"):
        found = list(_patched_files(given))
        edits += found
        return None if found else given
    if isinstance(given, list):
        return [rest for inner in given if (rest := _take_edits(inner, path, edits)) not in (None, {})]
    if not isinstance(given, dict):
        return given
    texts = {name: value for name, value in given.items() if isinstance(value, str)}
    path = next((texts[name] for name in _PATH_KEYS if name in texts), path)
    count, taken = len(edits), next((pair for pair in _REPLACEMENT_KEYS if set(pair) <= texts.keys()), ())
    if taken:
        edits.append((path, diffs.replacement(*(texts[name] for name in taken))))
    elif path and (content := next((name for name in _CONTENT_KEYS if name in texts), None)):
        edits.append((path, diffs.replacement("", texts[content])))
        given = {name: value for name, value in given.items() if name != content}
    rest = {name: _take_edits(inner, path, edits) for name, inner in given.items() if name not in taken}
    return {name: inner for name, inner in rest.items() if len(edits) == count or name not in _PATH_KEYS}


def _patched_files(patch: str) -> Iterator[tuple[str, list[str]]]:
    """Of a patch in the format of Codex's `apply_patch`."""
    parts = _PATCHED_FILE.split(patch.rstrip().removesuffix("*** End Patch"))
    for verb, path, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        yield path, body.removesuffix("\n").split("\n") if body else [f"{verb} file"]


def conversation(recorder: Recorder, query: Query) -> dict[str, Any]:
    browsing = recorder.insight.browsing
    page = browsing.conversation(
        query.get("session", ""),
        limit=number(query, "limit") or _CONVERSATION_STEPS,
        before=number(query, "before"),
        start=number(query, "start"),
    )
    texts = iter(browsing.masked_json([without_colours(one.text) for entry in page.entries for one in entry.passages]))

    def passage(author: str, text: str) -> dict[str, Any]:
        return {"author": author, "body": markdown(text) if author == "agent" else text}

    steps = [
        vars(entry.step)
        | {
            "passages": [passage(one.author, next(texts)) for one in entry.passages],
            "is_edit_or_plan": entry.is_edit_or_plan,
        }
        for entry in page.entries
    ]
    return {"session": page.session, "steps": steps, "is_full": page.is_full}
