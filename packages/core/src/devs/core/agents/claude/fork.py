"""Forks a Claude Code conversation by copying its transcript up to the cut.

Its own `--resume-session-at` is for print mode.
"""

import itertools
import uuid

from devs.core.agents.claude.transcript import ClaudeReader
from devs.core.agents.forks import Cut, Entry, Fork, find_transcript, read_records, write_records
from devs.core.agents.transcripts.reader import Record, as_record, as_records, as_text, as_time, text_of


def fork(cut: Cut) -> Fork:
    path = find_transcript(ClaudeReader.candidates(cut.root), f"/{cut.session}.jsonl")
    # The records without an id are bookkeeping, and some name a prompt before its own record does.
    records = [record for record in read_records(path) if record.get("uuid") and not record.get("isSidechain")]
    dropped, session = cut.first_dropped(_entries(records)), str(uuid.uuid4())
    kept = itertools.takewhile(lambda record: not dropped or record["uuid"] != dropped.key, records)
    write_records(path.with_name(f"{session}.jsonl"), ({**record, "sessionId": session} for record in kept))
    # It looks for a session among those that began in the current folder.
    return Fork(session, ["--resume", session], as_text(records[0].get("cwd")) or None)


def _entries(records: list[Record]) -> list[Entry]:
    entries: dict[str, Entry] = {}
    for record in records:
        message, at = as_record(record.get("message")), as_time(record.get("timestamp"))
        blocks, key = as_records(message.get("content")), record["uuid"]
        is_result = any(block.get("type") == "tool_result" for block in blocks)
        if at and record.get("type") == "assistant":  # a response has a record for each of its blocks
            first = entries.setdefault(response := as_text(message.get("id")) or key, Entry(key, at))
            calls = (as_text(block.get("id")) for block in blocks if block.get("type") == "tool_use")
            entries[response] = first._replace(calls=(*first.calls, *calls))
        elif at and record.get("type") == "user" and not (record.get("isMeta") or is_result):
            entries[key] = Entry(key, at, text_of(message.get("content")))
    return list(entries.values())
