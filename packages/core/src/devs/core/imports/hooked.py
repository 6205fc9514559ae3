"""What hooks have already recorded of a session, so that its transcript adds only the rest."""

from datetime import datetime
from typing import NamedTuple

from devs.core.agents import spec_of
from devs.core.agents.events import AgentEvent
from devs.core.capture import intake, sessions
from devs.core.privacy.payloads import clean
from devs.core.store import chain, log, queries
from devs.core.store.store import Store

_NEAR_SECONDS = 2  # between a hook and the transcript's record of the same thing


class _Step(NamedTuple):
    id: int
    at: str
    content: str | None  # its text, or a call's digest of tool and input; None if it was erased
    turn_or_tool: str | None


class HookedSession:
    def __init__(self, store: Store, session: str) -> None:
        self._store = store
        self.session = session
        self._unmatched: dict[str, list[_Step]] = {}
        self._turn_texts: list[str | None] = []
        self._last_seq = 0

    @staticmethod
    def session_of(event: AgentEvent) -> str:
        """The session in which hooks would have put the event."""
        subagent = None if spec_of(event.agent).folds_turns else event.subagent
        return sessions.session_id(event.agent, event.session, subagent)

    @staticmethod
    def exists(store: Store, session: str) -> bool:
        # An import cannot know the host, and a hook always does.
        found = queries.session(store, session)
        return found is not None and found.host is not None

    def is_mid_turn(self) -> bool:
        """Whether hooks are still to report things that the transcript may hold already."""
        store = self._store
        status, parent = store.row(
            "SELECT status, iif(is_subagent, parent_id, NULL) FROM session_rows WHERE id = ?", self.session
        )
        if status != "active" or (parent or self.session) in sessions.dead(store):
            return False
        last = store.value(
            "SELECT id FROM step_rows WHERE session_id = ? AND NOT imported AND kind IN ('prompt', 'tool', 'message')"
            " AND (SELECT json_extract(facts, '$.compaction') FROM event_log WHERE id = step_rows.id) IS NULL"
            " ORDER BY seq DESC LIMIT 1",
            self.session,
        )
        if last is None or log.facts_of(store, last).get("turn_end"):
            return False
        ended = "SELECT 1 FROM event_log WHERE id > ? AND kind = 'turn.end' AND session_id = ?"
        return not store.value(ended, last, self.session)

    def step_for(self, event: AgentEvent) -> int | None:
        """The hook's step for the same prompt, message or call. Each step answers for one event only."""
        group = _group(event.kind, event.role)
        key = chain.key_of(group, self.session, event.subagent, event.id)
        if step_id := self._store.value("SELECT step_id FROM transcript_matches WHERE key = ?", key):
            return int(step_id)
        if event.kind == "call_end":
            return None
        self._load_new_steps(event.agent)
        while step := self._likeliest(event, self._unmatched.get(group, [])):
            if step.content is None and event.kind == "message":
                return step.id  # left unmatched: any of the turn's messages could be the one that was erased
            self._unmatched[group].remove(step)
            self._store.db.execute("INSERT OR IGNORE INTO transcript_matches VALUES (?,?)", (key, step.id))
            if self._store.db.changes():  # else another import matched it meanwhile
                return step.id
        return None

    def has_within_a_turns_text(self, event: AgentEvent) -> bool:
        if not self._turn_texts or event.subagent or _group(event.kind, event.role) != "assistant":
            return False
        text = self._as_stored(event.text)
        # An erased turn could have held it, and what was erased must not come back.
        return any(whole is None or text in whole for whole in reversed(self._turn_texts))

    def _likeliest(self, event: AgentEvent, steps: list[_Step]) -> _Step | None:
        if not steps or event.kind == "compaction":
            return next(iter(steps), None)
        if event.kind == "call_start":
            content = intake.pairing(event._replace(id=None))
            alike = [step for step in steps if step.turn_or_tool == event.tool and _is_near(step.at, event.at)]
        else:
            content = self._as_stored(event.text)
            # A transcript can word a prompt otherwise, for instance with a placeholder for an image.
            alike = [
                step for step in steps if event.kind == "prompt" and event.turn and step.turn_or_tool == event.turn
            ]
        same = [step for step in steps if step.content == content]
        erased = [step for step in steps if step.content is None and _seconds_after(step.at, event.at) < _NEAR_SECONDS]
        return next(iter([step for step in same if step in alike] or same or alike or erased), None)

    def _as_stored(self, text: str | None) -> str:
        return str(clean(text or "", self._store.masker, self._store.settings.max_text_size)).strip()

    def _load_new_steps(self, agent: str) -> None:
        store, spec = self._store, spec_of(agent)
        for step_id, seq, kind, at in store.rows(
            "SELECT id, seq, kind, at FROM step_rows WHERE session_id = ? AND seq > ? AND NOT imported"
            " AND (kind IN ('prompt', 'message') OR (kind = 'tool' AND ?))"
            " AND id NOT IN (SELECT step_id FROM transcript_matches) ORDER BY seq",
            *(self.session, self._last_seq, spec.calls_lack_ids),
        ):
            self._last_seq = seq
            facts, payload = log.facts_of(store, step_id), log.payload_of(store, step_id)
            is_erased = store.value("SELECT 1 FROM erased_payloads WHERE event_id = ?", step_id)  # or a part of it
            text = None if is_erased else str(payload.get("text", "")).strip()
            if kind == "tool":
                step = _Step(step_id, at, payload.get("pairing", text), payload.get("tool"))
                self._unmatched.setdefault("tool", []).append(step)
            elif spec.folds_turns and facts.get("turn_end"):
                self._turn_texts.append(text)
            else:
                group = _group("compaction" if facts.get("compaction") else kind, facts.get("role", ""))
                self._unmatched.setdefault(group, []).append(_Step(step_id, at, text, payload.get("turn")))


def _group(kind: str, role: str) -> str:
    return "tool" if kind in ("call_start", "call_end") else role if kind == "message" else kind


def _is_near(hook_at: str, at: str | None) -> bool:
    """Whether two reports are close in time, which alone links them if the client changed the call's input."""
    return at is not None and abs(_seconds_after(hook_at, at)) < _NEAR_SECONDS


def _seconds_after(hook_at: str, at: str | None) -> float:
    return (datetime.fromisoformat(at or hook_at) - datetime.fromisoformat(hook_at)).total_seconds()
