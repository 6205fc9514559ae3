"""What looking at the timeline and taking steps back return. Paths are relative to the workspace, and escaped."""

from typing import Any, Literal

from pydantic import Field

from devs.core.base.models import Result


class FileChange(Result):
    path: str
    change: str  # added, modified, deleted, revealed or skipped
    old_sha256: str | None = None
    sha256: str | None = None
    size: int | None = None
    old_mode: int | None = None
    mode: int | None = None
    is_folder: bool = False
    certain: bool = True
    private: bool = False
    reason: str | None = None
    lines_added: int | None = None  # None for a binary, large or private file, and once a version is pruned
    lines_removed: int | None = None


class StepEffect(Result):
    """Something that a step did beyond the recorded files: a row of the `side_effects` view."""

    kind: str  # ignored, database, git, outside or irreversible
    target: str
    change: str
    size: int | None = None
    restorable: bool
    destructive: bool  # something was lost
    note: str | None = None


class Step(Result):
    id: int
    end_event_id: int
    at: str
    workspace: str
    session_id: str | None
    seq: int | None
    prompt_id: int | None
    kind: str
    agent: str | None
    author: str | None
    git_branch: str | None
    git_commit: str | None
    summary: str
    status: str | None
    imported: bool
    gap: bool
    undone: bool = False
    partly_undone: bool = False
    pruned: bool = False  # a file version is gone that restoring or undoing it would need
    file_count: int = 0
    files: list[FileChange] = Field(default_factory=list)  # may be fewer than `file_count`
    side_effects: list[StepEffect] = Field(default_factory=list)


class StepDetail(Step):
    text: str | None = None
    tool: str | None = None
    command: str | None = None
    input: Any = None
    output: Any = None
    cwd: str | None = None
    patch: str = ""


class Diff(Result):
    old_step: int
    new_step: int | None  # None for the disk
    files: list[FileChange]
    patch: str  # bytes that are not UTF-8 appear as \xNN; `patch_bytes` is exact
    patch_bytes: bytes = Field(default=b"", exclude=True, repr=False)
    omitted: list["Omission"]


class Hunk(Result):
    """One unbroken run of changed lines, numbered as the file is on disk. A deletion goes by the line after it."""

    path: str
    start: int
    end: int
    lines: str  # PATH:START-END, as `undo --lines` takes it
    added: int
    removed: int
    whole_file: bool  # it was created or deleted, or is not text, so it has no smaller parts
    patch: str
    command: str | None = None  # in a review: the one that takes back this hunk alone


class ManifestEntry(Result):
    path: str
    type: Literal["file", "link", "folder"]
    sha256: str | None  # None for a folder, and for a file that was not captured
    size: int
    mode: int
    private: bool


class Manifest(Result):
    step: int
    hash: str  # equal for equal trees
    files: list[ManifestEntry]  # a folder is listed only if it is empty


class Omission(Result):
    path: str
    reason: str


class FileWrite(Result):
    path: str
    action: Literal["created", "modified", "deleted"]
    is_folder: bool = False
    merged: bool = False  # later edits were kept
    certain: bool = True


class ReversedCall(Result):
    step: int
    summary: str
    prompt_step: int | None
    prompt: str | None  # the start of the prompt that the step answered


class WriteResult(Result):
    """Of an undo, redo, restore or merge."""

    kind: str
    summary: str
    step: int | None  # the step that records it; None for a dry run, or if there was nothing to do
    dry_run: bool
    steps: list[int]  # those taken back
    files: list[FileWrite]
    omitted: list[Omission]  # if there are any, it was done only in part
    notes: list[str]
    calls: list[ReversedCall] = Field(default_factory=list)  # of an undo, the last 20 of `steps`
    briefing: str | None = None  # after a restore, where the work stood at that step


class Snapshot(Result):
    step: int
    name: str | None
    message: str | None
    author: str | None
    at: str
    files: int
