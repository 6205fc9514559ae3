"""What was saved or stopped for a call, kept in the vault until it is in the record. The recorder may be locked."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from devs.core.base import survivors
from devs.core.base.atomic import write_atomically
from devs.core.base.locate import Location
from devs.core.protect.vault import Vault
from devs.core.store.side_effects import SideEffect

_FOLDER = "pending"


class Saved(NamedTuple):
    entry: str
    is_inside: bool
    is_rebuildable: bool
    database_state: str | None = None  # in hex, if it is a SQLite file that may be written in place


class Unsaved(NamedTuple):
    """Something that the call may destroy, and that was not worth a question."""

    path: str  # escaped
    stamp: list[int]
    size: int
    why: str


class PendingCall(NamedTuple):
    key: str  # of its `call_start` event, in hex
    pairing: str  # what its end has in common with its start
    root: str
    started: float
    is_background: bool
    saved: list[Saved]
    unsaved: list[Unsaved]
    effects: list[SideEffect]  # to be recorded as soon as its step is
    if_run: list[SideEffect]  # to be recorded if it turns out to have run

    @property
    def is_empty(self) -> bool:
        return not (self.saved or self.unsaved or self.effects or self.if_run)


def put(location: Location, call: PendingCall) -> None:
    """One with nothing left in it is removed."""
    if call.is_empty:
        with suppress(FileNotFoundError):
            os.unlink(_path(location, call.key))
    else:
        Vault(location).folder(_FOLDER)
        write_atomically(_path(location, call.key), json.dumps(call).encode())


def discard(location: Location, key: str) -> None:
    """Let go of what an earlier delivery of the same call saved."""
    vault = Vault(location)
    for saved in (saved for call in of_workspace(location) if call.key == key for saved in call.saved):
        if entry := vault.entry(saved.entry):
            entry.remove()


def of_workspace(location: Location) -> Iterator[PendingCall]:
    for key in filter(str.isalnum, survivors.listed(_path(location, ""))):
        try:
            with open(_path(location, key), "rb") as file:
                call = PendingCall(*json.load(file))
            call = call._replace(
                saved=[Saved(*one) for one in call.saved],
                unsaved=[Unsaved(*one) for one in call.unsaved],
                effects=[SideEffect(*one) for one in call.effects],
                if_run=[SideEffect(*one) for one in call.if_run],
            )
        except (OSError, ValueError, TypeError):
            continue
        if call.root == location.root:
            yield call


def _path(location: Location, key: str) -> str:
    return os.path.join(survivors.vault_of(location.project), _FOLDER, key)
