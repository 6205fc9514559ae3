"""What an agent is told about the recorder itself, once for each session while it lasts."""

import os
from contextlib import suppress

from devs.core.agents.events import AgentEvent
from devs.core.base import survivors
from devs.core.base.errors import DevsError
from devs.core.base.locate import Location
from devs.core.capture import spool
from devs.core.git.exclusion import tracked_warning
from devs.core.maintenance.wal import held_wal_warning
from devs.core.store import chain
from devs.core.store.connection import explain
from devs.core.store.store import Store

_MAX_SPOOLED = 10  # a lock that holds up more events than this is no passing one
_STOPPED, _TRACKED, _HELD_WAL = "stopped", "tracked", "wal"


def after_failure(location: Location, event: AgentEvent, error: Exception, *, is_busy: bool) -> str | None:
    if (is_busy and len(spool.waiting(location)) <= _MAX_SPOOLED) or not _is_news(location, _STOPPED, event):
        return None
    cause = error if isinstance(error, DevsError) else explain(error) or DevsError(repr(error))
    return (
        f"devs: recording has stopped, so file changes from now on cannot be undone: {cause.message}."
        f" Tell the user. What they can do: {cause.hint or 'devs status'}"
    )


def after_success(store: Store, events: list[AgentEvent], can_inject: bool) -> str:
    location, event = store.location, events[-1]
    _forget(location, _STOPPED)
    if not can_inject:
        return ""
    warnings = {_HELD_WAL: held_wal_warning(store)} if event.kind == "prompt" else {}
    if event.kind in ("session_start", "prompt") or (event.kind == "call_end" and "git" in (event.command or "")):
        warnings[_TRACKED] = tracked_warning(location.project)
    texts = []
    for topic, warning in warnings.items():
        if warning is None:
            _forget(location, topic)
        elif _is_news(location, topic, event):
            texts.append(f"devs: tell the user this. {warning}")
    return "\n\n".join(texts)


def _is_news(location: Location, topic: str, event: AgentEvent) -> bool:
    """Noted in an empty file, because the database may be unusable and the disk full."""
    folder = _folder(location, topic)
    with suppress(OSError):
        os.mkdir(folder, 0o700)
    try:
        name = chain.key_of(event.agent, event.session).hex()
        os.close(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:
        return False
    return True


def _forget(location: Location, topic: str) -> None:
    folder = _folder(location, topic)
    if os.path.isdir(folder) and not os.path.islink(folder):
        with suppress(OSError):
            for name in survivors.listed(folder):
                os.unlink(os.path.join(folder, name))
            os.rmdir(folder)


def _folder(location: Location, topic: str) -> str:
    return os.path.join(location.devs_dir, f"told-{topic}")
