"""Is it recording, and what needs attention."""

from collections.abc import Iterable

from pydantic import Field

from devs.core import diagnostics
from devs.core.base import clock, paths
from devs.core.base.errors import DevsError
from devs.core.base.locate import project_id
from devs.core.base.models import Result
from devs.core.capture import sessions, spool
from devs.core.client import control
from devs.core.connect import Connections
from devs.core.connect.connections import HookClient
from devs.core.files.scan import scan
from devs.core.history import lookup, states
from devs.core.history.diffs import Describer
from devs.core.history.models import FileChange, Omission, Step
from devs.core.history.timeline import Timeline
from devs.core.maintenance import health
from devs.core.maintenance.cloud_folders import sync_warnings
from devs.core.plans import plan_log
from devs.core.platform.mounts import shared_file_system
from devs.core.store import intents, queries
from devs.core.store.queries import first_request
from devs.core.store.store import Dirty, Store
from devs.core.work.briefing import loops, unfinished
from devs.core.work.elsewhere import sessions_elsewhere
from devs.core.work.models import Loop, OtherSession, Plan

_MAX_LISTED = 20
_RECENT_SECONDS = 7 * 86400
_RECENT_SESSIONS = 200


class AgentStatus(Result):
    name: str
    scopes: list[str]  # where it is connected
    last_report: str | None
    client: HookClient | None = None  # what its hooks run
    can_upgrade: bool = False  # connecting again would give it the C client


class LiveSession(Result):
    id: str
    agent: str
    name: str | None
    title: str | None = None  # its name, or else its first request
    mode: str
    steps: int
    last_heard: str


class Failure(Result):
    at: str
    agent: str | None
    error: str


class Status(Result):
    root: str
    project_id: str
    workspace: str
    recording: bool  # whether anything will be recorded without a devs command
    is_stopped: bool = False  # the files cannot be scanned, so their changes are not being recorded
    resident: bool = False  # whether a resident recorder is running
    journal: str  # wal; or delete, on a mount where WAL is unsafe
    agents: list[AgentStatus]
    sessions: list[LiveSession]
    elsewhere: list[OtherSession] = Field(default_factory=list)  # live and interrupted ones of other workspaces
    plan: Plan | None = None  # the unfinished one
    loops: list[Loop] = Field(default_factory=list)
    interrupted_session: str | None = None  # the latest session, if it never ended
    last_step: Step | None
    change_count: int = 0
    changes: list[FileChange] = Field(default_factory=list)  # on disk and not recorded yet
    gaps: list[int]  # recent steps whose files were not captured
    spooled: int
    failure_count: int
    failures: list[Failure]  # of hooks, in the last week
    skipped: list[Omission]
    unfinished_write: int | None  # an undo or restore that was interrupted
    disk_bytes: int
    warnings: list[str]
    next: list[str] = Field(default_factory=list)  # what to do, as commands


def read_status(store: Store, *, look_at_disk: bool = True) -> Status:
    """`look_at_disk` finds unrecorded changes, at the cost of a scan."""
    location, warnings = store.location, list(store.settings.warnings)
    failures = diagnostics.recent(location.recorder_dir, event="hook_failed", since=clock.ago(_RECENT_SECONDS))
    live = _sessions(store)
    agents = _agents(store, live, warnings)
    if mount := shared_file_system(location.state_path):
        warnings.append(f"The project is on a shared mount ({mount}), so devs uses a rollback journal and no resident.")
    warnings += sync_warnings(location.project)
    warnings += health.warnings(store)
    resident = control.running(location) is not None
    dirty = control.unrecorded(store) if resident and look_at_disk else None
    with store.reading():
        last = Timeline(store).log(limit=1, files=0)
        status = Status(
            root=paths.escape(store.root),
            project_id=project_id(location.project),
            workspace=store.value("SELECT name FROM workspace_rows WHERE id = ?", store.workspace_id),
            recording=resident or any(agent.scopes for agent in agents),
            resident=resident,
            journal=store.db.pragma("journal_mode"),
            agents=agents,
            sessions=live,
            last_step=last[0] if last else None,
            gaps=_gaps(store),
            spooled=len(spool.waiting(location)),
            failure_count=len(failures),
            failures=[Failure(at=f["at"], agent=f.get("agent"), error=f.get("error", "")) for f in failures[-5:]],
            skipped=_skipped(store),
            unfinished_write=intents.unfinished_step(store),
            disk_bytes=sum(health.file_sizes([location.recorder_dir]).values()),
            warnings=warnings,
        )
        _add_work(store, status)
        if look_at_disk:
            _add_changes(store, status, dirty)
    _advise(status)
    return status


