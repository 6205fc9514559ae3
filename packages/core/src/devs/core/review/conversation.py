"""What was asked, answered and decided in some steps, and what they did or tried beyond the files."""

import json

from devs.core.review.models import Decision, ReviewedEffect, ReviewedPrompt, StoppedCall
from devs.core.store import log, queries
from devs.core.store.queries import StepRow
from devs.core.store.store import Store

_ERASED = "[erased]"


def prompts_and_reply(store: Store, steps: list[StepRow]) -> tuple[list[ReviewedPrompt], str | None]:
    """A subagent's replies are to its parent, and do not count."""
    last_replies: dict[int | None, int] = {}
    for step in sorted((step for step in steps if step.kind == "message"), key=lambda step: (step.at, step.id)):
        if log.facts_of(store, step.id).get("role") == "assistant" and not queries.is_subagent(store, step.session_id):
            last_replies.pop(step.prompt_id, None)
            last_replies[step.prompt_id] = step.id
    replies = {prompt: _text(store, step) for prompt, step in last_replies.items()}
    asked = (queries.step(store, number) for number in sorted({step.prompt_id for step in steps if step.prompt_id}))
    prompts = [
        ReviewedPrompt(
            step=one.id,
            at=one.at,
            agent=one.agent,
            session_id=one.session_id,
            text=_text(store, one.id),
            reply=replies.get(one.id),
        )
        for one in asked
        if one
    ]
    return prompts, next(reversed(replies.values()), None)


def decisions(store: Store, steps: list[StepRow]) -> list[Decision]:
    notes = (step.id for step in steps if step.kind == "note")
    return [Decision(step=n, text=_text(store, n)) for n in notes if log.facts_of(store, n).get("note") == "decision"]


def stopped_calls(store: Store, steps: list[StepRow]) -> list[StoppedCall]:
    """Those that were denied, and those that devs asked about and that did not then run."""
    asked = dict(
        store.rows(
            "SELECT step_id, note FROM side_effect_rows WHERE step_id IN (SELECT value FROM json_each(?))"
            " AND kind = 'irreversible' GROUP BY step_id HAVING min(change = 'stopped')",
            json.dumps([step.id for step in steps if step.kind == "tool"]),
        )
    )
    found = []
    for step in steps:
        if step.status == "denied" or step.id in asked:
            said = asked.get(step.id) or log.result_of(store, step.id).get("output")
            found.append(
                StoppedCall(
                    step=step.id,
                    call=store.masker.text(step.summary),
                    reason=store.masker.text(said) if isinstance(said, str) else None,
                )
            )
    return found


def side_effects(store: Store, steps: list[StepRow]) -> list[ReviewedEffect]:
    rows = store.rows(
        "SELECT step_id, kind, target, change, size, restorable FROM side_effect_rows"
        " WHERE step_id IN (SELECT value FROM json_each(?)) ORDER BY step_id, event_id, position",
        json.dumps([step.id for step in steps if step.kind == "tool"]),
    )
    return [ReviewedEffect(**dict(zip(ReviewedEffect.model_fields, row, strict=True))) for row in rows]


def _text(store: Store, step: int) -> str:
    """Masked again, since an env file may have gained a value since."""
    return store.masker.text(log.payload_of(store, step).get("text", _ERASED))
