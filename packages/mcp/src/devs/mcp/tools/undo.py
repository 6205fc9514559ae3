"""The tools that save the files and put them back."""

from pydantic import Field

from devs.core import DevsError, WriteResult
from devs.mcp.tool import SCANS_FOR_ITSELF, Answer, Number, Setting, Step, Tool

_PREVIEW = "This is a preview and nothing was changed. Call again with dry_run=false to do it."
_NO_HOOKS = "no hook reports your edits, so they cannot be told from the user's"


class Snapshot(Tool):
    """Save the files and the plan as they are now, before a risky change. restore returns to it."""

    effect = "adds"
    seconds_between_scans = SCANS_FOR_ITSELF

    name: str | None = None
    message: str | None = None

    def run(self, setting: Setting) -> Answer:
        return Answer(setting.recorder.history.snapshot(self.name, self.message))


class Undo(Tool):
    """Take back your own last step that changed files, shell commands included. Or: the steps named; yours after since;
    yours in this turn; a prompt's; a plan's task; all of a session. Other work is kept.
    Only previews unless dry_run is false."""

    effect = "overwrites"

    steps: list[Step] = Field(default_factory=list)
    since: Step | None = None
    turn: bool = False
    prompt: Step | None = None
    task: Number | None = None
    session: str | None = None
    paths: list[str] = Field(default_factory=list)
    lines: list[str] = Field(default_factory=list, description="only hunks at PATH:START-END")
    markers: bool = Field(False, description="write conflicts into the files")
    git: bool = Field(False, description="also move refs, HEAD and the index back")
    force: bool = False
    dry_run: bool = True

    def run(self, setting: Setting) -> Answer:
        is_named = bool(self.steps or self.session) or self.task is not None or self.prompt is not None
        if not is_named and (edits := setting.recorder.served.unreported_edits(setting.call, self.since, self.paths)):
            return self._offer(setting, edits)
        result = setting.recorder.history.undo(
            *self.steps,
            since=self.since,
            turn=self.turn,
            session=self.session if is_named else setting.session_id,
            last=not (is_named or self.turn) and self.since is None,
            prompt=self.prompt,
            lines=self.lines,
            task=self.task,
            git=self.git,
            paths=self.paths,
            force=self.force,
            markers=self.markers,
            dry_run=self.dry_run,
            for_agent=True,
        )
        return _answer(result)

    def _offer(self, setting: Setting, edits: list[int]) -> Answer:
        """List the edits that no hook reported. They may be the user's, so they are undone only by number."""
        preview = setting.recorder.history.undo(
            *edits,
            paths=self.paths,
            lines=self.lines,
            force=self.force,
            markers=self.markers,
            dry_run=True,
            for_agent=True,
        )
        way = f"call undo with steps={edits} and dry_run=false; give paths to keep to the files that are yours"
        if not self.dry_run:
            changed = ", ".join(file.path for file in preview.files[:20]) or "none"
            raise DevsError(f"{_NO_HOOKS}. Files that this would change: {changed}", way)
        preview.notes.append(f"This is a preview and nothing was changed. Check it: {_NO_HOOKS}. To do it, {way}.")
        return Answer(preview)


class Restore(Tool):
    """Put the files and plan, or only paths, back exactly as at step (default: your last snapshot). Later edits go.
    Only previews unless dry_run is false."""

    effect = "overwrites"
    seconds_between_scans = SCANS_FOR_ITSELF

    step: Step | None = None
    paths: list[str] = Field(default_factory=list)
    before: bool = Field(False, description="as just before the step")
    files_only: bool = False
    force: bool = False
    dry_run: bool = True

    def run(self, setting: Setting) -> Answer:
        recorder = setting.recorder
        step = recorder.served.last_snapshot(setting.session_id) if self.step is None else self.step
        if step is None:
            raise DevsError("this session has taken no snapshot", "pass step; log with kind=snapshot lists them")

        def restore(*, dry_run: bool) -> WriteResult:
            return recorder.history.restore(
                step,
                self.paths,
                before=self.before,
                files_only=self.files_only,
                force=self.force,
                dry_run=dry_run,
                for_agent=True,
            )

        if self.force:
            return _answer(restore(dry_run=self.dry_run))
        preview = restore(dry_run=True)
        if others := recorder.served.steps_of_others(setting.session_id, preview.steps):
            warning = f"this also takes back the work of other sessions, in step {', '.join(map(str, others[:20]))}"
            if not self.dry_run:
                raise DevsError(warning, "use undo with since, which keeps their work; or name paths; or force=true")
            preview.notes.append(f"Unless force is true this will be refused: {warning}.")
        return _answer(preview if self.dry_run else restore(dry_run=False))


def _answer(result: WriteResult) -> Answer:
    if result.dry_run:
        result.notes.append(_PREVIEW)
    elif result.step and (result.files or not result.omitted):
        result.notes.append(f"To reverse this, call undo with steps=[{result.step}].")
    return Answer(result)
