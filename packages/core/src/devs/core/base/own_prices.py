"""The `prices` setting: a person's own dollars for a million tokens, by model."""

import re
from typing import Any

EXAMPLE = "my-model input=3 output=15 cache_read=0.3 cache_write=3.75"
_FIELDS = ("input", "output", "cache_read", "cache_write")
_MAX_PRICE = 1_000_000


def parse_prices(text: str) -> dict[str, dict[str, float]]:
    """Each model's prices, of which the last given count. Raises ValueError with what it expects."""
    models = {}
    for entry in filter(None, map(str.strip, re.split(r"[;\n]", text))):
        model, *pairs = re.split(r",?\s+", re.sub(r"\s*=\s*", "=", entry.rstrip(",")))
        prices = {}
        for pair in pairs:
            spelling, _, amount = pair.partition("=")
            field = spelling.lower().replace("-", "_")
            if field not in _FIELDS or field in prices:
                raise ValueError(f"like {EXAMPLE!r}, with each price once ({pair!r} does not fit)")
            if not re.fullmatch(r"\$?(\d+\.?\d*|\.\d+)(e-\d+)?", amount) or float(amount.lstrip("$")) > _MAX_PRICE:
                raise ValueError(f"dollars for a million tokens, such as 3.75 ({pair!r} does not fit)")
            prices[field] = float(amount.lstrip("$"))
        if not {"input", "output"} <= prices.keys() or "=" in model or not model.isprintable():
            raise ValueError(f"like {EXAMPLE!r} ({entry!r} needs a model, an input and an output)")
        models[model.lower().removesuffix(":")] = prices
    return models


def prices_text(raw: object) -> str:
    """The setting as one line, from text, a list of entries, or a TOML table with a table for each model."""
    entries = _table_entries(raw, "") if isinstance(raw, dict) else raw if isinstance(raw, list) else [raw]
    models = parse_prices(";".join(map(str, entries)))
    return "; ".join(
        " ".join([model, *(f"{field}={price:.12g}" for field, price in prices.items())])
        for model, prices in models.items()
    )


def _table_entries(table: dict[str, Any], model: str) -> list[str]:
    pairs = [f"{name}={value}" for name, value in table.items() if not isinstance(value, dict)]
    entries = [" ".join([model, *pairs])] if pairs else []
    for name, value in table.items():
        if isinstance(value, dict):  # TOML reads [prices.gpt-4.1] as a table "1" within "gpt-4"
            entries += _table_entries(value, f"{model}.{name}" if model else name)
    return entries
