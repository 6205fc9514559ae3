"""Forks a Codex thread through its app server, which cuts only between turns."""

from devs.core.agents.codex.transcript import CALLS, CodexReader
from devs.core.agents.forks import CannotForkError, Cut, Entry, Fork, call, find_transcript, helper, read_records
from devs.core.agents.transcripts.reader import Record, as_record, as_text, as_time, text_of


def fork(cut: Cut) -> Fork:
    entries = _entries(list(read_records(find_transcript(CodexReader.candidates(cut.root), f"{cut.session}.jsonl"))))
    dropped = cut.first_dropped(entries)
    kept, rest = (entries[: entries.index(dropped)], entries[entries.index(dropped) :]) if dropped else (entries, [])
    turn = kept[-1]
    # A turn of which only the closing reply is past the cut stays whole: the files are as that reply describes them.
    ends_early = any(entry.key == turn.key and entry.calls for entry in rest)
    last_turn = next((entry.key for entry in reversed(kept) if not ends_early or entry.key != turn.key), None)
    if not last_turn:
        raise CannotForkError("Codex cuts only between turns, and that step is in the first")
    with helper(cut, "app-server") as server:
        call(server, "initialize", {"clientInfo": {"name": "devs", "version": "1"}})
        made = call(server, "thread/fork", {"threadId": cut.session, "lastTurnId": last_turn, "excludeTurns": True})
    thread = made["thread"]["id"]
    return Fork(thread, ["resume", thread], ends_early=ends_early)


def _entries(records: list[Record]) -> list[Entry]:
    """Each has its turn's id as its key."""
    entries, turn = [], ""
    for record in records:
        payload, at = as_record(record.get("payload")), as_time(record.get("timestamp"))
        kind, item = payload.get("type"), as_record(payload.get("item"))
        if kind == "task_started":
            turn = as_text(payload.get("turn_id"))
        elif at and (kind == "user_message" or (kind == "item_completed" and item.get("type") == "UserMessage")):
            entries.append(Entry(turn, at, text_of(payload.get("message", item.get("content")))))
        elif at and kind in CALLS:
            entries.append(Entry(turn, at, calls=(as_text(payload.get("call_id")),)))
        elif at and kind == "message" and payload.get("role") == "assistant":
            entries.append(Entry(turn, at))
    return entries
