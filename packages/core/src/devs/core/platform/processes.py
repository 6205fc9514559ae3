"""Telling whether an agent's process is still there. The thin hook imports this, so it uses `os` alone."""

import os
import sys

# Programs that stand between an agent and its hook, and end with the hook.
_WRAPPERS = frozenset(("sh", "bash", "dash", "zsh", "fish", "ksh", "env", "timeout", "uv", "uvx", "devs", "nice"))
# Of macOS's `proc_pidinfo`: the question, the size of `struct proc_bsdinfo`, and the status of a zombie.
_PROC_PIDTBSDINFO, _BSD_INFO_SIZE, _ZOMBIE = 3, 136, 5


def identify(pid: int) -> tuple[int, int] | None:
    """A pid with its start time, which together are never reused. None if it is gone. The time is 0 if unknown."""
    if found := _stat(pid):
        return pid, found[2]
    return (pid, 0) if _stat(os.getpid()) is None and _exists(pid) else None


def agent_of_hook(parent: int, claimed: str) -> tuple[int, int] | None:
    """`claimed` is the pid that the agent gives as its own, if it does."""
    return (identify(int(claimed)) if claimed.isdecimal() else None) or calling_agent(parent)


def calling_agent(parent: int | None = None) -> tuple[int, int] | None:
    """The nearest process that is not a shell or a launcher, from this one's parent upwards."""
    pid = os.getppid() if parent is None else parent
    while pid > 1 and (found := _stat(pid)):
        name, parent, started = found
        if name not in _WRAPPERS:
            return pid, started
        pid = parent
    return None


def is_alive(pid: int, started: int) -> bool | None:
    """None if that cannot be told from here, as inside an agent's sandbox."""
    if identify(pid) == (pid, started):
        return True
    if sys.platform == "darwin":
        return _is_alive_on_mac(pid, started)
    if _stat(os.getpid()) is None:
        return None if started else False  # a start time means that it was seen from elsewhere, with a /proc
    first = _stat(1)
    if first and first[2] > started and _is_in_pid_namespace():
        return None  # it is older than this namespace, and so is outside it
    return _is_in_inner_namespace(pid, started)


def descends_from(pid: int, ancestor: tuple[int, int]) -> bool:
    """Whether the process is that one, or was started by it at any remove."""
    while pid > 0 and (found := _stat(pid)):
        if (pid, found[2]) == ancestor:
            return True
        pid = found[1]
    return False


def _exists(pid: int) -> bool:
    try:
        os.getpgid(pid)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        return True
    return pid > 0


def _is_in_pid_namespace() -> bool:
    try:
        return os.stat("/proc/self/ns/pid").st_ino != 0xEFFFFFFC  # the kernel's fixed number for the first one
    except OSError:
        return False


def _is_in_inner_namespace(pid: int, started: int) -> bool:
    """A process in a sandbox knows itself by another number than it has here."""
    for other in filter(str.isdigit, os.listdir("/proc")):
        if (found := _stat(int(other))) and found[2] == started:
            try:
                with open(f"/proc/{other}/status", "rb") as file:
                    if any(line.startswith(b"NSpid:") and b"%d" % pid in line.split() for line in file):
                        return True
            except OSError:
                continue
    return False


def _is_alive_on_mac(pid: int, started: int) -> bool | None:
    try:
        found = _ask_mac(pid)
    except ProcessLookupError:
        return False
    except OSError:  # a sandbox may not ask about processes outside it
        return None
    return found is not None and found[2] == started


def _stat(pid: int) -> tuple[str, int, int] | None:
    """A live process's name, parent and start time."""
    if sys.platform != "darwin":
        return _read_proc(pid)
    try:
        return _ask_mac(pid)
    except OSError:
        return None


def _ask_mac(pid: int) -> tuple[str, int, int] | None:
    import struct

    from devs.core.platform import libc

    info = libc.buffer(_BSD_INFO_SIZE)
    if libc.library.proc_pidinfo(pid, _PROC_PIDTBSDINFO, libc.size(0), info, _BSD_INFO_SIZE) != _BSD_INFO_SIZE:
        raise libc.last_error()
    status, parent, name, seconds, microseconds = struct.unpack("4xI8xI28x16s56xQQ", info.raw)
    if status == _ZOMBIE:
        return None
    return os.fsdecode(name.partition(b"\0")[0]), parent, seconds * 1_000_000 + microseconds


def _read_proc(pid: int) -> tuple[str, int, int] | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            head, _, tail = file.read(2048).rpartition(b") ")
    except OSError:
        return None
    fields = tail.split()
    if len(fields) < 20 or fields[0] in (b"Z", b"X"):
        return None
    return os.fsdecode(head.partition(b"(")[2]), int(fields[1]), int(fields[19])
