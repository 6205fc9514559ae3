"""Looking at sessions, and giving each client its own."""

import re
from contextlib import suppress

import apsw

from devs.core.base.errors import BusyError, DevsError, NotFoundError
from devs.core.capture import calls, sessions
from devs.core.capture.observe import observe, observing
from devs.core.history import lookup
from devs.core.platform import processes
from devs.core.store import log, queries
from devs.core.store.events import sessions as session_events
from devs.core.store.rows import END
from devs.core.store.store import Store
from devs.core.work.models import Message, Session

MODES = ("chat", "plan", "act")
_RUNS_DEVS = r"(?<![\w.-])devs +(?:-C +\S+ +)?(?:plan|note|state|session|resume)\b"
_COLUMNS = "id agent external_id parent_id workspace host name description mode status started_at ended_at steps"


def settle(store: Store) -> None:
    """Record the end of sessions whose agent has gone, if the recorder can be written just now."""
    if sessions.dead(store):
        with suppress(BusyError, apsw.BusyError, apsw.ReadOnlyError, PermissionError), store.impatient(1):
            observe(store)


def describe(store: Store, session: str) -> Session:
    names = _COLUMNS.split()
    fields = dict(zip(names, store.row(f"SELECT {', '.join(names)} FROM sessions WHERE id = ?", session), strict=True))
    plan_id, is_subagent = store.row("SELECT plan_id, is_subagent FROM session_rows WHERE id = ?", session)
    title = fields["name"] or queries.first_request(store, session)
    return Session(
        **fields, title=title, last_heard=queries.last_heard(store, session), plan_id=plan_id, is_subagent=is_subagent
    )


def client_session(store: Store, client: str, process: sessions.Process | None = None) -> str | None:
    """The last session that was made for this client, unless it was ended or another live process has it."""
    for session, status, *holder in store.rows(
        "SELECT id, status, pid, process_started FROM session_rows WHERE workspace_id = ? AND agent = ?"
        " AND external_id IS NULL AND NOT is_subagent ORDER BY event_id DESC LIMIT 20",
        store.workspace_id,
        client,
    ):
        if status == "completed":
            return None
        if not holder[0] or tuple(holder) == process or processes.is_alive(*holder) is False:
            return str(session)
    return None


def make(store: Store, details: session_events.SessionDetails, process: sessions.Process | None = None) -> str:
    session = sessions.new_id()
    sessions.begin(store, session, details, process=process)
    return session


