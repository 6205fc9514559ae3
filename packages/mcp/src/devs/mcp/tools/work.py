"""The tools for sessions, plans, notes and saved state."""

from typing import Any, Literal

from pydantic import Field

from devs.core import DevsError
from devs.mcp.tool import SCANS_FOR_ITSELF, Answer, Number, Setting, Tool


class Resume(Tool):
    """A briefing on unfinished work, by any agent: goal, plan, decisions, changed files, the last failure."""

    effect = "adds"
    seconds_between_scans = SCANS_FOR_ITSELF

    session: str | None = None
    carry_on: bool = Field(False, alias="continue", description="take it over, and start its next task")
    offset: Number = 0

    @property
    def writes(self) -> bool:
        return self.carry_on

    def run(self, setting: Setting) -> Answer:
        recorder = setting.recorder
        briefing = recorder.briefing.read(self.session, depth=self.depth)
        if self.carry_on:
            if briefing.plan:
                recorder.served.refuse_draft_as_a_person(briefing.plan.id)
            briefing = recorder.briefing.carry_on(self.session, depth=self.depth)
        if self.depth == "comprehensive":
            return Answer(briefing, "text", self.offset)
        # The other fields say again what the text says.
        brief = briefing.model_dump(include={"text", "found", "continued_in", "warnings"}, exclude_none=True)
        return Answer(brief, "text", self.offset)


class Session(Tool):
    """Show a session (yours by default) with its last messages, list them, or name and describe yours. start and end
    are for clients without hooks."""

    effect = "adds"

    action: Literal["show", "list", "update", "start", "end"] = "show"
    session: str | None = Field(None, description="to show")
    name: str | None = None
    description: str | None = None
    offset: Number = 0

    @property
    def writes(self) -> bool:
        return self.action not in ("show", "list")

    def run(self, setting: Setting) -> Answer:
        sessions, served = setting.recorder.sessions, setting.recorder.served
        self.only_with("show", "session")
        self.only_with("update start", "name", "description")
        match self.action:
            case "show":
                return Answer(sessions.show(self.session, messages=self.by_depth(2, 10, 50)), "messages", self.offset)
            case "list":
                end = self.offset + self.by_depth(5, 10, 50)
                found = sessions.list(limit=end + 1)
                left_out = [text] if (text := sessions.left_out()) else []
                return Answer(found[:end], offset=self.offset, has_more=len(found) > end, warnings=left_out)
            case "update":
                return Answer(sessions.update(name=self.name, description=self.description))
            case "start":
                served.start_session(setting.caller, setting.call)
                return Answer(sessions.update(name=self.name, description=self.description))
            case "end":
                served.refuse_if_hooked(setting.call)
                return Answer(sessions.end())


class Plan(Tool):
    """Keep a plan that outlives your context. new takes title and tasks; add and edit take title, description and
    depends_on. task counts from 1, default the current or next. done saves a checkpoint. Only a person approves."""

    effect = "adds"

    action: Literal["show", "list", "new", "add", "edit", "start", "done", "fail", "skip", "pause"] = "show"
    title: str | None = None
    tasks: list[str] | None = None
    description: str | None = None
    depends_on: list[Number] | None = None
    task: Number | None = None
    plan: Number | None = None
    offset: Number = 0

    @property
    def writes(self) -> bool:
        return self.action not in ("show", "list")

    def run(self, setting: Setting) -> Answer:
        plans = setting.recorder.plans
        if self.action == "add" and self.tasks:
            raise DevsError("add takes one task, as `title`", "call plan with action=add and title, for each task")
        self.only_with("new", "tasks")
        self.only_with("new add edit", "title", "description")
        self.only_with("add edit", "depends_on")
        match self.action:
            case "list":
                end = self.offset + self.by_depth(3, 5, 20)
                listed = plans.list(limit=end + 1)
                return Answer(listed[:end], offset=self.offset, has_more=len(listed) > end)
            case "show":
                found = plans.show(self.plan)
            case "new":
                found = plans.new(self.need("title"), self.tasks or (), overview=self.description)
            case "add":
                title, description, needs = self.need("title"), self.description or "", self.depends_on or ()
                found = plans.add(title, description=description, depends_on=needs, plan=self.plan)
            case "edit":
                found = plans.edit(
                    self.task,
                    title=self.title,
                    description=self.description,
                    depends_on=self.depends_on,
                    plan=self.plan,
                )
            case "pause":
                found = plans.pause(self.plan)
            case move:
                setting.recorder.served.refuse_draft_as_a_person(plans.show(self.plan).id)
                advance = {"start": plans.start, "done": plans.done, "fail": plans.fail, "skip": plans.skip}[move]
                found = advance(self.task, plan=self.plan)
        return Answer(found, "tasks", self.offset)


class Note(Tool):
    """Save something for later sessions. A decision stays in their briefings; a handoff asks one to take over."""

    effect = "adds"

    text: str
    kind: Literal["note", "decision", "handoff"] = "note"

    def run(self, setting: Setting) -> Answer:
        return Answer(setting.recorder.notes.add(self.text, self.kind))


class State(Tool):
    """Keep JSON values by key: until the session ends, with the workspace, or for all the user's projects."""

    effect = "overwrites"

    action: Literal["get", "set", "unset", "list"]
    key: str | None = None
    value: Any = Field(None, description="any JSON")
    scope: Literal["session", "workspace", "global"] = "workspace"
    offset: Number = 0

    @property
    def writes(self) -> bool:
        return self.action in ("set", "unset")

    def run(self, setting: Setting) -> Answer:
        state = setting.recorder.state
        state.warnings.clear()
        self.only_with("set", "value")
        # As dicts, so that a value of null is not taken for a field that may be left out.
        match self.action:
            case "list":
                listed = [one.model_dump() for one in state.list(self.scope)]
                return Answer(listed, offset=self.offset, warnings=state.warnings)
            case "get":
                found = state.get(self.need("key"), self.scope)
            case "unset":
                found = state.unset(self.need("key"), self.scope)
            case "set" if "value" in self.model_fields_set:
                found = state.set(self.need("key"), self.value, self.scope)
            case "set":
                raise DevsError("this action needs `value`", "call state again with value")
        return Answer(found.model_dump(), "value", self.offset, warnings=state.warnings)