def _agents(store: Store, live: list[LiveSession], warnings: list[str]) -> list[AgentStatus]:
    scopes: dict[str, list[str]] = {}
    clients: dict[str, tuple[HookClient, HookClient]] = {}
    connections = Connections(store.location.root)
    for connection in connections.list():
        scopes.setdefault(connection.agent, []).append(connection.scope)
        warnings += connection.todo
        if connection.hooks:
            clients.setdefault(connection.agent, connections.clients(connection))
    if removed := " ".join(connections.removed()):
        warnings.append(f"Not recording {removed}: the settings were deleted. Run `devs connect {removed}`.")
    if scopes:
        warnings += [f"The worktree {path} is not connected." for path in connections.unconnected_worktrees()]
    heard = {agent: queries.last_heard(store, one) for agent, one in _newest_sessions(store, scopes).items()}
    for session in live:
        if session.agent not in ("run", "cli"):
            heard[session.agent] = max(heard.get(session.agent, ""), session.last_heard)
    found = [AgentStatus(name=n, scopes=scopes.get(n, []), last_report=heard.get(n)) for n in sorted({*scopes, *heard})]
    for agent in found:
        agent.client, best = clients.get(agent.name, (None, None))
        agent.can_upgrade = agent.client != best
    return found


def _newest_sessions(store: Store, connected: Iterable[str]) -> dict[str, str]:
    """Of each agent that is connected or has reported lately."""
    select = (
        "SELECT agent, id FROM session_rows INDEXED BY live_sessions_by_start WHERE workspace_id = ?1"
        " AND origin != 'import' AND NOT is_subagent AND agent != 'run' AND agent != 'cli' AND agent != 'recover'"
        " AND agent = coalesce(?2, agent) ORDER BY event_id DESC LIMIT ?3"
    )
    newest = dict(reversed(store.rows(select, store.workspace_id, None, _RECENT_SESSIONS)))
    for agent in set(connected) - newest.keys():
        newest.update(store.rows(select, store.workspace_id, agent, 1))
    return newest


def _sessions(store: Store) -> list[LiveSession]:
    gone = set(sessions.dead(store))
    rows = store.rows(
        "SELECT id, agent, name, (SELECT coalesce(max(seq), 0) FROM step_rows WHERE session_id = s.id)"
        " FROM session_rows s WHERE workspace_id = ? AND status = 'active' AND NOT is_subagent ORDER BY event_id",
        store.workspace_id,
    )
    mode = "SELECT mode FROM sessions WHERE id = ?"
    return [
        LiveSession(
            id=session,
            agent=agent,
            name=name,
            title=name or first_request(store, session),
            mode=store.value(mode, session),
            steps=steps,
            last_heard=queries.last_heard(store, session),
        )
        for session, agent, name, steps in rows
        if session not in gone
    ]


def _add_work(store: Store, status: Status) -> None:
    live, gone = [session.id for session in status.sessions], sessions.dead(store)
    if plan := plan_log.unfinished(store):
        from devs.core.work.plans.api import describe

        is_orphaned = plan.status == "running" and plan.session_id in gone
        status.plan = describe(plan._replace(status="interrupted") if is_orphaned else plan)
    found = (loops.find(store, member) for session in live for member in queries.with_subagents(store, session))
    status.loops = [Loop(**loop._asdict()) for loop in found if loop]
    status.elsewhere = sessions_elsewhere(store)
    status.interrupted_session = unfinished.interrupted(store, live)


def _gaps(store: Store) -> list[int]:
    return store.column(
        "SELECT id FROM step_rows INDEXED BY gap_steps WHERE workspace_id = ?1 AND gap AND at >= ?2 UNION"
        " SELECT id FROM step_rows WHERE kind = 'gap' AND workspace_id = ?1 AND at >= ?2 ORDER BY id DESC LIMIT ?3",
        store.workspace_id,
        clock.ago(_RECENT_SECONDS),
        _MAX_LISTED,
    )[::-1]


def _skipped(store: Store) -> list[Omission]:
    rows = store.rows(
        "SELECT path, reason FROM current_files INDEXED BY unusual_files"
        " WHERE workspace_id = ? AND (private OR reason IS NOT NULL) AND sha256 IS NULL LIMIT ?",
        store.workspace_id,
        _MAX_LISTED,
    )
    return [Omission(path=paths.escape(path), reason=reason) for path, reason in rows]


def _add_changes(store: Store, status: Status, dirty: Dirty | None) -> None:
    """Since the last step that is not an outside edit, whether or not a scan has recorded them yet."""
    try:
        since = lookup.last_step(store, but="outside").end_event_id
        pending = scan(store, dirty=dirty, keep=False).changes
    except DevsError as error:
        status.is_stopped = True
        status.warnings.append(f"The files cannot be scanned: {error.message}. {error.hint}")
        return
    outside = "SELECT id FROM step_rows WHERE kind = 'outside' AND id > ?"
    steps = set(store.column(outside, since))
    recorded = [o.change for o in states.changes_between(store, store.workspace_id, since) if o.step_id in steps]
    changes = states.without_implied_folders(states.net([*recorded, *pending]))
    describer = Describer(store, {change.path for change in pending})
    status.change_count = len(changes)
    status.changes = [describer.file_change(change) for change in changes[:_MAX_LISTED]]


def _advise(status: Status) -> None:
    if status.unfinished_write:
        status.next.append("devs recover")
    if status.interrupted_session or (status.plan and not status.sessions):
        status.next.append("devs resume")
    if not status.recording:
        status.next.append("devs connect claude")
    if status.change_count:
        status.next.append("devs diff")
    if status.last_step and status.last_step.prompt_id:
        status.next.append("devs review")
    status.next.append("devs log")
