"""The tokens in one of Claude Code's responses, which may have taken several requests and several models."""

from collections.abc import Iterator

from devs.core.agents.events import AgentEvent
from devs.core.agents.transcripts.reader import Reader, Record, as_record, as_records, as_text

_FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def usage_events(reader: Reader, response_id: str, model: str | None, usage: object) -> Iterator[AgentEvent]:
    """The response's own usage, and one more for each request that its totals leave out."""
    if not (counts := reader.readable_usage(usage, *_FIELDS, "iterations")):
        return
    iterations = as_records(counts.get("iterations"))
    # The totals leave out an advisor, a compaction and a model that declined to answer.
    answering = "fallback_message" if any(one.get("type") == "fallback_message" for one in iterations) else "message"
    has_totals = any(field in counts for field in _FIELDS)
    if has_totals:
        yield _event(reader, response_id, model, counts)
    for position, one in enumerate(iterations):
        if not (has_totals and one.get("type", "message") == answering) and reader.readable_usage(one, *_FIELDS):
            yield _event(reader, f"{response_id}/{position}", as_text(one.get("model")) or model, one)


def _event(reader: Reader, response_id: str, model: str | None, counts: Record) -> AgentEvent:
    read, by_lifetime = reader.tokens(counts, "cache_read_input_tokens"), as_record(counts.get("cache_creation"))
    written = reader.tokens(counts, "cache_creation_input_tokens") or sum(
        reader.tokens(by_lifetime, lifetime) for lifetime in by_lifetime
    )
    all_input = reader.tokens(counts, "input_tokens") + read + written
    output, for_an_hour = (
        reader.tokens(counts, "output_tokens"),
        reader.tokens(by_lifetime, "ephemeral_1h_input_tokens"),
    )
    return reader.usage(response_id, model, all_input, read, output, written, for_an_hour=for_an_hour)
