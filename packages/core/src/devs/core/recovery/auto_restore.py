"""Bringing a recorder back from a hook, after `git clean -fdx` or the like has taken `.devs/`."""

import os
from contextlib import closing, suppress

from devs.core import diagnostics
from devs.core.base import survivors
from devs.core.base.errors import BusyError, DevsError
from devs.core.base.locate import STATE_FILE_PATH, Location
from devs.core.maintenance.locks import upkeep_lock
from devs.core.platform.identity import folder_identity

_WAIT_SECONDS = 15.0  # for another hook that is doing the same
NOTICE = (
    "devs: the .devs folder was deleted, and the recorder has been brought back with its history. If files were"
    " deleted along with it, `devs undo` returns them."
)
_STASHED = (
    " `git stash --all` put a copy of it into the stash: never push that. `git stash pop` will bring your files back,"
    " but complain that those in .devs exist and keep the entry; then run `git stash drop`. Next time, use:"
    " git stash --all -- . ':!.devs'"
)
_FAILED = (
    "devs: recording has stopped, because the .devs folder was deleted and could not be brought back. Tell the user."
    " What they can do: devs recover"
)


def revive(project: str) -> str | None:
    """Restore a deleted recorder, but only in the same folder: one made in its place may be another project.

    Returns what to tell the agent, if it was tried.
    """
    folder, location = next(iter(survivors.folders_of(project)), ""), Location(project)
    if not (folder and os.path.isdir(project) and _is_orphaned(folder)):
        return None
    if survivors.read_note(folder, survivors.IDENTITY) != folder_identity(project):
        return None
    os.makedirs(location.recorder_dir, exist_ok=True)
    with suppress(BusyError), upkeep_lock(location, _WAIT_SECONDS):
        if not os.path.exists(location.state_path):
            try:
                _bring_back(location, folder)
            except Exception as error:
                survivors.leave_to_recover(folder)  # or every hook from now on would be slow
                diagnostics.report(location.recorder_dir, "hook_failed", error=error)
    return NOTICE + _STASHED * _is_stashed(project) if os.path.exists(location.state_path) else _FAILED


def _is_stashed(project: str) -> bool:
    from devs.core.git.runner import OFFLINE, Git

    with suppress(DevsError):
        git = Git(project, environment=OFFLINE)
        return git.ask("cat-file", "-e", f"refs/stash^3:./{STATE_FILE_PATH}") is not None
    return False


def _bring_back(location: Location, folder: str) -> None:
    from devs.core.capture.calls import open_calls
    from devs.core.capture.opening import open_store
    from devs.core.maintenance.models import Recovery
    from devs.core.maintenance.policy import write_policy
    from devs.core.recovery.recover import record_deletion
    from devs.core.recovery.replacement import Replacement

    write_policy(location)
    result = Recovery(root=location.root)
    Replacement(location, result, "hook", None).bring_back(folder)
    with closing(open_store(location, origin="hook")) as store:
        # Left to the hook's own scan, a deletion by no recorded call would be passed over by `devs undo`.
        if result.lost_events or not any(call.effect in ("any", "wrap") for call in open_calls(store)):
            record_deletion(store)


def with_notice(agent: str, payload: dict[str, object], reply: str, notice: str) -> str:
    """The reply that tells the agent, unless the hook has something else to say."""
    from devs.core import agents
    from devs.core.agents.replies import neutral_reply

    adapter = agents.adapter(agent, payload)
    return (adapter and reply == neutral_reply(agent, payload) and adapter.inject(payload, notice)) or reply


def _is_orphaned(folder: str) -> bool:
    """Whether the survivor is the database's last link. One with another link was moved, not deleted."""
    try:
        return os.stat(os.path.join(folder, survivors.DATABASE)).st_nlink == 1
    except OSError:
        return os.path.exists(os.path.join(folder, survivors.BACKUP))
