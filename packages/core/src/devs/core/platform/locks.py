"""Advisory locks on open files. A lock ends with the last process that has the descriptor."""

import fcntl


def try_lock(descriptor: int, *, shared: bool = False) -> bool:
    """False if another holds it. Raises OSError where the file system has no locks."""
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def unlock(descriptor: int) -> None:
    """Closing is not enough: a child forked meanwhile shares the lock."""
    fcntl.flock(descriptor, fcntl.LOCK_UN)
