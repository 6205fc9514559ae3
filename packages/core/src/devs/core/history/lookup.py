"""Finding the step, session, workspace or path that a user means."""

import os
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress

from devs.core.base import paths
from devs.core.base.errors import DevsError, NotFoundError
from devs.core.history.times import parse_time
from devs.core.platform import folding
from devs.core.store import log, queries
from devs.core.store.queries import STEP_ROWS, StepRow
from devs.core.store.rows import END
from devs.core.store.store import Store

StepRef = int | str  # a number, a snapshot's name or a time
PathRef = str | bytes | os.PathLike[str]  # absolute, or relative to the workspace's root


def find_step(store: Store, ref: StepRef) -> StepRow:
    text = str(ref).strip()
    if text.isascii() and text.isdecimal():
        number = min(int(text[:30]), END)
        if found := queries.step(store, number):
            return found
        if following := store.value("SELECT min(id) FROM step_rows WHERE id > ?", number):
            raise NotFoundError(f"there is no step {text}: numbers skip, and the next is {following}", "devs log")
        raise NotFoundError(f"there is no step {text}", "devs log")
    named = "SELECT step_id FROM snapshot_rows WHERE name = ? ORDER BY workspace_id = ? DESC, step_id DESC"
    if step_id := store.value(named, as_text(text), store.workspace_id):
        return find_step(store, step_id)
    if at := parse_time(text):
        latest = f"{STEP_ROWS} WHERE workspace_id = ? AND at <= ? AND NOT imported ORDER BY id DESC LIMIT 1"
        if row := store.row(latest, store.workspace_id, at):
            return StepRow._make(row)
        raise NotFoundError(f"nothing was recorded by {at}", "devs log")
    is_path = bool(text) and os.path.lexists(os.path.join(store.location.root, text))
    raise NotFoundError(
        f"{text!r} is not a step number, a snapshot's name or a time",
        "name a step first, or put -- before a path" if is_path else "devs log --kind snapshot",
    )


def find_moment(store: Store, ref: StepRef) -> int:
    """The event that `--since` means: a step's last. Any other number is taken as it is, so 0 means the beginning."""
    try:
        return find_step(store, ref).end_event_id
    except NotFoundError:
        text = str(ref).strip()
        if text.isascii() and text.isdecimal() and int(text[:30]) <= log.last_event_id(store):
            return int(text)
        if parse_time(text):
            return 0
        raise


def last_step(store: Store, *, but: str = "", workspace: str | None = None) -> StepRow:
    latest = f"{STEP_ROWS} WHERE workspace_id = ? AND NOT imported AND kind != ? ORDER BY id DESC LIMIT 1"
    if row := store.row(latest, find_workspace(store, workspace) or store.workspace_id, but):
        return StepRow._make(row)
    raise NotFoundError("nothing has been recorded in this workspace yet", "devs snapshot")


def point_of(store: Store, step: StepRow, *, before: bool = False) -> int:
    """The event that a step means as a state of the files."""
    if step.imported:
        raise DevsError(
            f"step {step.id} came from a transcript, so its files were not recorded", f"devs show {step.id}"
        )
    event = step.id - 1 if before else step.end_event_id
    first = log.first_event_id(store, step.workspace_id)
    if first is None or event < first:
        raise DevsError(f"no files were recorded {'before' if before else 'by'} step {step.id}", "devs log")
    return event


def find_session(store: Store, ref: str) -> str:
    """By its id, its agent's own id, or a unique prefix of either."""
    for test in ("id = ?1 OR external_id = ?1", "instr(id, ?1) = 1 OR instr(external_id, ?1) = 1"):
        found = store.column(f"SELECT id FROM session_rows WHERE {test} LIMIT 5", as_text(ref)) if ref else []
        if len(found) == 1:
            return str(found[0])
        if found:
            raise DevsError(f"{ref!r} fits several sessions: {', '.join(found)}", "devs session list")
    raise NotFoundError(f"there is no session {ref!r}", "devs session list")


def find_workspace(store: Store, name: str | None) -> int | None:
    """This workspace for None, and None for `all`."""
    if name is None or name == "all":
        return None if name else store.workspace_id
    newest = "SELECT id FROM workspace_rows WHERE name = ? ORDER BY removed_at IS NULL DESC, id DESC"
    if found := store.value(newest, as_text(name)):
        return int(found)
    raise NotFoundError(f"there is no workspace {name!r}", "devs workspace list")


def require_here(store: Store, what: str, workspace_id: int, command: str) -> None:
    """Refuse a step or plan of another workspace, with the `command` to run there."""
    if workspace_id != store.workspace_id:
        path = store.value("SELECT path FROM workspace_rows WHERE id = ?", workspace_id)
        raise DevsError(f"{what} belongs to another workspace", f"devs -C {shlex.quote(path)} {command}")


def find_path(store: Store, ref: PathRef) -> bytes:
    """Relative to the workspace. Text may be escaped as devs shows it. A link at the end is not followed."""
    given = os.path.normpath(os.path.join(store.root, os.fsencode(ref)))
    if isinstance(ref, str) and "\\" in ref and not os.path.lexists(given):
        given = os.path.normpath(os.path.join(store.root, paths.unescape(ref)))
    if b"\0" not in given:
        folder, name = os.path.split(given)
        for path in (given, os.path.join(os.path.realpath(folder), name), os.path.realpath(given)):
            if paths.is_under(path, store.root) or paths.is_under(path := folding.as_on_disk(path), store.root):
                return _as_recorded(store, path[len(store.root) + 1 :])
    raise DevsError(f"{paths.escape(given)} is outside the workspace", f"name a path under {store.location.root}")


def path_argument(store: Store, path: bytes) -> str:
    """A path of the workspace, as a command that is pasted in the current directory must give it."""
    with suppress(OSError):
        if os.getcwdb() == store.root:
            return shlex.quote(paths.escape(b"./" + path if path.startswith(b"-") else path))
    return shlex.quote(paths.escape(store.root + b"/" + path))


def _as_recorded(store: Store, path: bytes) -> bytes:
    """On a disk that folds names, a spelling that was never recorded stands for the file that it opens."""
    other = folding.other_spelling(store.root, path)
    select = "SELECT 1 FROM change_log WHERE workspace_id = ? AND path = ?"
    return other if other and not store.value(select, store.workspace_id, path) else path


class PathFilter:
    """The paths that a user named, and all beneath them. With none named, it takes every path."""

    def __init__(self, store: Store, refs: Iterable[PathRef] = ()) -> None:
        self.paths = sorted({find_path(store, ref) for ref in refs})
        self.is_whole = not self.paths or b"" in self.paths
        # Where both spellings are one file, taking back only one of them would delete it.
        self._fold: Callable[[bytes], bytes] = folding.fold if self.paths and folding.folds_names(store.root) else bytes
        self._folded = list(map(self._fold, self.paths))

    def takes(self, path: bytes) -> bool:
        return self.is_whole or any(paths.is_under(self._fold(path), named) for named in self._folded)

    def passes_through(self, folder: bytes) -> bool:
        return any(paths.is_under(named, self._fold(folder)) for named in self._folded)

    def __str__(self) -> str:
        return " ".join(map(paths.escape, self.paths))


def as_text(text: str) -> str:
    """SQLite takes no text that cannot be UTF-8, as a command-line argument can be."""
    return text.encode("utf-8", "replace").decode()
