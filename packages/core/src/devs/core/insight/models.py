"""What `why`, `bisect`, `stats` and `export` return."""

from typing import Literal

from pydantic import Field

from devs.core.base.models import Result
from devs.core.history.models import StepDetail

# `initial` is what was there when recording began, and `unknown` what changed while it was held up.
Source = Literal["agent", "user", "git", "initial", "devs", "unknown"]
Grouping = Literal["session", "agent", "tool", "day", "model", "branch", "prompt"]
ExportFormat = Literal["sqlite", "jsonl", "parquet", "atif", "otlp"]


class Origin(Result):
    """A step that wrote some of the lines."""

    step: int
    source: Source
    at: str
    workspace: str
    path: str  # what the file was called then
    agent: str | None
    author: str | None
    session_id: str | None
    summary: str
    prompt_id: int | None
    prompt: str | None
    certain: bool  # False if another step was running, and may have written them


class Line(Result):
    number: int
    text: str
    step: int | None  # None for an edit on disk that is not recorded yet
    exact: bool  # False means "at or before that step": the version before it is no longer kept
    from_git: bool = False  # git brought it during that step, which may have written other lines itself


class Why(Result):
    path: str
    line_count: int  # of the whole file
    deleted: bool  # the file is gone, and these are its last lines
    lines: list[Line]
    origins: list[Origin]  # newest first


class Trial(Result):
    step: int
    verdict: Literal["good", "bad", "skipped"]
    exit_status: int | None  # None if it timed out, or never ran
    seconds: float
    note: str | None = None
    output: str = ""  # its end


class Bisection(Result):
    step: int | None  # None if skipped states hide which of the `suspects` it was
    suspects: list[int]
    culprit: StepDetail | None
    prompt: str | None
    undo: str | None  # the command that takes it back
    output: str  # the end of what the command printed when it first failed
    trials: list[Trial]
    linked: list[str]  # the folders that the scratch copy borrowed
    notes: list[str]


class StatsRow(Result):
    key: str  # the session's id, the prompt's step, or the agent, tool, day, model or branch
    agent: str | None = None  # this and `title` are for a session or a prompt
    title: str | None = None
    prompts: int = 0
    calls: int = 0
    failures: int = 0
    denied: int = 0
    seconds: float = 0  # spent in calls that ended
    files: int = 0  # distinct paths that its calls changed
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int | None = None  # part of the input; None if no response's are known
    responses: int = 0
    cost_usd: float | None = None  # an estimate, of the responses that have a price; None if none has
    unpriced_models: list[str] = Field(default_factory=list)
    unknown_cache_writes: int = 0  # responses that the first release recorded
    cost_note: str | None = None  # those two in words


class Exported(Result):
    path: str
    format: ExportFormat
    rows: dict[str, int]  # by table
    files_written: int = 1  # in a folder, those that were new or different
