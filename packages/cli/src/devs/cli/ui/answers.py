"""What the page can ask. Every answer is masked, and none holds a private file's content or anything in the vault."""

import json
import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from devs.cli.ui import reviews, steps
from devs.cli.ui.markup import as_printed, coloured, lexer_for, spans
from devs.cli.ui.query import Query, number
from devs.core import DevsError, Grouping, Recorder, Result

if TYPE_CHECKING:
    from devs.memory import Memory

_FIRST_STEPS = 120
_FIRST_SESSIONS = 30
_FIRST_PLANS = 10
_FIRST_HITS = 30
_FIRST_LINES = 2000
_FIRST_HISTORY_STEPS = 200
_COUNTED_HITS = 200
_MAX_HITS = 1000  # that a search gives


class Answers:
    """The page's queries. Each opens the recorder anew, since it may come on any thread."""

    def __init__(self, root: str, *, allow_undo: bool = False) -> None:
        self._root = root
        self.questions: dict[str, Callable[[Recorder, Query], Any]] = {
            "overview": self._overview,
            "position": lambda recorder, _: recorder.insight.browsing.position(),
            "steps": _steps,
            "step": steps.step,
            "conversation": steps.conversation,
            "place": lambda recorder, query: recorder.insight.browsing.place(
                query.get("session", ""), number(query, "step")
            ),
            "review": lambda recorder, query: reviews.review(recorder, query) | {"may_undo": allow_undo},
            "file": _file,
            "plans": _plans,
            "activity": _activity,
            "search": self._search,
        }
        self.actions: dict[str, Callable[[Recorder, bytes], Any]] = (
            {"undo": reviews.undo, "redo": reviews.redo} if allow_undo else {}
        )

    def ask(self, question: str, query: Query) -> Any:
        return self._masked(lambda recorder: self.questions[question](recorder, query))

    def act(self, action: str, body: bytes) -> Any:
        return self._masked(lambda recorder: self.actions[action](recorder, body))

    def _masked(self, work: Callable[[Recorder], Any]) -> Any:
        with Recorder.open(self._root, origin="cli") as recorder:
            mask = recorder.insight.browsing.masked_json
            try:
                return mask(json.loads(json.dumps(work(recorder), default=_fields)))
            except DevsError as error:
                error.message, error.hint = mask([error.message, error.hint])
                raise

    @cached_property
    def _memory(self) -> "Memory":
        from devs.memory import Memory

        return Memory(self._root, origin="cli")

    def _overview(self, recorder: Recorder, query: Query) -> dict[str, Any]:
        limit = number(query, "sessions") or _FIRST_SESSIONS
        sessions = recorder.insight.browsing.sessions(limit)
        name = os.fsencode(os.path.basename(self._root)).decode("utf-8", "backslashreplace")
        return {
            "project": name,
            "workspace": recorder.insight.browsing.workspace(),
            "sessions": sessions,
            "is_full": len(sessions) == limit,
        }

    def _search(self, recorder: Recorder, query: Query) -> dict[str, Any]:
        browsing, shown = recorder.insight.browsing, number(query, "limit") or _FIRST_HITS
        counted = min(max(_COUNTED_HITS, 2 * shown), _MAX_HITS)
        found = self._memory.search(query.get("q", ""), limit=counted)
        texts = browsing.masked_json([as_printed(hit.text) for hit in found.hits[:shown]])
        hits = [
            vars(hit)
            | {
                "text": text,
                # A word of a secret would pass the mask alone.
                "words": sorted({word for start, end in hit.highlights if (word := hit.text[start:end]) in text}),
                "conversation": browsing.top_session(hit.step) if hit.source == "history" else None,
            }
            for hit, text in zip(found.hits, texts, strict=False)
        ]
        count = len(found.hits)
        return {"hits": hits, "count": count, "is_full": count == counted, "notices": found.notices}


def _fields(result: Result) -> dict[str, Any]:
    """A result's fields without hashes, from which a short private file could be guessed."""
    return {name: value for name, value in vars(result).items() if not name.endswith("sha256")}


def _steps(recorder: Recorder, query: Query) -> Any:
    return recorder.insight.browsing.steps(
        limit=number(query, "limit") or _FIRST_STEPS,
        session=query.get("session"),
        only=query.get("only", ""),
        before=number(query, "before"),
        start=number(query, "start"),
    )


def _plans(recorder: Recorder, query: Query) -> dict[str, Any]:
    limit = number(query, "limit") or _FIRST_PLANS
    plans = recorder.insight.browsing.plans(limit + 1)
    return {"plans": plans[:limit], "has_more": len(plans) > limit}


def _file(recorder: Recorder, query: Query) -> dict[str, Any]:
    path, limit = query.get("path", ""), number(query, "limit") or _FIRST_HISTORY_STEPS
    history = recorder.timeline.log(path, limit=limit + 1, workspace="all", files=1)
    answer: dict[str, Any] = {"steps": history[-limit:], "has_more": len(history) > limit}
    first = number(query, "first") or max(1, (number(query, "line") or 1) - _FIRST_LINES // 2)
    last = number(query, "last") or first + _FIRST_LINES - 1
    try:
        why = recorder.insight.why(path, (first, last), at=query.get("at"))
    except DevsError as error:
        return answer | {"refusal": error.message}
    texts = coloured(recorder.insight.browsing.masked([line.text for line in why.lines]), lexer_for(path))
    lines = [vars(line) | {"text": spans(text)} for line, text in zip(why.lines, texts, strict=True)]
    return answer | {"why": _fields(why) | {"lines": lines}}


def _activity(recorder: Recorder, query: Query) -> dict[str, Any]:
    groupings = [one for one in get_args(Grouping) if one != "tool"]
    if (by := query.get("by", "agent")) not in groupings:
        raise DevsError(f"cannot count by {by!r}", f"choose one of {', '.join(groupings)}")

    def stats(grouping: Any) -> Any:
        return recorder.insight.stats(grouping, since=query.get("since"), workspace=query.get("workspace"))

    return {
        "workspace": recorder.insight.browsing.workspace(),
        "groupings": groupings,
        "days": (days := stats("day")),
        "total": recorder.insight.total(days),
        "rows": stats(by),
        "tools": stats("tool"),
    }
