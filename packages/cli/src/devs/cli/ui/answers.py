"""What the page can ask. No answer holds a private file's content."""

import json
import os
import shlex
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from devs.core import DevsError, Recorder, Result

if TYPE_CHECKING:
    from devs.memory import Memory

Query = Mapping[str, str]

_PAGE_STEPS = 120
_SESSIONS = 30
_SHOWN_FILES = 100
_SHOWN_PATCH = 500_000
_SHOWN_LINES = 5000
_HISTORY_STEPS = 200


class Answers:
    """The page's queries. Each opens the recorder anew, since it may come on any thread."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.questions: dict[str, Callable[[Recorder, Query], Any]] = {
            "overview": self._overview,
            "position": lambda recorder, _: recorder.insight.browsing.position(),
            "steps": _steps,
            "step": _step,
            "file": _file,
            "plans": lambda recorder, _: recorder.insight.browsing.plans(20),
            "activity": _activity,
            "search": lambda _, query: self._memory.search(query.get("q", ""), limit=30),
        }

    def ask(self, question: str, query: Query) -> Any:
        with Recorder.open(self._root, origin="cli") as recorder:
            answer = json.loads(json.dumps(self.questions[question](recorder, query), default=_fields))
            return recorder.insight.browsing.masked_json(answer)

    @cached_property
    def _memory(self) -> "Memory":
        from devs.memory import Memory

        return Memory(self._root, origin="cli")

    def _overview(self, recorder: Recorder, query: Query) -> dict[str, Any]:
        limit = _number(query, "sessions") or _SESSIONS
        sessions = recorder.insight.browsing.sessions(limit)
        name = os.fsencode(os.path.basename(self._root)).decode("utf-8", "backslashreplace")
        return {"project": name, "sessions": sessions, "is_full": len(sessions) == limit}


def _fields(result: Result) -> dict[str, Any]:
    """A result's fields without hashes, from which a short private file could be guessed."""
    return {name: value for name, value in vars(result).items() if not name.endswith("sha256")}


def _steps(recorder: Recorder, query: Query) -> Any:
    return recorder.insight.browsing.steps(
        limit=_PAGE_STEPS,
        session=query.get("session"),
        only=query.get("only", ""),
        before=_number(query, "before"),
        start=_number(query, "start"),
        grown_since=_number(query, "grown_since"),
    )


def _step(recorder: Recorder, query: Query) -> dict[str, Any]:
    step = recorder.timeline.show(query.get("step", ""), files=_SHOWN_FILES)
    browsing, is_cut = recorder.insight.browsing, len(step.patch) > _SHOWN_PATCH
    step.patch = "\n".join(browsing.masked(step.patch[:_SHOWN_PATCH].split("\n")))
    folder = browsing.other_workspace(step.id)
    return {
        "step": step,
        "prompt": browsing.text_of(step.prompt_id),
        "patch_is_cut": is_cut,
        "is_elsewhere": folder is not None,
        # Without -C, a restore would put the other workspace's files in place of this one's.
        "devs": "devs" if folder is None else folder and f"devs -C {shlex.quote(folder)}",
    }


def _file(recorder: Recorder, query: Query) -> dict[str, Any]:
    path = query.get("path", "")
    steps = recorder.timeline.log(path, limit=_HISTORY_STEPS, workspace="all", files=1)
    answer: dict[str, Any] = {"steps": steps, "is_full": len(steps) == _HISTORY_STEPS}
    first = max(1, (_number(query, "line") or 1) - _SHOWN_LINES // 2)
    try:
        why = recorder.insight.why(path, (first, first + _SHOWN_LINES - 1), at=query.get("at"))
    except DevsError as error:
        return answer | {"refusal": error.message}
    for line, text in zip(why.lines, recorder.insight.browsing.masked([line.text for line in why.lines]), strict=True):
        line.text = text
    return answer | {"why": why}


def _activity(recorder: Recorder, query: Query) -> dict[str, Any]:
    since, stats = query.get("since"), recorder.insight.stats
    return {
        "days": stats("day", since=since, workspace="all"),
        "agents": stats("agent", since=since, workspace="all"),
        "tools": stats("tool", since=since, workspace="all"),
    }


def _number(query: Query, name: str) -> int | None:
    text = query.get(name)
    if text is not None and not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise DevsError(f"{name} must be a number")
    return None if text is None else int(text)
