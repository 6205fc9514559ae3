"""The tools that read the record."""

from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from devs import core
from devs.core import DevsError
from devs.mcp.tool import AT_A_GLANCE, SCANS_FOR_ITSELF, Answer, Count, Number, Setting, Step, Tool

_SQL_SECONDS = 5
_SQL_ROWS = 200


class Status(Tool):
    """Is devs recording; live sessions, the plan, problems. depth=comprehensive also finds unrecorded changes."""

    seconds_between_scans = AT_A_GLANCE

    def run(self, setting: Setting) -> Answer:
        if self.depth == "comprehensive":
            return Answer(setting.recorder.status())
        return Answer(setting.recorder.status(look_at_disk=False), unknown=("change_count", "changes"))


class Log(Tool):
    """The latest steps (prompts, tool calls, snapshots, undos), oldest first, with the files that each changed.
    Calls to these tools show only at depth=comprehensive."""

    spans_workspaces = True
    seconds_between_scans = AT_A_GLANCE

    path: str | None = None
    limit: Count | None = None
    session: str | None = Field(None, description="only this session's")
    agent: str | None = None
    kind: str | None = Field(None, description="prompt, tool, snapshot, outside, note...")
    since: Step | None = None
    before: Number | None = None

    def run(self, setting: Setting) -> Answer:
        limit = self.limit or self.by_depth(5, 10, 30)
        found = setting.recorder.timeline.log(
            self.path,
            limit=limit + (2 if setting.call.step else 1),
            session=self.session,
            agent=self.agent,
            kind=self.kind,
            since=self.since,
            before=self.before,
            workspace=self.workspace,
            files=self.by_depth(0, 5, 20),
            count_lines=self.depth == "comprehensive",  # it has to read both versions of each file
            own_calls=self.depth == "comprehensive",
        )
        steps = [step for step in found if step.id != setting.call.step]
        return Answer(steps[-limit:], has_more=len(steps) > limit, older=lambda step: f"before={step['id']}")


class Show(Tool):
    """One step in full: its text or call, output and patch. With path, that file's text as of the step."""

    step: Step
    path: str | None = None
    part: Literal["patch", "input", "output", "text", "files"] | None = Field(None, description="to page through")
    offset: Number = 0

    def run(self, setting: Setting) -> Answer:
        timeline = setting.recorder.timeline
        if self.path is None:
            detail = timeline.show(self.step, private=False, files=self.by_depth(10, 100, 1000))
            return Answer(detail, self.part, self.offset)
        data = timeline.read(self.step, self.path, private=False)
        text = core.decode(data, "backslashreplace", keep_line_ends=True)
        if "\0" in text or (b"\0" in data and not "".join(text.split()).isprintable()):
            raise DevsError(f"{self.path} is binary ({len(data):,} bytes)", "use restore to put it back on disk")
        return Answer({"path": self.path, "size": len(data), "text": text}, "text", self.offset)


class Diff(Tool):
    """A patch from step (default: your session's start) to another step, or to the files on disk.
    Or the net change of your turn, a prompt or a session."""

    step: Step | None = None
    to: Step | None = None
    turn: bool = False
    prompt: Step | None = None
    session: str | None = None
    paths: list[str] = Field(default_factory=list)
    stat: bool = Field(False, description="list files only")
    offset: Number = 0

    def run(self, setting: Setting) -> Answer:
        recorder = setting.recorder
        is_chosen = self.turn or any(choice is not None for choice in (self.step, self.prompt, self.session))
        start = self.step if is_chosen else recorder.served.starting_step(setting.session_id)
        found = recorder.timeline.diff(
            start,
            self.to,
            turn=self.turn,
            prompt=self.prompt,
            session=self.session or (setting.session_id if self.turn else None),
            paths=self.paths,
            private=False,
            patch=not self.stat,
            binary=False,
        )
        return Answer(found, "files" if self.stat else "patch", self.offset)


class Review(Tool):
    """What a turn changed (default: the last that changed files), which checks ran, and what is unchecked."""

    commits: str | None = Field(None, description="a git commit or range")
    turn: bool = False
    prompt: Step | None = None
    session: str | None = None
    since: Step | None = None
    hunks: bool = False
    markdown: bool = False
    offset: Number = 0

    def run(self, setting: Setting) -> Answer:
        session = self.session or (setting.session_id if self.turn else None)
        found = setting.recorder.review(
            self.commits, turn=self.turn, prompt=self.prompt, session=session, since=self.since, hunks=self.hunks
        )
        if self.markdown:
            return Answer({"text": found.markdown()}, "text", self.offset)
        return Answer(found, "files", self.offset)


class Why(Tool):
    """For each line of a file: the step, agent and prompt that wrote it."""

    path: str
    line: Number | None = None
    end_line: Number | None = None
    step: Step | None = None
    offset: Number = 0

    def run(self, setting: Setting) -> Answer:
        first = 1 if self.line is None else self.line
        lines = self.line if self.end_line is None else (first, self.end_line)
        why = partial(setting.recorder.insight.why, self.path, at=self.step, private=False)
        found = why(lines)
        setting.recorder.served.mask_lines(found, None if lines is None else why)
        return Answer(found, "lines", self.offset)


class Search(Tool):
    """Ranked search of the project's code, and of what any agent or person said and did in past sessions."""

    spans_workspaces = True
    seconds_between_scans = SCANS_FOR_ITSELF

    query: str
    scope: Literal["code", "history"] | None = Field(None, alias="in")
    session: str | None = None
    mode: Literal["hybrid", "keyword", "semantic"] | None = None
    limit: Count | None = None
    offset: Annotated[int, Field(ge=0, lt=1000)] = 0

    def run(self, setting: Setting) -> Answer:
        end = self.offset + (self.limit or self.by_depth(3, 8, 20))
        found = setting.memory().search(
            self.query,
            scope=self.scope,
            session=self.session,
            workspace=self.workspace,
            mode=self.mode,
            limit=end + 1,
            current_session=setting.session_id,
        )
        has_more, found.hits = len(found.hits) > end, found.hits[:end]
        return Answer(found, "hits", self.offset, has_more)


class Sql(Tool):
    """One read-only SQLite query. Views: steps, sessions, messages, tool_calls, file_changes, snapshots, plans, tasks,
    token_usage, events. Columns: resource devs://schema."""

    query: str
    offset: Annotated[int, Field(ge=0, le=100_000)] = 0

    def run(self, setting: Setting) -> Answer:
        found = setting.recorder.sql(
            self.query, max_rows=self.offset + _SQL_ROWS, seconds=_SQL_SECONDS, file_contents=False
        )
        if found.truncated and len(found.rows) <= self.offset:
            raise DevsError("the rows before that offset are too large", "use LIMIT and OFFSET in the query")
        return Answer(found, "rows", self.offset, found.truncated)
