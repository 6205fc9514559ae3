"""One search, in an index that is already up to date."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from devs.core import Among, Entry, Match, StepFacts, TextIndex, escape
from devs.memory.documents import masked
from devs.memory.query import Query
from devs.memory.ranking.code import rank_code
from devs.memory.ranking.fusion import fuse
from devs.memory.ranking.history import Likeness, by_evidence, by_keyword, rank_history
from devs.memory.results import CodeHit, HistoryHit, Hit
from devs.memory.text.words import split_words

_CANDIDATES = 100
_DEFINITIONS = 30
# Some vector is always nearest. Below this it is no closer than unrelated text.
_MIN_SIMILARITY = 0.15
_SURE_SIMILARITY = 0.6


class Meaning(NamedTuple):
    """What the vectors say of a query."""

    similarities: dict[int, float]  # of the nearest keys
    embedded_through: int = 0  # the last chunk that has been given a vector
    compare: Callable[[Collection[int]], dict[int, Likeness]] = lambda keys: {}


def candidates_for(limit: int) -> int:
    return max(_CANDIDATES, 3 * limit)


def search_among(
    index: TextIndex,
    query: Query,
    among: Among,
    meaning: Meaning,
    limit: int,
    *,
    words: bool,
    current_session: str | None,
) -> list[Hit]:
    """Hits, best first. Scores run from 0 to 1, and those of code and of history can be compared."""
    with index.reading():
        by_word = _by_word(index, query, among, candidates_for(limit)) if words or query.required else {}
        similar = {key: value for key, value in meaning.similarities.items() if value >= _MIN_SIMILARITY}
        by_meaning = sorted(index.reader.by_keys(among, similar), key=lambda match: -similar[match.key or 0])
        del by_meaning[candidates_for(limit) :]
        if query.required:
            by_meaning = [match for match in by_meaning if match in by_word]
        full_score = index.reader.full_score(among.scope, query.words) if words and by_meaning else 1
        by_word = {match: score / full_score for match, score in by_word.items() if words}

        steps = index.sources.steps({match.step_id for match in (*by_word, *by_meaning) if match.step_id})
        if among.scope == "code":
            ranked = rank_code(query, fuse(query, by_word, by_meaning, meaning.embedded_through))[:limit]
        else:
            chunks = index.reader.keyed_chunks_beside([*by_meaning, *by_word]) if by_meaning else []
            likeness = meaning.compare({chunk.key or 0 for chunk in chunks}) if chunks else {}
            compared = {chunk: likeness[chunk.key] for chunk in chunks if chunk.key in likeness}
            scored = by_evidence(query, by_word, compared, steps) if compared else by_keyword(by_word, steps)
            ranked = rank_history(scored, steps, current_session or index.sources.current_session())[:limit]
        entries = index.reader.entries_of([match for _, match in ranked])
    if not ranked:
        return []

    # Ranks say nothing of whether even the best hit is any good, and that decides between code and history.
    best, best_entry = ranked[0], entries[0]
    closeness = similar.get(best.match.key or 0, 0) / _SURE_SIMILARITY
    scale = (0.3 + 0.7 * min(1, max(query.coverage(" ".join(best_entry.columns)), closeness))) / best.score
    return [
        _hit(index, query, match, entry, steps.get(match.step_id or 0), round(score * scale, 4))
        for (score, match), entry in zip(ranked, entries, strict=True)
    ]


def _by_word(index: TextIndex, query: Query, among: Among, limit: int) -> dict[Match, float]:
    found = index.reader.by_words(among, query.phrases, limit, all_of=query.required)
    if len(found) == limit and query.symbols and among.scope == "code":
        # A name's many uses can crowd out its one definition.
        symbols = [split_words(symbol) for symbol in query.symbols]
        found |= index.reader.by_words(among, symbols, _DEFINITIONS, all_of=query.required, names_only=True)
    if not found and not query.required and len(query.words) == 1 and len(query.words[0]) >= 3:
        found = index.reader.by_words(among, [query.words], limit, as_prefixes=True)
    return found


def _hit(index: TextIndex, query: Query, match: Match, entry: Entry, step: StepFacts | None, score: float) -> Hit:
    # Again, for a value that went into an env file after this text was indexed.
    text = masked(entry.text, index.masker)
    if step is None:
        return CodeHit(
            path=escape(match.path or b""),
            start_line=entry.start_line,
            end_line=entry.end_line,
            score=score,
            text=text,
            highlights=query.matches(text),
            defines=[index.masker.text(name) for name in entry.names],
            within=[index.masker.text(name) for name in entry.within],
        )
    return HistoryHit(
        step=step.id,
        score=score,
        text=text,
        highlights=query.matches(text),
        at=step.at,
        kind=step.kind,
        status=step.status,
        agent=step.agent,
        session_id=step.session_id,
        summary=index.masker.text(step.summary),
        prompt_id=step.prompt_id,
        prompt=step.prompt and index.masker.text(step.prompt),
    )
