"""Making a plan from a Markdown or JSON file, or from the same shapes given directly."""

import json
import os
from typing import Any

from devs.core.base.errors import DevsError
from devs.core.base.text import decode
from devs.core.store.derive.plans import PlanRow, TaskRow
from devs.core.store.rows import Json

_MAX_FILE_SIZE = 1024 * 1024
_SHAPE = 'write {"title": "...", "tasks": ["first", {"title": "second", "depends_on": [1]}]}'
_STATUS_WORDS = {
    "pending": ("", "pending", "todo", "to_do", "open", "not_started", "blocked", "false", "no"),
    "running": ("running", "in_progress", "inprogress", "doing", "started", "active"),
    "done": ("done", "completed", "complete", "finished", "closed", "true", "yes"),
    "failed": ("failed",),
    "skipped": ("skipped", "cancelled", "canceled"),
}
_TITLE_KEYS = ("title", "subject", "name", "task", "content", "text", "step", "description")


def assemble(
    title: str | None, overview: str | None, more: list[str | Json], source: str | os.PathLike[str] | bytes | None
) -> PlanRow:
    """What is given directly wins over the file's title and overview, and follows its tasks."""
    document = {} if source is None else _read(source)
    entries = [*document.get("tasks", ()), *more]
    return PlanRow(
        title=(title or document.get("title") or "").strip(),
        overview=document.get("overview", "") if overview is None else overview,
        tasks=task_rows(entries),
    )


def status_of(word: object) -> str | None:
    plain = "" if word is None else str(word).strip().lower().replace("-", "_").replace(" ", "_")
    return next((status for status, words in _STATUS_WORDS.items() if plain in words), None)


def task_rows(entries: list[Any]) -> tuple[TaskRow, ...]:
    objects = [_object(number, entry) for number, entry in enumerate(entries, 1)]
    titles = [_text(one, _TITLE_KEYS, f"task {number}") for number, one in enumerate(objects, 1)]
    numbers = {title: number for number, title in enumerate(titles, 1)}
    ids = {_name(one["id"]): number for number, one in enumerate(objects, 1) if one.get("id") is not None}
    numbers |= ids if len(ids) == len(objects) else {str(n): n for n in range(1, len(objects) + 1)} | ids
    rows = []
    for number, (one, title) in enumerate(zip(objects, titles, strict=True), 1):
        given = _first(one, "status", "state", "done", "completed", "checked")
        if (status := status_of(given)) is None:
            raise DevsError(f"task {number} has the unknown status {given!r:.40}", f"use {', '.join(_STATUS_WORDS)}")
        needs = _listed(one, number, "dependson", "dependencies", "depends", "after", "blockedby")
        if unknown := [need for need in needs if need not in numbers]:
            raise DevsError(
                f"task {number} depends on {unknown[0]!r:.60}, which is no task of the plan",
                "name a task by its number, id or title",
            )
        description = _text(one, ("description", "details", "notes"), f"task {number}")
        rows.append(
            TaskRow(
                number,
                title,
                "" if description == title else description,
                tuple(_listed(one, number, "files", "file", "paths")),
                status=status,
                depends_on=tuple(sorted({numbers[need] for need in needs})),
            )
        )
    return tuple(rows)


def _read(source: str | os.PathLike[str] | bytes) -> Json:
    name = "the plan" if isinstance(source, bytes) else os.fspath(source)
    try:
        if not isinstance(source, bytes):
            with open(source, "rb") as file:
                source = file.read(_MAX_FILE_SIZE + 1)
        if len(source) > _MAX_FILE_SIZE:
            raise DevsError(f"{name} is over 1 MB", "split it into several plans")
        text = decode(source)
        if "\0" in text:
            raise UnicodeError
    except OSError as error:
        raise DevsError(f"cannot read {name}: {error.strerror}", "give the path of a Markdown or JSON file") from error
    except UnicodeError as error:
        raise DevsError(f"{name} is not UTF-8 text", "save it as UTF-8, in Markdown or JSON") from error

    if (bare := text.strip()).startswith("```") and bare.endswith("```") and bare.count("```") == 2:
        text = bare.partition("\n")[2].removesuffix("```")  # copied from a model's reply
    opening = "".join(text[:1000].split())[:2]
    if name.lower().endswith(".json") or opening[:1] == "{" or opening in ("[{", '["'):
        document, hint = _read_json(name, text), _SHAPE
    else:
        from devs.core.plans.checklists import read_markdown

        document, hint = read_markdown(text), "write each task on a line of its own, as in: - [ ] First task"
    if not document["tasks"]:
        raise DevsError(f"{name} holds no tasks", hint)
    return document | {"title": document["title"] or os.path.splitext(os.path.basename(name))[0]}


def _read_json(name: str, text: str) -> Json:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DevsError(f"{name} is not valid JSON: {error}", _SHAPE) from error
    fields = _plain_keys(value) if isinstance(value, dict) else {"tasks": value}
    if isinstance(fields.get("plan"), dict):
        fields = _plain_keys(fields["plan"])
    entries = _first(fields, "tasks", "todos", "steps", "plan", "items")
    if not isinstance(entries, list):
        raise DevsError(f"{name} has no list of tasks", _SHAPE)
    return {
        "title": _text(fields, ("title", "name", "goal"), "the plan"),
        "overview": _text(fields, ("overview", "description", "explanation", "summary"), "the plan"),
        "tasks": entries,
    }


def _object(number: int, entry: Any) -> Json:
    if isinstance(entry, str):
        return {"title": entry}
    if not isinstance(entry, dict):
        raise DevsError(f"task {number} is neither text nor an object", _SHAPE)
    fields = _plain_keys(entry)
    for name in ("step", "task"):  # `{"step": 1, "description": ...}` numbers the task rather than naming it
        if isinstance(fields.get(name), int):
            fields.setdefault("id", fields.pop(name))
    return fields


def _plain_keys(fields: Json) -> Json:
    return {"".join(filter(str.isalnum, str(name).lower())): value for name, value in fields.items()}


def _first(fields: Json, *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def _text(fields: Json, names: tuple[str, ...], whose: str) -> str:
    value = _first(fields, *names)
    if isinstance(value, dict | list | bool):
        raise DevsError(f"the {names[0]} of {whose} is not text", _SHAPE)
    return "" if value is None else str(value).replace("\xa0", " ").strip()


def _listed(fields: Json, number: int, *names: str) -> list[str]:
    value = _first(fields, *names)
    values = [] if value is None else value if isinstance(value, list | tuple) else [value]
    if any(isinstance(one, bool) or not isinstance(one, str | int | float) for one in values):
        raise DevsError(f"the files or dependencies of task {number} are not a list of names", _SHAPE)
    return [_name(one) for one in values]


def _name(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
