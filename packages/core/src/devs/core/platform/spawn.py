"""Starting background work that holds nothing of its caller's. The thin hook imports this, so it uses `os` alone."""

import os
import sys

HANDED_DESCRIPTOR = 3


def start_detached(
    *arguments: str, environment: dict[bytes, bytes] | None = None, hand_over: int | None = None
) -> None:
    """Run Python with these arguments. It finds `hand_over` as HANDED_DESCRIPTOR."""
    # An agent waits until every pipe that it gave its hook is closed, by children too.
    actions: list[tuple[object, ...]] = [
        (os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)
    ]
    actions += [(os.POSIX_SPAWN_CLOSE, descriptor) for descriptor in _inherited()]
    spare = None
    if hand_over is not None:
        import fcntl

        spare = fcntl.fcntl(hand_over, fcntl.F_DUPFD_CLOEXEC, 10)  # dup2 onto itself would leave it closing on exec
        actions.append((os.POSIX_SPAWN_DUP2, spare, HANDED_DESCRIPTOR))
    # The shell ends at once, so the work is nobody's child. With -P, no module of the project is taken for one of ours.
    command = ["sh", "-c", 'cd /; "$@" &', "sh", sys.executable, "-P", *arguments]
    variables = os.environb if environment is None else environment
    try:
        os.waitpid(os.posix_spawn("/bin/sh", command, variables, file_actions=actions, setsid=True, setsigmask=()), 0)
    finally:
        if spare is not None:
            os.close(spare)


def _inherited() -> list[int]:
    """The descriptors beyond the standard three that a child would get."""
    found = []
    for descriptor in map(int, os.listdir("/dev/fd") if os.path.isdir("/dev/fd") else ()):
        try:
            if descriptor > 2 and os.get_inheritable(descriptor):
                found.append(descriptor)
        except OSError:  # the listing's own
            continue
    return found
