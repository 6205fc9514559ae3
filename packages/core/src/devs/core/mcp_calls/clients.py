"""Which agent a client is, and which session its call belongs to."""

import os
from typing import Any

from devs.core.agents import AGENTS, own_tools, spec_of
from devs.core.capture import sessions
from devs.core.history import lookup
from devs.core.mcp_calls.models import Caller, Identity, ServedCall, ServedRequest
from devs.core.privacy.payloads import clean
from devs.core.store import log, queries
from devs.core.store.rows import Json
from devs.core.store.store import Store
from devs.core.work.sessions import client_session


def identify(store: Store, caller: Caller, request: ServedRequest) -> ServedCall:
    """The session is the one named; else the one that the client's hooks report; else the connection's own."""
    named = request.session_id and Identity(lookup.find_session(store, request.session_id))
    if hooked := _claim_hooked_call(store, caller, request):
        step, session, seq, workspace = hooked
        return ServedCall(request, named or Identity(session), step, seq, workspace)
    return ServedCall(request, named or _session_of_client(store, caller, request))


def _claim_hooked_call(store: Store, caller: Caller, request: ServedRequest) -> tuple[int, str, int, int] | None:
    """By its id; without one, by tool and input: of the same process first, then the oldest."""
    call_id = call_id_of(request)
    running = store.rows(
        "SELECT s.id, s.session_id, s.seq, s.workspace_id, s.agent, o.pid FROM step_rows s INDEXED BY running_steps"
        " JOIN session_rows o ON o.id = s.session_id JOIN event_log e ON e.id = s.id"
        " WHERE s.status = 'running' AND NOT s.imported AND s.kind = 'tool' AND e.origin != 'mcp'"
    )
    own_pid = caller.process and caller.process[0]
    with caller.lock:
        caller.claimed &= {row[0] for row in running}
        for step, session, seq, workspace, agent, pid in sorted(running, key=lambda r: (r[5] != own_pid, r[0])):
            if step in caller.claimed or (agent != agent_of(request) and (not pid or pid != own_pid)):
                continue
            start = log.payload_of(store, step)
            if start.get("tool") in own_tools.spellings(request.tool) and (
                start.get("call_id") == call_id if call_id else _same_input(store, start, request)
            ):
                caller.claimed.add(step)
                return step, session, seq, workspace
    return None


def _same_input(store: Store, start: Json, request: ServedRequest) -> bool:
    sent = clean(request.arguments, store.masker, store.settings.max_text_size)
    return bool(sent == (start.get("input") or {}))


def _session_of_client(store: Store, caller: Caller, request: ServedRequest) -> Identity:
    agent = agent_of(request)
    spec = spec_of(agent)
    external_id = _text(request.meta.get(spec.session_key)) if spec.session_key else None
    if not external_id and caller.process:
        hooked = store.column(
            "SELECT id FROM session_rows INDEXED BY active_sessions WHERE status = 'active' AND NOT is_subagent"
            " AND origin != 'mcp' AND agent = ? AND pid = ? AND process_started = ?",
            agent,
            *caller.process,
        )
        if len(hooked) == 1:
            return Identity(hooked[0])
    if spec.session_variable:  # last, because it goes stale at /clear
        external_id = _text(os.environ.get(spec.session_variable))
    if external_id:
        return Identity(sessions.session_id(agent, external_id), agent, external_id)
    with caller.lock:
        if caller.own_session is None:
            caller.own_session = client_session(store, agent) or sessions.new_id()  # a reconnect finds it again
        elif queries.session_status(store, caller.own_session) == "completed":
            caller.own_session = sessions.new_id()
        return Identity(caller.own_session, agent)


def agent_of(request: ServedRequest) -> str:
    name = "".join(c if c.isascii() and (c.isalnum() or c in "_.") else "-" for c in request.client[:32].lower())
    known = (spec.name for spec in AGENTS.values() if f"{name}-".startswith(spec.client_names))
    return next(known, name.strip("-") or "mcp")


def call_id_of(request: ServedRequest) -> str | None:
    ids = (_text(request.meta.get(spec.call_id_key)) for spec in AGENTS.values() if spec.call_id_key)
    return next(filter(None, ids), None)


def _text(value: Any) -> str | None:
    return lookup.as_text(value) if isinstance(value, str) and 0 < len(value) <= 200 else None
