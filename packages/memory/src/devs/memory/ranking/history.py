"""The rules that order steps."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from devs.core import Match, StepFacts
from devs.memory.ranking.fusion import Scored, best_first

_WORTH_SHOWING = 0.5
_INJECTED_TEXT = 0.6
_FAR_INTO_A_CALL = 0.7  # mostly a file that was read or written, which says little of what happened
_EACH_REPEAT = 0.6
_WRITTEN_TO_BE_FOUND = 1.15
_CURRENT_SESSION = 0.15
_JUST_NOW = 0.1
_HALF_LIFE_DAYS = 3


def one_per_step(by_word: Mapping[Match, float], by_meaning: Sequence[Match]) -> tuple[dict[Match, float], list[Match]]:
    """Each step once, as one chunk, so that two lists that found different parts of it still agree."""
    chosen: dict[int | None, Match] = {}
    strong = [match for match, strength in by_word.items() if strength >= _WORTH_SHOWING]
    for match in (*strong, *by_meaning, *by_word):
        chosen.setdefault(match.step_id, match)
    strengths: dict[Match, float] = {}
    for match, strength in by_word.items():
        strengths.setdefault(chosen[match.step_id], strength)
    return strengths, list(dict.fromkeys(chosen[match.step_id] for match in by_meaning))


def rank_history(fused: Sequence[Scored], steps: Mapping[int, StepFacts], current_session: str | None) -> list[Scored]:
    weighted = best_first(
        Scored(score * _weight(step, match, current_session), match)
        for score, match in fused
        if (step := steps.get(match.step_id or 0))
    )
    # An agent that tried one thing five times should not fill the page with it.
    repeats: Counter[tuple[str | None, str | None, str]] = Counter()
    ranked = []
    for score, match in weighted:
        step = steps[match.step_id or 0]
        likeness = (step.session_id, step.status, step.summary)
        ranked.append(Scored(score * _EACH_REPEAT ** repeats[likeness], match))
        repeats[likeness] += 1
    return best_first(ranked)


def _weight(step: StepFacts, match: Match, current_session: str | None) -> float:
    weight = 1.0
    if step.status == "ok" and match.position:
        weight = _FAR_INTO_A_CALL
    elif step.role == "system":
        weight = _INJECTED_TEXT
    elif step.kind == "note":
        weight = _WRITTEN_TO_BE_FOUND
    days = max(0, (datetime.now(UTC) - datetime.fromisoformat(step.at)).total_seconds() / 86_400)
    lift: float = _JUST_NOW * 0.5 ** (days / _HALF_LIFE_DAYS)
    if current_session and step.session_id == current_session:
        lift += _CURRENT_SESSION
    return weight * (1 + lift)
