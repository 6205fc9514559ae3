"""What the files around a Claude Code subagent's transcript say about it."""

import json
import mmap
from pathlib import Path

from devs.core.agents.transcripts.reader import as_record, as_text


def task_description(path: str) -> str:
    """What the subagent was started for."""
    try:
        with open(path.removesuffix(".jsonl") + ".meta.json", "rb") as file:
            return as_text(as_record(json.load(file)).get("description"))
    except (OSError, ValueError):
        return ""


def offset_in_parent(path: str, record_id: str, start: int) -> int | None:
    """Where the parent's own conversation has that record, from `start` on.

    A subagent can open with a copy of that conversation, and its transcript is read before the parent's turn ends.
    """
    parent = next((f"{folder.parent}.jsonl" for folder in Path(path).parents if folder.name == "subagents"), None)
    if parent is None:
        return None
    try:
        with open(parent, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as lines:
            while (found := lines.find(json.dumps(record_id).encode(), start)) >= 0:
                lines.seek(lines.rfind(b"\n", 0, found) + 1)
                record, start = as_record(json.loads(lines.readline())), lines.tell()
                if record.get("uuid") == record_id and not record.get("isSidechain"):
                    return start
    except (OSError, ValueError):
        pass
    return None
