"""What sessions, plans, notes, state and briefings return."""

from typing import Any

from pydantic import Field

from devs.core.base.models import Result


class Message(Result):
    step: int
    at: str
    role: str | None
    text: str | None


class Session(Result):
    id: str
    agent: str
    external_id: str | None
    parent_id: str | None
    workspace: str
    host: str | None
    name: str | None
    description: str | None
    mode: str  # chat, plan or act
    status: str  # active, completed or interrupted
    started_at: str
    ended_at: str | None
    steps: int
    last_heard: str
    plan_id: int | None
    is_subagent: bool
    title: str | None = None  # its name, or else its first request
    messages: list[Message] = Field(default_factory=list)  # only from `show`


class OtherSession(Result):
    """A session in another workspace."""

    id: str
    agent: str
    status: str  # live or interrupted
    title: str | None
    last_heard: str
    workspace: str
    command: str  # that says where its work stands


class Task(Result):
    number: int
    title: str
    description: str
    files: list[str]
    depends_on: list[int]
    status: str  # pending, running, done, failed or skipped
    step: int | None  # its checkpoint, once it is done


class Plan(Result):
    id: int
    title: str
    overview: str
    status: str  # draft, approved, running, paused, interrupted, completed or discarded
    mirrored: bool  # from an agent's own todo list
    session_id: str | None
    updated_at: str
    tasks: list[Task]
    next_task: int | None
    warnings: list[str] = Field(default_factory=list)


class TodoFile(Result):
    path: str
    text: str
    dry_run: bool
    written: bool  # False for a dry run, or if it was current already


class Note(Result):
    step: int
    kind: str  # note, decision or handoff
    text: str
    at: str
    session_id: str | None


class Loop(Result):
    """A call that keeps failing in the same way."""

    session_id: str
    call: str
    times: int
    first_step: int
    last_step: int


class StateValue(Result):
    scope: str
    key: str
    value: Any


class BriefedFile(Result):
    path: str
    change: str
    certain: bool
    by: str | None


class BriefedCall(Result):
    step: int
    call: str
    status: str | None
    output: str
    files: list[BriefedFile]


class Briefing(Result):
    """`text` is what to hand to an agent. It keeps to the depth's budget; the other fields may say more."""

    text: str
    depth: str
    found: bool  # False if there is nothing to pick up
    session: Session | None = None
    plan: Plan | None = None
    goal: str | None = None
    latest_request: str | None = None
    notes: list[Note] = Field(default_factory=list)
    files: list[BriefedFile] = Field(default_factory=list)
    last_failure: BriefedCall | None = None
    in_flight: list[BriefedCall] = Field(default_factory=list)
    changed_since: list[BriefedFile] = Field(default_factory=list)
    elsewhere: list[OtherSession] = Field(default_factory=list)
    continued_in: str | None = None  # the session that took over
    discarded: bool = False
    warnings: list[str] = Field(default_factory=list)
