"""Derives step_rows."""

import apsw

from devs.core.store.rows import Event, Json

SUMMARY_LENGTH = 160
# The input fields that say most about a call, best first.
_TELLING = ("pattern", "query", "url", "description", "subject", "prompt", "path", "dir_path", "name", "question")
# A step answers the same prompt as the one before it. Imported steps come out of turn, so for them, and after them,
# it is the last prompt by time. A subagent keeps to the prompt under which its parent started it.
_PLACE_IN_SESSION = """
    SELECT s.agent, coalesce(last.seq, 0) + 1, coalesce(
        iif(s.is_subagent OR NOT (?2 OR last.imported), last.prompt_id, NULL),
        (SELECT id FROM step_rows WHERE kind = 'prompt' AND session_id = s.id AND at <= iif(?2, ?3, '~')
            ORDER BY at DESC, id DESC),
        (SELECT id FROM step_rows WHERE kind = 'prompt' AND session_id = s.parent_id AND at <= iif(?2, ?3, '~')
            AND s.is_subagent ORDER BY at DESC, id DESC)
    ) FROM session_rows s LEFT JOIN (
        SELECT seq, prompt_id, imported FROM step_rows WHERE session_id = ?1 ORDER BY seq DESC LIMIT 1
    ) last WHERE s.id = ?1
"""


def apply(db: apsw.Connection, event: Event, family: str) -> None:
    facts = event.facts
    if "completes" in facts:  # contents that were read late: the step ended where it did, and others may have followed
        return
    # A merge that changes no file still moves the base of the next one, so there is something to undo.
    changed = family == "merge" or bool(facts.get("elsewhere")) or any(change.alters_disk for change in event.changes)
    imported = event.origin == "import"
    if event.step_id == event.id:
        _begin(db, event, family, changed and not facts.get("first"), imported)
    elif imported:
        # A transcript may add a result long afterwards. The step's place among the file changes must not move.
        db.execute(
            "UPDATE step_rows SET end_event_id = iif(imported, ?1, end_event_id), status = coalesce(?2, status),"
            " result_event_id = iif(?2 IS NULL, result_event_id, ?1) WHERE id = ?3",
            (event.id, facts.get("status"), event.step_id),
        )
    else:
        db.execute(
            "UPDATE step_rows SET end_event_id = ?1, status = coalesce(?2, status), changed = changed OR ?3,"
            " result_event_id = iif(?2 IS NULL, result_event_id, ?1), gap = gap OR ?4 WHERE id = ?5",
            (event.id, facts.get("status"), changed, bool(facts.get("gap")), event.step_id),
        )


def _begin(db: apsw.Connection, event: Event, kind: str, changed: bool, imported: bool) -> None:
    payload = event.payload or {}
    seq = prompt_id = agent = None
    if event.session_id:
        agent, seq, prompt_id = db.execute(_PLACE_IN_SESSION, (event.session_id, imported, event.at)).get
        prompt_id = event.facts.get("answers", prompt_id)
    # Apart from the insert: one that reads its own table goes through a temporary one, which is slow.
    if (author := payload.get("author")) is None and prompt_id and kind != "prompt":
        author = db.execute("SELECT author FROM step_rows WHERE id = ?", (prompt_id,)).get
    db.execute(
        "INSERT INTO step_rows SELECT ?1, ?1, ?2, id, ?4, ?5, ?6, ?7, ?8, ?9, iif(?12, ?15, git_branch),"
        " iif(?12, NULL, git_commit), ?10, ?11, NULL, ?12, ?13, ?14 OR (in_gap AND NOT ?12 AND ?7 != 'gap')"
        " FROM workspace_rows WHERE id = ?3",
        (
            *(event.id, event.at, event.workspace_id, event.session_id, seq),
            *(event.id if kind == "prompt" else prompt_id, kind, agent, author),
            "[erased]" if event.payload is None else _summary(event, payload),
            *(event.facts.get("status"), imported, changed, bool(event.facts.get("gap")), payload.get("git_branch")),
        ),
    )


def _summary(event: Event, payload: Json) -> str:
    if event.kind == "tool.start":
        text = f"{payload.get('tool')} {_subject(payload)}"
    else:
        text = payload.get("summary") or payload.get("text") or _DEFAULTS.get(event.kind, event.kind)
    line = " ".join(str(text)[: SUMMARY_LENGTH * 4].split())
    return line if len(line) <= SUMMARY_LENGTH else line[: SUMMARY_LENGTH - 1] + "…"


_DEFAULTS = {"outside": "changes outside any agent", "gap": "changes made while recording was held up"}


def _subject(payload: Json) -> str:
    if subject := payload.get("command") or " ".join(map(str, payload.get("paths", ()))):
        return str(subject)
    given = payload.get("input")
    if isinstance(given, dict):
        if isinstance(tasks := given.get("todos", given.get("plan")), list):
            return _progress([task for task in tasks if isinstance(task, dict)])
        if "taskId" in given:
            return f"task {given['taskId']} {given.get('status', '')}"
        return next((given[name] for name in _TELLING if isinstance(given.get(name), str)), "")
    return given if isinstance(given, str) else ""


def _progress(tasks: list[Json]) -> str:
    """Of an agent's todo list: how much is done, and the task in hand or else the next."""
    done = f"{sum(task.get('status') == 'completed' for task in tasks)} of {len(tasks)} done"
    current = [task for status in ("in_progress", "pending") for task in tasks if task.get("status") == status]
    title = current and (current[0].get("content") or current[0].get("step") or current[0].get("description"))
    return f"{done}: {title}" if title else done
