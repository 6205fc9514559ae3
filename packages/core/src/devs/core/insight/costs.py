"""Placing each model response among the steps, and adding up what responses cost."""

import json
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from devs.core.insight.prices import Prices, Usage
from devs.core.store.queries import StepRow
from devs.core.store.store import Store

USAGE_COLUMNS = ", ".join(f"s.{name}" for name in Usage._fields)
UNKNOWN_MODEL = "(unknown)"
_MAX_NAMED_MODELS = 3


class Place(NamedTuple):
    """The step that a response follows."""

    at: str
    step: int
    prompt: int | None
    branch: str | None


@dataclass
class Tally:
    responses: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int | None = None
    output_tokens: int = 0
    cost_usd: float | None = None
    unpriced_models: set[str] = field(default_factory=set)
    unknown_cache_writes: int = 0

    def add(self, usage: Usage, cost: float | None) -> None:
        self.responses += 1
        self.input_tokens += usage.input_tokens
        self.cached_tokens += usage.cached_tokens
        self.output_tokens += usage.output_tokens
        if usage.cache_write_tokens is None:
            self.unknown_cache_writes += 1
        else:
            self.cache_write_tokens = (self.cache_write_tokens or 0) + usage.cache_write_tokens
        if cost is not None:
            self.cost_usd = round((self.cost_usd or 0) + cost, 12)
        elif usage.input_tokens or usage.output_tokens:
            self.unpriced_models.add(usage.model or UNKNOWN_MODEL)


def cost_note(unpriced_models: Collection[str], unknown_cache_writes: int) -> str | None:
    """What an estimate leaves out."""
    sentences = []
    if unpriced_models:
        more = len(unpriced_models) - _MAX_NAMED_MODELS
        names = ", ".join(sorted(unpriced_models)[:_MAX_NAMED_MODELS]) + (f" and {more} more" if more > 0 else "")
        sentences.append(f"Not priced, and left out: {names}.")
    if unknown_cache_writes:
        responses = f"{unknown_cache_writes:,} older response{'s' * (unknown_cache_writes > 1)}"
        sentences.append(f"Cache writes are unknown for {responses}, and priced as plain input.")
    return " ".join(sentences) or None


def placed(store: Store, rows: Iterator[Usage]) -> Iterator[tuple[Usage, Place]]:
    """`rows` must come session by session. A session's total follows no one step, and answers no one prompt."""
    for session, responses in groupby(rows, attrgetter("session_id")):
        places = _places(store, session)
        for usage in responses:
            before = bisect_right(places, (usage.at, usage.event_id), key=lambda place: place[:2])
            place = places[max(before - 1, 0)] if places else Place(usage.at, 0, None, None)
            yield usage, place._replace(step=0, prompt=None) if usage.is_total else place


def _places(store: Store, session: str) -> list[Place]:
    query = "SELECT at, id, prompt_id, git_branch FROM step_rows WHERE session_id = {} ORDER BY at, id"
    parent = "(SELECT parent_id FROM session_rows WHERE id = ? AND is_subagent)"
    return [Place(*row) for row in store.rows(query.format("?"), session) or store.rows(query.format(parent), session)]


def cost_of_steps(store: Store, steps: list[StepRow]) -> Tally:
    """The responses that follow these steps, or answer the prompts among them."""
    chosen = {step.id for step in steps}
    sessions = json.dumps(list({step.session_id for step in steps}))
    rows = store.stream(
        f"SELECT {USAGE_COLUMNS} FROM usage_rows s WHERE session_id IN (SELECT value FROM json_each(?1) UNION"
        " SELECT id FROM session_rows WHERE is_subagent AND parent_id IN (SELECT value FROM json_each(?1)))"
        " ORDER BY session_id",
        sessions,
    )
    tally, prices = Tally(), Prices(store)
    for usage, place in placed(store, map(Usage._make, rows)):
        if place.step in chosen or place.prompt in chosen or (usage.is_total and _is_whole(store, usage, chosen)):
            tally.add(usage, prices.cost(usage))
    return tally


def _is_whole(store: Store, total: Usage, chosen: set[int]) -> bool:
    own = "SELECT id FROM step_rows WHERE session_id = ? AND kind IN ('prompt', 'tool')"
    return all(step in chosen for (step,) in store.rows(own, total.session_id))
