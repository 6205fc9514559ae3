"""The rules that order chunks of code: favour definitions and file names, and demote tests and the like."""

import functools
import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from devs.core import escape, stem
from devs.memory.query import Query
from devs.memory.ranking.fusion import Scored, best_first
from devs.memory.text.languages import PROSE, language_of
from devs.memory.text.words import split_words

# Lifts are on the scale of fusion, where first place is 1 and tenth about a half.
_DEFINES_THE_QUERY = 1.0
_DEFINES_A_NAME_IN_IT = 0.4
_NAME_IS_ALIKE = 0.3
_FILE_NAME_IS_ALIKE = 0.7
_FOLDER_NAME_IS_ALIKE = 0.5
_SUPPORT_FROM_THE_SAME_FILE = 0.1
_EACH_FURTHER_HIT_IN_A_FILE = 0.5
_PROSE_OR_DATA = 0.8


class _DemotedKind(NamedTuple):
    """A kind of file that is seldom what is wanted, unless the query has one of `asked_for`."""

    pattern: str
    weight: float
    asked_for: str


_SIDELINES = (
    _DemotedKind(
        r"(^|/)(tests?|__tests__|specs?|e2e|testdata|fixtures|__mocks__|__snapshots__)/"
        r"|(^|/)(test[_-][^/]*|conftest\.py|tests\.\w+)$|([_.-](test|spec)s?|[a-z]Tests?)\.\w+$",
        0.4,
        "test spec fixture mock",
    ),
    _DemotedKind(
        r"(^|/)_?(examples?|samples?|demos?|docs?_src|bench(es|marks?)?)/", 0.5, "example sample demo benchmark"
    ),
    _DemotedKind(
        r"(^|/)(vendor|_vendor|third[_-]?party|dist|generated|legacy|deprecated)/|(_pb2|\.pb|[._]generated)\.\w+$",
        0.5,
        "vendor generated legacy deprecated",
    ),
    _DemotedKind(
        r"(?i:(^|/)(changelog|changes|history|news|licen[sc]e|copying)(\.(md|rst|txt))?$)", 0.5, "changelog license"
    ),
    _DemotedKind(r"\.(d\.ts|pyi)$", 0.7, "type stub"),
)
# Such a file is known by its folder.
_FOLDER_FILES = frozenset({"__init__", "index", "mod", "lib", "main"})


def rank_code(query: Query, fused: Sequence[Scored]) -> list[Scored]:
    by_file: dict[bytes, list[Scored]] = {}
    for scored in best_first(fused):
        by_file.setdefault(scored.match.path or b"", []).append(scored)
    ranked = []
    for raw_path, found in by_file.items():
        path = escape(raw_path)
        is_code = language_of(path) not in PROSE
        lift = _file_name_lift(query, path) + _SUPPORT_FROM_THE_SAME_FILE * sum(score for score, _ in found[1:4])
        weight = _weight_of_file(query, path)
        for score, match in best_first(
            Scored(score + lift + _definition_lift(query, match.names, is_code), match) for score, match in found
        ):
            ranked.append(Scored(score * weight, match))
            weight *= _EACH_FURTHER_HIT_IN_A_FILE
    return best_first(ranked)


def _definition_lift(query: Query, defined: str, is_code: bool) -> float:
    best = 0.0
    for name in defined.splitlines():
        if is_code and name in query.symbols:
            return _DEFINES_THE_QUERY if query.is_symbol else _DEFINES_A_NAME_IN_IT
        best = max(best, _overlap(query, name))
    return _NAME_IS_ALIKE * best


def _file_name_lift(query: Query, path: str) -> float:
    folder, file = posixpath.split(path)
    name = file.lstrip(".").partition(".")[0]
    by_folder = _overlap(query, posixpath.basename(folder)) if name in _FOLDER_FILES else 0
    return max(_FILE_NAME_IS_ALIKE * _overlap(query, name), _FOLDER_NAME_IS_ALIKE * by_folder)


def _overlap(query: Query, name: str) -> float:
    """From 0 to 1: how much of the name is in the query, and less so how much of the query is in the name."""
    stems = _stems(name)
    if not stems or not query.forms:
        return 0
    if len(query.words) > 1 and stem("".join(query.words)) == stems[0]:
        return 1 / len(stems)
    asked = len({position for word in stems for position in _places_in_query(word, query.forms)})
    return min(1, asked / len(stems)) * float((asked / len(query.forms)) ** 0.25)


@functools.lru_cache(maxsize=5000)
def _places_in_query(word: str, query_forms: tuple[frozenset[str], ...]) -> tuple[int, ...]:
    """A shared start counts too, since stems alone miss pairs such as `compose` and `composition`."""
    return tuple(
        position
        for position, forms in enumerate(query_forms)
        if word in forms
        or any(form.startswith(word) or word.startswith(form) for form in forms if min(len(form), len(word)) >= 4)
    )


@functools.lru_cache(maxsize=20_000)
def _stems(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(stem, split_words(name))))


def _weight_of_file(query: Query, path: str) -> float:
    asked = frozenset().union(*query.forms)
    weight = _PROSE_OR_DATA if language_of(path) in (*PROSE, "data") else 1.0
    for sideline in _SIDELINES:
        if re.search(sideline.pattern, path) and asked.isdisjoint(_stems(sideline.asked_for)):
            weight *= sideline.weight
    return weight
