"""Forks a Copilot CLI session through its headless server."""

from collections.abc import Iterator
from pathlib import Path

from devs.core.agents.copilot.transcript import CopilotReader
from devs.core.agents.forks import Cut, Entry, Fork, call, find_transcript, helper, read_records
from devs.core.agents.transcripts.reader import as_record, as_text, as_time


def fork(cut: Cut) -> Fork:
    path = find_transcript(CopilotReader.candidates(cut.root), f"/{cut.session}/events.jsonl")
    dropped = cut.first_dropped(list(_entries(path)))
    request = {"sessionId": cut.session, **({"toEventId": dropped.key} if dropped else {})}
    with helper(cut, "--headless", "--stdio") as server:
        session = call(server, "sessions.fork", request, has_headers=True)["sessionId"]
    return Fork(session, [f"--resume={session}"])


def _entries(path: Path) -> Iterator[Entry]:
    """Its hooks give calls no ids, so a step is found by its time."""
    for record in read_records(path):
        kind, key, at = record.get("type"), as_text(record.get("id")), as_time(record.get("timestamp"))
        if at and kind == "user.message":
            yield Entry(key, at, as_text(as_record(record.get("data")).get("content")))
        elif at and kind == "assistant.turn_start":  # one response
            yield Entry(key, at)
