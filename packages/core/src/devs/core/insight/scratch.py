"""Running a command on a past state of the files, in a copy that is thrown away."""

import os
import shutil
import signal
import stat
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from devs.core.base.errors import DamagedError, DevsError
from devs.core.base.paths import ancestors, escape, is_under, join, parent
from devs.core.files.writeback import fill
from devs.core.git.runner import REDIRECTING
from devs.core.history import lookup, states
from devs.core.history.lookup import PathRef
from devs.core.store import contents
from devs.core.store.store import Store

_KEPT_OUTPUT = 4000


class UntestableError(Exception):
    """The command cannot be tried on this state."""


class Run(NamedTuple):
    exit_status: int | None  # None if it timed out
    output: str


def linkable(store: Store, refs: Iterable[PathRef]) -> list[bytes]:
    """Check the paths to link into the copy. Only unrecorded ones may be, or it would not show the past."""
    paths = sorted({lookup.find_path(store, ref) for ref in refs})
    for path in paths:
        shown = escape(path) or "."
        if not os.path.exists(store.root + b"/" + path):
            raise DevsError(f"cannot link {shown}: it does not exist", "name an ignored folder, such as node_modules")
        if not _is_ignored(store, path):
            raise DevsError(f"cannot link {shown}: it is not an ignored dependency", "leave that --link out")
    return [path for path in paths if set(paths).isdisjoint(ancestors(path))]


def ignored_folders(store: Store, cwd: bytes) -> list[bytes]:
    """Those in `cwd` and above it that a command may miss, as paths from `cwd`. Caches are left out."""
    found = []
    for folder in dict.fromkeys((cwd, *ancestors(cwd), b"")):
        with suppress(OSError):
            for name in sorted(os.listdir(store.root + b"/" + folder)):
                path = join(folder, name)
                is_cache = name.startswith((b".", b"__")) and b"venv" not in name
                if not is_cache and os.path.isdir(store.root + b"/" + path) and _is_ignored(store, path):
                    found.append(os.path.relpath(b"/" + path, b"/" + cwd))
    return found


def _is_ignored(store: Store, path: bytes) -> bool:
    last = states.last_change(store, store.workspace_id, path)
    is_recorded = last and last.new and last.new.sha256 is not None
    return bool(path) and not is_recorded and {b".devs", b".git"}.isdisjoint(path.split(b"/"))


def run_at(
    store: Store, event_id: int, command: Sequence[str], *, cwd: bytes, links: Sequence[bytes], timeout: float
) -> Run:
    """Each run gets a new copy, so that no cache or build output of one state can decide another's verdict."""
    holder = os.path.realpath(tempfile.mkdtemp(prefix=b"devs-bisect-"))
    try:
        root = os.path.join(holder, os.path.basename(store.root))
        os.mkdir(root)
        _fill(store, root, event_id, links)
        return _run(command, os.path.normpath(os.path.join(root, cwd)), holder, timeout)
    finally:
        _remove(holder)


def _fill(store: Store, root: bytes, event_id: int, links: Sequence[bytes]) -> None:
    versions = {
        path: change.new
        for path, change in states.files_at(store, store.workspace_id, event_id).items()
        if change.new and change.new.sha256 is not None and not any(is_under(path, link) for link in links)
    }
    for path, version in versions.items():
        if version.sha256 and not contents.has(store, version.sha256):
            raise UntestableError(f"that version of {escape(path)} is no longer kept")
    try:
        outcome = fill(store, root, versions)
    except DamagedError as error:
        raise UntestableError(error.message) from error
    for path, reason in outcome.failed.items():
        raise DevsError(f"cannot copy {escape(path)}: {reason}", "set TMPDIR to a folder with more room")
    for path, version in versions.items():
        if stat.S_ISLNK(version.mode):
            _keep_inside(root + b"/" + path, store.root, root)
    for path in links:
        folder = os.path.normpath(os.path.join(root, parent(path)))
        if os.path.realpath(folder) != folder or os.path.isfile(folder):
            raise UntestableError(f"{escape(parent(path))} was not a folder")
        os.makedirs(folder, exist_ok=True)
        os.symlink(store.root + b"/" + path, root + b"/" + path)


def _keep_inside(link: bytes, real_root: bytes, root: bytes) -> None:
    """Point an absolute link at the copy, so that it does not lead back to the user's files."""
    target = os.path.normpath(os.readlink(link))
    if is_under(target, real_root):
        os.unlink(link)
        os.symlink(root + target[len(real_root) :], link)


def _run(command: Sequence[str], cwd: bytes, holder: bytes, timeout: float) -> Run:
    environment = {name: value for name, value in os.environ.items() if name not in (*REDIRECTING, "OLDPWD")}
    environment |= {"PWD": os.fsdecode(cwd), "GIT_CEILING_DIRECTORIES": os.fsdecode(holder), "DEVS_DISABLE": "1"}
    if not os.path.isdir(cwd):
        raise UntestableError("the current folder did not exist")
    with tempfile.TemporaryFile(dir=holder) as output:
        try:
            child = subprocess.Popen(
                command,
                cwd=cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise UntestableError(f"cannot run {command[0]}: {error.strerror}") from error
        status = None
        try:
            with suppress(subprocess.TimeoutExpired):
                status = child.wait(timeout)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)  # and whatever it left running
            child.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - _KEPT_OUTPUT))
        return Run(128 - status if status and status < 0 else status, output.read().decode("utf-8", "replace"))


def _remove(holder: bytes) -> None:
    for folder, inner, _ in os.walk(holder):
        for path in (os.path.join(folder, name) for name in inner):
            if not os.path.islink(path):
                with suppress(OSError):
                    os.chmod(path, 0o700)
    shutil.rmtree(os.fsdecode(holder), ignore_errors=True)
