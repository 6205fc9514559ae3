"""Reading payloads in which any field may be missing or of another type."""

import json
from typing import Any

from devs.core.agents.events import Effect

Payload = dict[str, Any]
Description = tuple[Effect, tuple[str, ...], str | None]

_MAX_NUMBER = 2**40  # so that sums of many still fit in SQLite
_EARLIEST_MILLISECONDS = 10**12  # a smaller number is no time, or is in seconds
_CUT_MARK = "\n[... cut to fit ...]\n"


def member(source: Any, key: str) -> Any:
    return source.get(key) if isinstance(source, dict) else None


def string(source: Any, *keys: str) -> str | None:
    """The first of the fields that holds text."""
    for key in keys:
        value = member(source, key)
        if isinstance(value, str) and value:
            return value
    return None


def identifier(source: Any, *keys: str) -> str | None:
    """The first of the fields that holds text or a whole number, as text."""
    for key in keys:
        value = member(source, key)
        if type(value) in (str, int) and value != "":
            return str(value)
    return None


def decoded(value: Any) -> Any:
    """An object or a list that was sent as JSON inside a string. Anything else is returned as it is."""
    if not isinstance(value, str) or not value.startswith(("{", "[")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def session_id(payload: Any, *keys: str) -> str:
    found = identifier(payload, *keys)
    if found is None:
        raise ValueError(f"the payload has no {keys[0]}")
    return found


def items(source: Any, key: str) -> list[Any]:
    value = member(source, key)
    return value if isinstance(value, list) else []


def timestamp(source: Any, key: str) -> str | None:
    """An ISO 8601 time, or milliseconds since 1970, in the record's form. One without a zone is local time."""
    value = member(source, key)
    if not isinstance(value, str) and not (type(value) is int and value > _EARLIEST_MILLISECONDS):
        return None
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value / 1000, UTC)
        return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except (ValueError, OverflowError, OSError):
        return None


def whole_number(value: Any) -> int | None:
    """However it is written: 5, 5.0 or "5"."""
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            return None
    return int(value) if type(value) in (int, float) and abs(value) < _MAX_NUMBER and value % 1 == 0 else None


def as_count(value: Any) -> int:
    return max(whole_number(value) or 0, 0)


def token_counts(source: Any, read: str, written: str) -> dict[str, Any]:
    """The details of a `usage` event, given the agent's names for the input read from the cache and written to it."""
    names = {"input_tokens": "input_tokens", "cached_tokens": read, "output_tokens": "output_tokens"}
    names["cache_write_tokens"] = written
    return {ours: as_count(member(source, theirs)) for ours, theirs in names.items()}


def present(**details: Any) -> dict[str, Any]:
    """The details that have a value."""
    return {name: value for name, value in details.items() if value}


def paths_among(values: list[Any]) -> tuple[str, ...]:
    """The values that could name a file, each once."""
    return tuple(dict.fromkeys(value for value in values if isinstance(value, str) and value and "\0" not in value))


def named_paths(source: Any, *keys: str) -> tuple[str, ...]:
    return paths_among([member(source, key) for key in keys])


def edit_of(paths: tuple[str, ...]) -> Description:
    # An edit tool whose target cannot be made out may have changed anything.
    return ("edit" if paths else "any"), paths, None


def without(source: Any, *keys: str) -> Any:
    return {key: value for key, value in source.items() if key not in keys} if isinstance(source, dict) else source


def plain_text(content: Any) -> str:
    """The text of a result, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, (string(block, "text") for block in blocks)))


def fitted(text: str, limit: int) -> str:
    """`text` in at most `limit` bytes of UTF-8. The cut spares the end, which closes any quotation."""
    raw = text.encode("utf-8", "replace")
    if len(raw) <= limit:
        return raw.decode()
    tail = limit // 10
    head = limit - tail - len(_CUT_MARK)
    return raw[:head].decode("utf-8", "ignore") + _CUT_MARK + raw[-tail:].decode("utf-8", "ignore")
