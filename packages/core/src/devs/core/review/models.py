"""What a review holds. Paths are relative to the workspace, and escaped."""

from typing import Literal

from pydantic import Field

from devs.core.base.models import Result
from devs.core.history.models import Hunk, Omission

CheckKind = Literal["test", "lint", "build", "custom"]
CheckStatus = Literal["passed", "failed", "unknown"]


class ReviewedPrompt(Result):
    step: int
    at: str
    agent: str | None
    session_id: str | None
    text: str
    reply: str | None = None  # the agent's last, in that turn


class ReviewedFile(Result):
    path: str
    change: str  # added, modified, deleted, revealed or skipped
    added: int | None  # lines; None for a binary, large or private file, and once a version is pruned
    removed: int | None
    steps: list[int]  # those that changed it
    is_folder: bool = False
    private: bool = False
    certain: bool = True
    hunks: list[Hunk] | None = None  # only on request: what can still be taken back, at its lines on disk
    patch: str | None = Field(default=None, exclude=True)  # only on request: its net change


class Check(Result):
    step: int
    command: str
    kind: CheckKind
    status: CheckStatus
    evidence: str | None = None  # the runner's summary line that the status was read from, or why it is unknown


class TestChange(Result):
    __test__ = False  # pytest would collect it wherever it is imported

    path: str
    change: Literal["deleted", "skipped"]
    name: str  # of the test that is gone, or the line that skips one; empty for a whole file


class Decision(Result):
    step: int
    text: str


class ReviewedEffect(Result):
    """A row of the `side_effects` view."""

    step: int
    kind: str
    target: str
    change: str
    size: int | None
    restorable: bool


class StoppedCall(Result):
    step: int
    call: str
    reason: str | None


class ReviewedCommit(Result):
    commit: str
    subject: str
    steps: list[int]
    prompts: list[int]


class Review(Result):
    title: str  # what was reviewed, such as "the turn of step 12"
    prompts: list[ReviewedPrompt]
    reply: str | None  # the agent's last
    files: list[ReviewedFile]
    checks: list[Check]
    unchecked: list[str]  # the files that changed after the last passing check
    verdict: str  # the checks, in a sentence or two
    test_changes: list[TestChange]
    decisions: list[Decision]
    side_effects: list[ReviewedEffect]
    stopped: list[StoppedCall]
    commits: list[ReviewedCommit] = Field(default_factory=list)  # of a git range: those that agents' steps are behind
    other_commits: list[str] = Field(default_factory=list)  # the rest of the range, which is left out
    steps: list[int]  # the calls whose changes these are
    calls: int  # all calls, those that changed nothing included
    cost_usd: float | None = None  # an estimate; None if no response was recorded, or none has a price
    cost_note: str | None = None  # what it leaves out
    omitted: list[Omission]  # files whose change cannot be worked out
    notes: list[str]
    choice: str | None = None  # the options of `undo` and `diff` for the same steps, such as "--prompt 12"
    next: list[str]  # commands to paste

    @property
    def effects_that_happened(self) -> list[ReviewedEffect]:
        """`side_effects`, without the guard's verdicts on calls, and the index, which every commit changes."""
        effects = (one for one in self.side_effects if not (one.kind == "git" and one.target.endswith("/index")))
        return [one for one in effects if one.kind != "irreversible" or one.change == "ran"]

    def markdown(self) -> str:
        """For a pull request. Recorded text is inert in it: no link, mention, image or HTML takes effect."""
        from devs.core.review.markdown import render

        return render(self)
