"""Telling whether an agent's process is still there. The thin hook imports this, so it uses `os` alone."""

import os

# Programs that stand between an agent and its hook, and end with the hook.
_WRAPPERS = frozenset(("sh", "bash", "dash", "zsh", "fish", "ksh", "env", "timeout", "uv", "uvx", "devs", "nice"))


def identify(pid: int) -> tuple[int, int] | None:
    """A pid with its start time, which together are never reused. None if it is gone, or the system cannot say."""
    found = _stat(pid)
    return (pid, found[2]) if found else None


def calling_agent() -> tuple[int, int] | None:
    """The nearest process above this one that is not a shell or a launcher."""
    pid = os.getppid()
    while pid > 1 and (found := _stat(pid)):
        name, parent, started = found
        if name not in _WRAPPERS:
            return pid, started
        pid = parent
    return None


def is_alive(pid: int, started: int) -> bool:
    return identify(pid) == (pid, started)


def descends_from(pid: int, ancestor: tuple[int, int]) -> bool:
    """Whether the process is that one, or was started by it at any remove."""
    while pid > 0 and (found := _stat(pid)):
        if (pid, found[2]) == ancestor:
            return True
        pid = found[1]
    return False


def _stat(pid: int) -> tuple[str, int, int] | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            head, _, tail = file.read(2048).rpartition(b") ")
    except OSError:
        return None
    fields = tail.split()
    if len(fields) < 20 or fields[0] in (b"Z", b"X"):
        return None
    return os.fsdecode(head.partition(b"(")[2]), int(fields[1]), int(fields[19])
