"""What searches return. `--json` and the MCP server give these as they are."""

from typing import Literal

from devs.core import Result

Mode = Literal["hybrid", "keyword", "semantic"]
IndexState = Literal["off", "indexing", "indexed", "interrupted", "error"]


class CodeHit(Result):
    source: Literal["code"] = "code"
    path: str
    start_line: int
    end_line: int
    score: float
    text: str
    highlights: list[tuple[int, int]]  # start and end in `text`, in characters
    defines: list[str]
    within: list[str]


class HistoryHit(Result):
    source: Literal["history"] = "history"
    step: int
    score: float
    text: str
    highlights: list[tuple[int, int]]
    at: str
    kind: str
    status: str | None
    agent: str | None
    session_id: str | None
    summary: str
    prompt_id: int | None
    prompt: str | None


Hit = CodeHit | HistoryHit


class SearchResult(Result):
    query: str
    mode: Mode  # the one that was used
    hits: list[Hit]
    notices: list[str]  # for the user: why the answer may be less than was asked for


class FoundLine(Result):
    path: str
    line: int
    text: str
    highlights: list[tuple[int, int]]
    step: int | None = None  # for a line that is gone: the last step that wrote a version with it


class IndexStatus(Result):
    state: IndexState  # of the vectors
    started_at: str | None
    finished_at: str | None
    files: int
    steps: int
    chunks: int
    languages: dict[str, int]
    vectors: int
    pending: int  # chunks not yet checked for a vector
    tokens: int  # that the model has read for this store
    model: str
    last_error: str | None
