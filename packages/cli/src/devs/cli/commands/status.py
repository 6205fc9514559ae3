from collections.abc import Iterator

import click
from click import style

from devs.cli.context import Context, command
from devs.cli.text.changes import change_lines
from devs.cli.text.coverage import coverage_lines
from devs.cli.text.plans import progress
from devs.cli.text.terminal import ago, bold, cut, dim, plural, safe, size, table
from devs.core import Status


@command("devs status", "devs status --coverage")
@click.option("--coverage", is_flag=True, help="What undo can and cannot bring back here.")
def status(context: Context, coverage: bool) -> None:
    """Is it recording, and what needs attention."""
    if coverage:
        context.render(context.recorder.coverage(), coverage_lines)
    else:
        context.render(context.recorder.status(), _lines)


def _lines(status: Status) -> Iterator[str]:
    state = style("Recording", fg="green") if status.recording else style("No agent is connected to", fg="yellow")
    if status.is_stopped:
        state = style("Recording has stopped in", fg="red")
    resident = "resident running" if status.resident else "no resident"
    details = f"(workspace {safe(status.workspace)}, {size(status.disk_bytes)} on disk, {resident})"
    yield f"{state} {safe(status.root)} {dim(details)}"
    agents = [
        (
            safe(a.name),
            ", ".join(a.scopes) or "not connected",
            f"last reported {ago(a.last_report)}" if a.last_report else "has not reported yet",
            {"c": "C client", "python": "Python client", None: ""}[a.client]
            + f"; for a faster one: devs connect {a.name} --scope {''.join(a.scopes[:1])}" * a.can_upgrade,
        )
        for a in status.agents
    ]
    yield from _section("Agents", table(agents))
    sessions = [
        (s.id[:8], safe(s.agent), s.mode, plural(s.steps, "step"), ago(s.last_heard), cut(safe(s.title or ""), 60))
        for s in status.sessions
    ]
    yield from _section("Active sessions", table(sessions))
    elsewhere = [
        (s.id[:8], safe(s.agent), safe(s.workspace), s.status, ago(s.last_heard), cut(safe(s.title or ""), 50))
        for s in status.elsewhere
    ]
    yield from _section("In other workspaces", table(elsewhere))
    if plan := status.plan:
        upcoming = [f"Next: {task.number}. {safe(task.title)}" for task in plan.tasks if task.number == plan.next_task]
        yield from _section("Plan", iter([f"{safe(plan.title)} {dim(f'({progress(plan)})')}", *upcoming]))
    if last := status.last_step:
        yield from _section("Last step", iter([f"{last.id}  {cut(safe(last.summary), 80)}  {dim(ago(last.at))}"]))
    yield from _section("Changed since", change_lines(status.changes, status.change_count))
    yield from _section("Skipped files", table([(safe(f.path), f.reason.replace("_", " ")) for f in status.skipped]))
    yield from _section("Needs attention", _problems(status))
    yield from ("", dim("Next: " + ", ".join(status.next)))


def _problems(status: Status) -> Iterator[str]:
    if status.unfinished_write:
        yield f"Step {status.unfinished_write} was interrupted while writing files. `devs recover` finishes it."
    if status.interrupted_session:
        yield f"Session {status.interrupted_session[:8]} was interrupted. `devs resume` says where it stands."
    for other in status.elsewhere:
        if other.status == "interrupted":
            yield f"Session {other.id[:8]} was interrupted in another workspace: {safe(other.command)}"
    for loop in status.loops:
        call = cut(safe(loop.call), 80)
        yield f"Session {loop.session_id[:8]} is in a loop: {call} failed {loop.times} times running."
    if status.spooled:
        yield f"{plural(status.spooled, 'event')} spooled, waiting for the recorder to be writable. That is a gap."
    if status.gaps:
        noun = "step" if len(status.gaps) == 1 else "steps"
        yield f"A gap: the files were not captured at {noun} {', '.join(map(str, status.gaps))}."
    if status.failures:
        yield f"{plural(status.failure_count, 'hook failure')} in the last week; .devs/devs.log has the details:"
        yield from (f"  {dim(ago(f.at))}  {safe(f.agent or '')}  {cut(safe(f.error), 120)}" for f in status.failures)
    yield from map(safe, status.warnings)


def _section(title: str, lines: Iterator[str]) -> list[str]:
    body = [f"  {line}" for line in lines]
    return ["", bold(title), *body] if body else []
