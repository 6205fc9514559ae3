"""Reciprocal rank fusion."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from devs.core import Match
from devs.memory.query import Query

# The customary 60 suits many long lists. With two, it leaves first and twentieth place too close.
_DAMPING = 10
_SHARE_OF_MEANING = 0.5
_SHARE_OF_MEANING_FOR_A_NAME = 0.2


class Scored(NamedTuple):
    score: float
    match: Match


def best_first(scored: Iterable[Scored]) -> list[Scored]:
    return sorted(scored, key=lambda entry: -entry.score)


def fuse(query: Query, by_word: Sequence[Match], by_meaning: Sequence[Match], embedded_through: int) -> list[Scored]:
    """Scaled so that first place in each list that has any gives 1."""
    share = _SHARE_OF_MEANING_FOR_A_NAME if query.is_symbol else _SHARE_OF_MEANING
    share = 0 if not by_meaning else 1 if not by_word else share
    scores: dict[Match, float] = {}
    for rank, match in enumerate(by_word):
        # A chunk without a vector must not lose for that.
        has_vector = match.key is not None and match.chunk_id <= embedded_through
        scores[match] = (1 - share if has_vector else 1) * _DAMPING / (_DAMPING + rank)
    for rank, match in enumerate(by_meaning):
        scores[match] = scores.get(match, 0) + share * _DAMPING / (_DAMPING + rank)
    return [Scored(score, match) for match, score in scores.items()]
