"""What the record is made of: events, file changes and file versions."""

import stat
from collections.abc import Sequence
from typing import Any, NamedTuple

Json = dict[str, Any]

END = 2**62  # after every event, and above every id and count that SQLite is asked for
PENDING = "pending"  # the reason of a skipped file that is still to be read
# For a row of change_log. One that only adds a pending file's contents is no change made at that time.
NOT_READ_LATE = "(SELECT json_extract(facts, '$.completes') FROM event_log WHERE id = change_log.event_id) IS NULL"


class Version(NamedTuple):
    """What is at a path. Where a path has nothing, its version is None."""

    sha256: bytes | None  # empty for a folder; None if it exists but was not captured
    mode: int
    size: int

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


def is_known(version: Version | None) -> bool:
    """Whether the recorder can say exactly what was there: nothing, or something that it captured."""
    return version is None or version.sha256 is not None


def version_of(sha256: bytes | None, mode: int | None, size: int | None) -> Version | None:
    return None if mode is None else Version(sha256, mode, size or 0)


class Change(NamedTuple):
    path: bytes
    change: str  # added, modified, deleted, revealed or skipped
    old: Version | None
    new: Version | None
    private: bool = False
    reason: str | None = None
    certain: bool = True

    @property
    def alters_disk(self) -> bool:
        """False where only the recorder's view of the path changed."""
        if self.change == "revealed":  # a file too large to record has been cut short or replaced
            return bool(self.old and self.new and self.old.is_file and self.old.size != self.new.size)
        return self.reason != "ignored"


CHANGE_COLUMNS = "path, change, old_sha256, old_mode, old_size, sha256, mode, size, private, reason, certain"


def change_to_row(change: Change) -> tuple[Any, ...]:
    """The values of CHANGE_COLUMNS."""
    absent = (None, None, None)
    path, word, old, new, private, reason, certain = change
    return (path, word, *(old or absent), *(new or absent), int(private), reason, int(certain))


def change_from_row(row: Sequence[Any]) -> Change:
    return Change(row[0], row[1], version_of(*row[2:5]), version_of(*row[5:8]), bool(row[8]), row[9], bool(row[10]))


class Event(NamedTuple):
    id: int
    at: str
    origin: str
    kind: str
    workspace_id: int
    session_id: str | None
    step_id: int | None
    facts: Json
    payload: Json | None  # None once erased
    changes: Sequence[Change]
