"""A review with its diffs, and taking back the parts that were ticked in it."""

import hmac
import secrets
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from devs.cli.ui import diffs
from devs.cli.ui.markup import markdown, without_colours
from devs.cli.ui.query import Query, number, whole_paths
from devs.core import ConflictError, DevsError, Hunk, Recorder, ReviewedFile, WriteResult

_FIRST_FILES = 40
_KEY = secrets.token_bytes(32)


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    commits: str | None = None
    prompt: str | None = None
    session: str | None = None
    paths: list[str] = []
    hunks: list[str] = []  # their ids
    preview: str | None = None  # the id of the preview that was accepted; without it, nothing is written
    step: int | None = None  # the undo to reverse


def review(recorder: Recorder, query: Query) -> dict[str, Any]:
    browsing, whole = recorder.insight.browsing, whole_paths(query)
    found = recorder.review(
        query.get("commits"), prompt=query.get("prompt"), session=query.get("session"), hunks=True, patches=True
    )
    count = number(query, "files") or _FIRST_FILES
    files = [
        {name: value for name, value in vars(file).items() if name not in ("patch", "hunks")}
        | (_file_diff(file, browsing.masked, file.path in whole) if index < count else {})
        for index, file in enumerate(found.files)
    ]
    return vars(found) | {
        "files": files,
        "reply": found.reply and markdown(browsing.masked_json(without_colours(found.reply))),
        "side_effects": found.effects_that_happened,
        "can_undo": any(file.hunks for file in found.files),
    }


def _file_diff(file: ReviewedFile, mask: diffs.Mask, is_whole: bool) -> dict[str, Any]:
    """The net diff. Each hunk is placed at its row there, unless later edits have made it something else."""
    lines, hunks = diffs.hunk_lines(file.patch or ""), file.hunks or []
    net = diffs.runs(lines)
    is_as_left = [run for hunk in hunks for run in diffs.runs(diffs.hunk_lines(hunk.patch)).values()] == [*net.values()]
    rows = iter(net if is_as_left else ())

    def described(hunk: Hunk) -> dict[str, Any]:
        own = None if is_as_left else diffs.table(file.path, diffs.hunk_lines(hunk.patch), mask, is_whole=is_whole)
        return {"id": _hunk_id(hunk), "lines": hunk.lines, "row": next(rows, None), "diff": own}

    return {
        "diff": diffs.table(file.path, lines, mask, is_whole=is_whole),
        "hunks": [described(hunk) for hunk in hunks],
        "is_as_left": is_as_left,
    }


def undo(recorder: Recorder, body: bytes) -> dict[str, Any]:
    """Preview an undo; or do it, if it is still what the preview showed."""
    request = _parse(body)
    if request.commits is None and request.prompt is None and request.session is None:
        raise DevsError("choose a prompt, a session or a git range to undo")
    found = recorder.review(request.commits, prompt=request.prompt, session=request.session, hunks=True)
    hunks = [hunk for file in found.files for hunk in file.hunks or () if _hunk_id(hunk) in request.hunks]
    if len(hunks) != len(set(request.hunks)):
        raise ConflictError("a ticked hunk has changed since it was shown", "tick the hunks again")
    if not found.choice:
        raise DevsError("no step of that range is left to undo here")
    steps = [] if request.commits is None else found.choice.split()

    def perform(*, dry_run: bool) -> WriteResult:
        # `for_agent` is what keeps it inside the project.
        return recorder.history.undo(
            *steps, prompt=request.prompt, session=request.session, paths=request.paths, lines=hunks, dry_run=dry_run,
            for_agent=True,
        )  # fmt: skip

    planned = perform(dry_run=True)
    preview = _id_of(planned.model_dump_json())
    if request.preview is None:
        return vars(planned) | {"preview": preview}
    if request.preview != preview:
        raise ConflictError("the work has changed since the preview, so nothing was undone", "preview it again")
    return vars(perform(dry_run=False))


def redo(recorder: Recorder, body: bytes) -> WriteResult:
    if recorder.history.redo(dry_run=True, for_agent=True).steps != [_parse(body).step]:
        raise ConflictError("that undo is no longer the newest, so nothing was redone", "devs redo --dry-run")
    return recorder.history.redo(for_agent=True)


def _parse(body: bytes) -> _Request:
    try:
        return _Request.model_validate_json(body)
    except ValidationError as error:
        raise DevsError("that is not a request of the page", "reload the page") from error


def _hunk_id(hunk: Hunk) -> str:
    return _id_of(hunk.lines + hunk.patch)


def _id_of(text: str) -> str:
    """Keyed, since a masked secret could be guessed from a plain hash."""
    return hmac.digest(_KEY, text.encode(errors="backslashreplace"), "sha256").hex()[:16]
