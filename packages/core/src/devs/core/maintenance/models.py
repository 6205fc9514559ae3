"""What upkeep returns. Sizes are in bytes."""

from typing import Literal

from pydantic import Field

from devs.core.base.models import Result
from devs.core.connect import Connection
from devs.core.history.models import WriteResult


class Collection(Result):
    dry_run: bool
    versions: int  # dropped; each piece of a large file counts
    stored_bytes: int  # that those took
    bytes_before: int  # of the database and its WAL
    bytes_after: int
    through_event: int | None  # versions replaced up to here went, unless they are protected
    vault_entries: int = 0  # dropped from the vault
    vault_bytes: int = 0  # that those held
    vault_steps: list[int] = Field(default_factory=list)  # whose side effects can no longer be undone
    aged_outputs: int = 0  # results of calls that were cut down to their two ends
    aged_bytes: int = 0  # that this saved, apart from the search index


class Backup(Result):
    path: str
    size: int
    events: int
    head: str


class Erasure(Result):
    dry_run: bool
    step: int | None = None  # the tombstone; None if nothing matched
    events: int = 0  # whose text was redacted or removed
    steps: list[int] = Field(default_factory=list)
    versions: int = 0
    paths: list[str] = Field(default_factory=list)  # that had one of those versions
    vault_paths: list[str] = Field(default_factory=list)  # of which a copy went from the vault
    still_on_disk: list[str] = Field(default_factory=list)  # files that the next scan records again
    copies: list[str] = Field(default_factory=list)  # exports, backups and kept files, which are not touched
    omitted: list[str] = Field(default_factory=list)  # if there are any, it was done only in part
    notes: list[str] = Field(default_factory=list)


class Recovery(Result):
    root: str
    dry_run: bool = False
    action: Literal["none", "brought_back", "salvaged", "from_backup"] = "none"
    cause: str | None = None  # the first fault that was found
    kept: str | None = None  # where the file that was replaced is now
    events: int = 0
    lost_events: int = 0
    altered_events: int = 0  # kept, although they do not match their hash or have lost their text
    lost_versions: int = 0
    lost_paths: list[str] = Field(default_factory=list)  # that had one of those versions
    is_end_checked: bool = True  # False if no head was noted outside the record, so that a cut would not show
    rebuilt: list[str] = Field(default_factory=list)  # derived tables
    deleted_by: int | None = None  # the step to undo in order to get the project's files back
    finished: list[WriteResult] = Field(default_factory=list)  # writes that had been interrupted
    backup: str | None = None
    notes: list[str] = Field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        unfinished = any(write.omitted for write in self.finished)
        return not (self.lost_events or self.altered_events or self.lost_versions or unfinished)


class ProjectWorkspace(Result):
    name: str
    path: str


class KnownProject(Result):
    id: str
    name: str
    path: str
    workspaces: list[ProjectWorkspace]
    host: str
    created_at: str
    last_seen: str
    present: bool  # whether its recorder is still there
    disk_bytes: int  # the recorder, its survivors and its vault; a file that both link to counts once
    survivor_bytes: int  # the part of that which `forget` frees
    survivors: list[str]
    vault_bytes: int = 0  # part of both


class Removal(Result):
    root: str
    dry_run: bool
    connections: list[Connection]
    stopped_resident: bool
    deleted: list[str]
    notes: list[str]
