"""Forks a pi session by copying its file up to the cut, as its own fork does."""

import itertools
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime

from devs.core.agents.forks import Cut, Entry, Fork, find_transcript, read_records, write_records
from devs.core.agents.pi.transcript import PiReader
from devs.core.agents.transcripts.reader import Record, as_record, as_records, as_text, as_time, text_of


def fork(cut: Cut) -> Fork:
    path = find_transcript(PiReader.candidates(cut.root), f"_{cut.session}.jsonl")
    header, *records = read_records(path)
    dropped, session, now = cut.first_dropped(list(_entries(records))), str(uuid.uuid4()), datetime.now(UTC)
    kept = itertools.takewhile(lambda record: not dropped or record.get("id") != dropped.key, records)
    header |= {"id": session, "timestamp": as_time(now.isoformat()), "parentSession": str(path)}
    write_records(copy := path.with_name(f"{now:%Y-%m-%dT%H-%M-%S}-000Z_{session}.jsonl"), [header, *kept])
    return Fork(session, ["--session", str(copy)])


def _entries(records: list[Record]) -> Iterator[Entry]:
    for record in records:
        message, key = as_record(record.get("message")), as_text(record.get("id"))
        content, at = message.get("content"), as_time(record.get("timestamp"))
        if at and message.get("role") == "user":
            yield Entry(key, at, text_of(content))
        elif at and message.get("role") == "assistant":
            yield Entry(key, at, calls=tuple(as_text(block.get("id")) for block in as_records(content)))
