"""Reciprocal rank fusion, in which a keyword hit counts by how much of the query it has."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from devs.core import Match
from devs.memory.query import Query

# The customary 60 suits many long lists. With two, it leaves first and twentieth place too close.
DAMPING = 10
_SHARE_OF_MEANING = 0.5
_SHARE_OF_MEANING_FOR_A_NAME = 0.2


class Scored(NamedTuple):
    score: float
    match: Match


def best_first(scored: Iterable[Scored]) -> list[Scored]:
    return sorted(scored, key=lambda entry: -entry.score)


def fuse(
    query: Query, by_word: Mapping[Match, float], by_meaning: Sequence[Match], embedded_through: int
) -> list[Scored]:
    """Scaled so that the best gets 1. Both come best first; `by_word` has each hit's strength.

    A strength of 1 is that of having each word of the query once.
    Ranks alone would let a chunk that merely shares one common word with a paraphrase beat the one that it describes.
    """
    share = _SHARE_OF_MEANING_FOR_A_NAME if query.is_symbol else _SHARE_OF_MEANING
    scores: dict[Match, float] = {}
    for rank, (match, strength) in enumerate(by_word.items()):
        # A chunk without a vector must not lose for that.
        has_vector = match in by_meaning or (match.key is not None and match.chunk_id <= embedded_through)
        weight = (1 - share if has_vector else 1) * min(1, strength) if by_meaning else 1
        scores[match] = weight / (DAMPING + rank)
    for rank, match in enumerate(by_meaning):
        scores[match] = scores.get(match, 0) + share / (DAMPING + rank)
    best = max(scores.values(), default=1)
    return [Scored(score / best, match) for match, score in scores.items()]