class Sessions:
    """`current`, `use`, `attach` and `start` choose the session that is credited with what this recorder does next."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def acting(self) -> str | None:
        return self._store.acting_session

    def current(self, client: str = "api", external_id: str | None = None, *, pid: int | None = None) -> Session:
        """The client's session in this workspace, made or reopened if need be.

        With the agent's own `external_id`, or the `pid` of its process, it is the session that its hooks report to.
        """
        store, client = self._store, lookup.as_text(client)
        process = processes.identify(pid) if pid else None
        session = self._known(client, external_id, process)
        if queries.session_status(store, session) != "active":
            with store.transaction():
                if session := self._known(client, external_id, process):
                    sessions.begin(store, session, {"agent": client, "external_id": external_id}, process=process)
                else:
                    session = make(store, {"agent": client}, process)
        assert session
        store.act_as(session)
        return describe(store, session)

    def use(self, session: str | None) -> Session | None:
        """Act as this session, or as none."""
        store = self._store
        store.act_as(None if session is None else lookup.find_session(store, session))
        return describe(store, store.acting_session) if store.acting_session else None

    def attach(self, client: str = "cli") -> str | None:
        """Act as the agent whose shell command is running devs, or else as the client's session. Makes none."""
        store = self._store
        asking = {call.session_id for call in calls.open_calls(store) if re.search(_RUNS_DEVS, call.command)}
        asking -= {member for one in sessions.dead(store) for member in queries.with_subagents(store, one)}
        store.act_as(asking.pop() if len(asking) == 1 else client_session(store, client))
        return store.acting_session

    def start(
        self,
        name: str | None = None,
        *,
        description: str | None = None,
        mode: str | None = None,
        client: str = "api",
        parent: str | None = None,
        pid: int | None = None,
    ) -> Session:
        """Begin a new session for the client, and end the one that it had."""
        store, client = self._store, lookup.as_text(client)
        _check_mode(mode)
        parent = lookup.find_session(store, parent) if parent else None
        process = processes.identify(pid) if pid else None
        with store.transaction():
            if earlier := client_session(store, client, process):
                sessions.end(store, earlier, "completed")
            session = make(store, {"agent": client, "name": name, "description": description}, process)
            if mode or parent:
                log.append(store, session_events.update(mode=mode, parent=parent), session=session)
        store.act_as(session)
        return describe(store, session)

    def end(self, session: str | None = None) -> Session:
        """Mark a session as completed, which clears its saved state."""
        store = self._store
        chosen = self._chosen(session)
        if queries.session_status(store, chosen) == "completed":
            raise DevsError(f"session {chosen[:8]} has already ended", "devs session list")
        family = queries.with_subagents(store, chosen)
        with observing(store) as observation:
            observation.attribute()
            for call in calls.open_calls(store):
                if call.session_id in family:
                    calls.interrupt(store, call)
            sessions.end(store, chosen, "completed")
        if store.acting_session == chosen:
            store.act_as(None)
        return describe(store, chosen)

    def update(
        self,
        session: str | None = None,
        *,
        name: str | None = None,
        description: str | None = None,
        mode: str | None = None,
    ) -> Session:
        """`mode` is chat, plan or act; or auto, to follow the plan and the agent's permission mode again."""
        store = self._store
        _check_mode(mode)
        chosen = self._chosen(session)
        if (name, description, mode) != (None, None, None):
            with store.transaction():
                log.append(store, session_events.update(name=name, description=description, mode=mode), session=chosen)
        return describe(store, chosen)

    def show(self, session: str | None = None, *, messages: int = 20) -> Session:
        """A session with its last messages; by default the acting one, or else the latest."""
        store = self._store
        settle(store)
        chosen = lookup.find_session(store, session) if session else store.acting_session
        if chosen is None and not (chosen := next((one.id for one in self.list(limit=1)), None)):
            raise NotFoundError("no session has been recorded in this workspace", "devs session start")
        found = describe(store, chosen)
        rows = store.rows(
            "SELECT step_id, at, role, text FROM messages WHERE step_id IN (SELECT id FROM step_rows"
            " WHERE session_id = ? AND +kind IN ('prompt', 'message') ORDER BY at DESC, seq DESC LIMIT ?)"
            " ORDER BY at, step_id",
            chosen,
            min(messages, END),
        )
        found.messages = [Message(step=step, at=at, role=role, text=text) for step, at, role, text in rows]
        return found

    def left_out(
        self, *, limit: int | None = None, workspace: str | None = None, subagents: bool = False
    ) -> str | None:
        """A sentence on the sessions that `list`, or a count of this workspace, does not take in."""
        here, elsewhere, delegated = self._store.row(
            "SELECT count(*) FILTER (WHERE is_here AND is_listed), count(*) FILTER (WHERE NOT is_here AND is_listed),"
            " count(*) FILTER (WHERE is_here AND NOT is_listed) FROM (SELECT coalesce(?, workspace_id) = workspace_id"
            " AS is_here, ? OR NOT is_subagent AS is_listed FROM session_rows)",
            lookup.find_workspace(self._store, workspace),
            subagents,
        )
        counts = (
            (elsewhere, "in other workspaces (--workspace all)"),
            (0 if limit is None else here - limit, "older (-n 0)"),
            (delegated if limit is not None else 0, "of subagents (--subagents)"),
        )
        parts = [f"{count:,} {which}" for count, which in counts if count > 0]
        return f"Sessions left out: {'; '.join(parts)}." if parts else None

    def list(self, *, limit: int = 20, workspace: str | None = None, subagents: bool = False) -> list[Session]:
        """The newest first."""
        store = self._store
        settle(store)
        found = store.column(
            "SELECT id FROM session_rows WHERE coalesce(?, workspace_id) = workspace_id AND (? OR NOT is_subagent)"
            " ORDER BY started_at DESC, event_id DESC LIMIT ?",
            lookup.find_workspace(store, workspace),
            subagents,
            min(limit, END),
        )
        return [describe(store, session) for session in found]

    def _known(self, client: str, external_id: str | None, process: sessions.Process | None) -> str | None:
        store = self._store
        if external_id:
            return sessions.session_id(client, external_id)
        hooked = process and store.value(
            "SELECT id FROM session_rows INDEXED BY active_sessions WHERE workspace_id = ? AND status = 'active'"
            " AND NOT is_subagent AND pid = ? AND process_started = ? AND (external_id IS NOT NULL OR agent = ?)"
            " ORDER BY external_id IS NULL, event_id DESC",
            store.workspace_id,
            *process,
            client,
        )
        return hooked or client_session(store, client, process)

    def _chosen(self, session: str | None) -> str:
        store = self._store
        if session is not None:
            return lookup.find_session(store, session)
        if store.acting_session:
            return store.acting_session
        settle(store)
        found = queries.active_sessions(store)
        if len(found) > 1:
            raise DevsError(f"{len(found)} sessions are active, so name one", "devs session list")
        if not found:
            raise NotFoundError("no session is active in this workspace", "devs session start")
        return found[0]


def _check_mode(mode: str | None) -> None:
    if mode is not None and mode not in (*MODES, "auto"):
        raise DevsError(f"{mode!r} is not a mode", "use chat, plan, act or auto")
