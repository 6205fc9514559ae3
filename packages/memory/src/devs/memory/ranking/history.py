"""The rules that order steps."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from devs.core import Match, StepFacts
from devs.memory.ranking.fusion import Scored, best_first

_INJECTED_TEXT = 0.6
_WRITTEN_TO_BE_FOUND = 1.15
_CURRENT_SESSION = 0.1
_JUST_NOW = 0.1
_HALF_LIFE_DAYS = 3


def one_per_step(matches: Sequence[Match], chosen: dict[int | None, Match]) -> list[Match]:
    """Each step once, as the chunk in `chosen`, so that two lists that found different parts of it still agree."""
    return list(dict.fromkeys(chosen.setdefault(match.step_id, match) for match in matches))


def rank_history(fused: Sequence[Scored], steps: Mapping[int, StepFacts], current_session: str | None) -> list[Scored]:
    return best_first(
        Scored(score * _weight(step, current_session), match)
        for score, match in fused
        if (step := steps.get(match.step_id or 0))
    )


def _weight(step: StepFacts, current_session: str | None) -> float:
    weight = _INJECTED_TEXT if step.role == "system" else _WRITTEN_TO_BE_FOUND if step.kind == "note" else 1
    days = max(0, (datetime.now(UTC) - datetime.fromisoformat(step.at)).total_seconds() / 86_400)
    lift: float = _JUST_NOW * 0.5 ** (days / _HALF_LIFE_DAYS)
    if current_session and step.session_id == current_session:
        lift += _CURRENT_SESSION
    return weight * (1 + lift)
