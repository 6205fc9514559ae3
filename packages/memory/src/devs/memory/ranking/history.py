"""The rules that order steps."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from devs.core import Match, StepFacts
from devs.memory.query import Query
from devs.memory.ranking.fusion import DAMPING, Scored, best_first

# Evidence is in log-odds that a step is the one wanted, as fitted on the benchmark's development questions.
FOR_THE_GIST = 10
FOR_THE_TOKENS = 18
_FOR_KEYWORDS = 1.6
_FOR_THE_KEYWORD_THAT_IS_A_NAME = 8
_SHARE_OF_THE_SESSION = 0.3  # a step is likelier in a session where another one fits well
_OF_THE_SAME_WORDS = 12  # what gist and tokens come to where a chunk has the whole query
_FOR_EACH_FOLD_OF_SCORE = 4

_WORTH_SHOWING = 0.5
_INJECTED_TEXT = 0.6
_FAR_INTO_A_CALL = 0.7  # mostly a file that was read or written, which says little of what happened
_EACH_REPEAT = 0.6
_WRITTEN_TO_BE_FOUND = 1.15
_CURRENT_SESSION = 0.15
_JUST_NOW = 0.1
_HALF_LIFE_DAYS = 3


class Likeness(NamedTuple):
    """Of a chunk to the query."""

    whole: float  # of a step's first chunk, this is that of the step's gist
    tokens: float


def by_keyword(by_word: Mapping[Match, float], steps: Mapping[int, StepFacts]) -> list[Scored]:
    """Each step once, by the rank of its best chunk."""
    scored = []
    for rank, (step_id, match) in enumerate(_best_of_each_step(by_word).items()):
        is_far = match.position and step_id in steps and steps[step_id].status == "ok"
        scored.append(Scored((_FAR_INTO_A_CALL if is_far else 1) * DAMPING / (DAMPING + rank), match))
    return scored


def by_evidence(
    query: Query, by_word: Mapping[Match, float], compared: Mapping[Match, Likeness], steps: Mapping[int, StepFacts]
) -> list[Scored]:
    """Each step once, scaled so that the best gets 1. `by_word` has each hit's strength, as for `fuse`."""
    worded = _best_of_each_step(by_word)
    alike = _best_of_each_step({match: likeness.tokens for match, likeness in compared.items()})
    gists = {match.step_id: likeness.whole for match, likeness in compared.items() if not match.position}
    evidence: dict[Match, float] = {}
    for step_id in steps:
        by_words, by_tokens = worded.get(step_id), alike.get(step_id)
        strength = by_word[by_words] if by_words else 0
        meaning = 0.0
        if by_tokens:
            meaning = FOR_THE_GIST * gists.get(step_id, 0) + FOR_THE_TOKENS * compared[by_tokens].tokens
        # The model may have missed a word, or not have seen that chunk.
        meaning = max(meaning, _OF_THE_SAME_WORDS * min(1, strength))
        words = strength * (_FOR_THE_KEYWORD_THAT_IS_A_NAME if query.is_symbol else _FOR_KEYWORDS)
        if shown := by_words if strength >= _WORTH_SHOWING else by_tokens or by_words:
            evidence[shown] = meaning + words

    sessions = {match: steps[match.step_id or 0].session_id or match.step_id for match in evidence}
    best_in = {sessions[match]: evidence[match] for match in sorted(evidence, key=evidence.__getitem__)}
    totals = {match: own + _SHARE_OF_THE_SESSION * best_in[sessions[match]] for match, own in evidence.items()}
    best = max(totals.values(), default=0)
    return [Scored(math.exp((total - best) / _FOR_EACH_FOLD_OF_SCORE), match) for match, total in totals.items()]


def _best_of_each_step(values: Mapping[Match, float]) -> dict[int, Match]:
    """Best first."""
    best: dict[int, Match] = {}
    for match in sorted(values, key=lambda match: -values[match]):
        best.setdefault(match.step_id or 0, match)
    return best


def rank_history(scored: Sequence[Scored], steps: Mapping[int, StepFacts], current_session: str | None) -> list[Scored]:
    weighted = best_first(
        Scored(score * _weight(step, current_session), match)
        for score, match in scored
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


def _weight(step: StepFacts, current_session: str | None) -> float:
    weight = 1.0
    if step.role == "system":
        weight = _INJECTED_TEXT
    elif step.kind == "note":
        weight = _WRITTEN_TO_BE_FOUND
    days = max(0, (datetime.now(UTC) - datetime.fromisoformat(step.at)).total_seconds() / 86_400)
    lift: float = _JUST_NOW * 0.5 ** (days / _HALF_LIFE_DAYS)
    if current_session and step.session_id == current_session:
        lift += _CURRENT_SESSION
    return weight * (1 + lift)
