"""What a response cost: at a person's own prices, or else at the list prices that genai-prices ships."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from devs.core.base.errors import DevsError
from devs.core.base.own_prices import parse_prices
from devs.core.base.settings import problem_with
from devs.core.store.store import Store

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, Provider


class Usage(NamedTuple):
    """A row of usage_rows."""

    session_id: str
    at: str
    event_id: int
    model: str | None
    input_tokens: int
    cached_tokens: int
    cache_write_tokens: int | None
    cache_write_1h_tokens: int | None
    output_tokens: int
    is_total: int


class Rates(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float
    request: float = 0  # dollars for each


class Prices:
    """It reads only the library's bundled data, and never asks it to update."""

    def __init__(self, store: Store) -> None:
        if problem := problem_with("prices", store.location.recorder_dir):
            raise DevsError(problem, "correct the price there, or remove it")
        self._own = parse_prices(store.settings.prices or "")
        self._models: dict[str, Callable[[Usage], Rates | None]] = {}

    def cost(self, usage: Usage) -> float | None:
        """In dollars; None if the model has no price. Unknown cache writes count as plain input."""
        model = (usage.model or "").strip().lower()
        if model not in self._models:
            self._models[model] = self._rates_of(model)
        if (rates := self._models[model](usage)) is None:
            return None
        read, written = usage.cached_tokens, usage.cache_write_tokens or 0
        for_an_hour = min(usage.cache_write_1h_tokens or 0, written)
        dollars = (
            max(usage.input_tokens - read - written, 0) * rates.input
            + read * rates.cache_read
            + (written - for_an_hour) * rates.cache_write
            + for_an_hour * rates.cache_write_1h
            + usage.output_tokens * rates.output
        )
        return round(dollars / 1e6 + rates.request, 12)

    def provider(self, model: str | None) -> str | None:
        """Who offers the model, as the price list names them."""
        listed = _listed_model(model.strip().lower()) if model else None
        return listed[0].id if listed else None

    def _rates_of(self, model: str) -> Callable[[Usage], Rates | None]:
        # Only * is special: a name such as opus[1m] has brackets of its own.
        matching = (own for name, own in reversed(self._own.items()) if fnmatchcase(model, name.replace("[", "[[]")))
        if own := self._own.get(model) or next(matching, None):
            write = own.get("cache_write", own["input"])
            rates = Rates(own["input"], own.get("cache_read", own["input"]), write, write, own["output"])
            return lambda _: rates
        listed = _listed_model(model) if model else None
        return _ListPrices(listed[1]).rates if listed else lambda _: None


class _ListPrices:
    """One model's rates by date and size of request. The library's own sum takes 30 times as long for each response."""

    def __init__(self, model: ModelInfo) -> None:
        self._model = model
        self._tiers: dict[int, list[tuple[int, Rates]]] = {}

    def rates(self, usage: Usage) -> Rates | None:
        price = self._model.get_prices(datetime.fromisoformat(usage.at))
        if id(price) not in self._tiers:
            self._tiers[id(price)] = list(_tiers(price))
        size = 0 if usage.is_total else usage.input_tokens  # a session's sum is no long request
        return next((rates for start, rates in self._tiers[id(price)] if size > start), None)


def _tiers(price: ModelPrice) -> Iterator[tuple[int, Rates]]:
    """The rates for requests with more input than each size, the largest first."""
    from genai_prices.types import TieredPrices, calc_unit_price

    def rate(name: str, size: int, otherwise: float = 0) -> float:
        listed = getattr(price, name)
        return otherwise if listed is None else float(calc_unit_price(listed, 1, size, 1))

    if price.input_mtok is None:
        return
    starts = {tier.start for one in vars(price).values() if isinstance(one, TieredPrices) for tier in one.tiers}
    for start in sorted({-1, *starts}, reverse=True):
        size = start + 1
        plain = rate("input_mtok", size)
        read, write = rate("cache_read_mtok", size, plain), rate("cache_write_mtok", size, plain)
        hour, output = rate("cache_write_1h_mtok", size, write), rate("output_mtok", size)
        yield start, Rates(plain, read, write, hour, output, rate("requests_kcount", size) / 1000)


@lru_cache
def _listed_model(model: str) -> tuple[Provider, ModelInfo] | None:
    from genai_prices.data_snapshot import get_snapshot

    # Agents that reach many providers write PROVIDER/MODEL, and Bedrock writes REGION.MAKER.MODEL.
    provider, _, rest = model.partition("/")
    names: list[tuple[str | None, str]] = [(None, model)]
    if rest:
        names = [(provider, rest), ("openrouter", model), (None, model.rpartition("/")[2])]
    elif "." in model:
        names.append(("aws", model))
    for provider_id, name in names:
        with suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, provider_id, None)
    return None
