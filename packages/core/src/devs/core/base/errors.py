"""Errors that a user can act on."""


class DevsError(Exception):
    """Something failed or was refused, and nothing was changed. `hint` says what to do, as a command where one fits."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class NoRecorderError(DevsError):
    """There is no recorder at or above the directory."""


class NotFoundError(DevsError):
    """The step, session, path or name does not exist."""


class ConflictError(DevsError):
    """Later changes overlap those to be taken back or merged."""


class BusyError(DevsError):
    """Another process held a lock for too long."""


class DamagedError(DevsError):
    """The recorder, or something that it should hold, is missing or unsound."""
