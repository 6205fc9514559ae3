"""Calls that would destroy what cannot be saved: which are stopped, their record, and a person's leave to run one."""

import os
import time
from contextlib import suppress
from typing import Literal

from devs.core.base import paths, survivors
from devs.core.base.atomic import write_atomically
from devs.core.base.locate import Location
from devs.core.base.settings import Settings
from devs.core.guard.calls import Call, Hazard, shown
from devs.core.guard.disk import matches
from devs.core.protect.vault import Vault
from devs.core.store.side_effects import SideEffect

KIND = "irreversible"
ALLOWANCE_SECONDS = 3600
_MAX_STOPS_KEPT = 100
_MAX_RECORDED = 20

Verdict = Literal["stopped", "warned", "allowed", "unchecked"]


def wanted_by_person(calls: list[Call], settings: Settings) -> list[Hazard]:
    """The commands that `always_ask` names."""
    named = [call for call in calls if _is_named(call, settings.always_ask)] if settings.always_ask else []
    return [Hazard(call.program, f"runs `{shown(call.typed)}`", call, is_loss=False) for call in named[:1]]


def verdict_on(hazard: Hazard, settings: Settings) -> Verdict:
    if not hazard.is_loss:
        return "stopped"
    if hazard.call and _is_named(hazard.call, settings.always_allow):
        return "allowed"
    return "stopped" if settings.irreversible == "ask" else "warned" if settings.irreversible == "warn" else "unchecked"


def _is_named(call: Call, globs: str | None) -> bool:
    """A pattern matches a command, or its first words, either as it was typed or as it runs."""
    texts = (call.typed, " ".join([call.program, *call.arguments]))
    listed = [" ".join(glob.split()) for glob in (globs or "").split(";")]
    return any(matches(text, glob + end) for glob in listed if glob for text in texts for end in ("", " *"))


def sentence(hazards: list[Hazard]) -> str:
    first, more = hazards[0], len(hazards) - 1
    what = first.what + (f", and {hazards[1].what}" if more == 1 else f", and {more:,} more things" if more else "")
    return f"This call {what}, " + ("which devs cannot undo." if first.is_loss else "which always_ask names.")


def effects(hazards: list[Hazard], change: Verdict, key: str) -> list[SideEffect]:
    return [
        SideEffect(
            KIND,
            paths.escape(os.fsencode(one.target)),
            change,
            one.size,
            note=f"it {one.what}",
            details={"call": key, "is_loss": one.is_loss},
        )
        for one in hazards[:_MAX_RECORDED]
    ]


def once_run(effect: SideEffect) -> SideEffect:
    """What is recorded after the verdict, if the call runs. A bare undo does not reach past it."""
    return effect._replace(
        change="ran", destructive=(effect.details or {})["is_loss"], details={"after": effect.change}
    )


def warning(recorded: list[SideEffect]) -> str | None:
    """For the agent, when a call has run that would have been asked about."""
    notes = [one.note or "" for one in recorded if one.kind == KIND and one.details == {"after": "warned"}]
    return f"devs cannot undo this call: {'; '.join(notes[:3])}. Tell the user." if notes else None


def remember(location: Location, key: str, digest: str) -> None:
    """Note which call was stopped. The record cannot say: it is masked, and may have come with a clone."""
    folder = os.fsdecode(Vault(location).folder("stops"))
    write_atomically(os.path.join(folder, key), digest.encode())
    for entry in sorted(os.scandir(folder), key=lambda one: one.stat().st_mtime)[:-_MAX_STOPS_KEPT]:
        os.unlink(entry.path)


def grant(location: Location, key: str) -> bool:
    """Let the call that was stopped under this key run once. False if it is not known here."""
    vault = Vault(location)
    digest = survivors.read_note(os.path.join(os.fsdecode(vault.path), "stops"), key) if key.isalnum() else b""
    if digest.isalnum():
        write_atomically(os.fsdecode(vault.folder("allowed") + b"/" + digest), b"")
    return digest.isalnum()


def use_allowance(location: Location, digest: str, key: str) -> bool:
    """It goes to the first call that asks. That call keeps it, since it may be delivered more than once."""
    vault = os.fsdecode(Vault(location).path)
    unused, used = os.path.join(vault, "allowed", digest), os.path.join(vault, "stops", f"{key}-{digest}")
    with suppress(OSError):
        os.rename(unused, used)
    with suppress(OSError):
        return time.time() - os.stat(used).st_mtime < ALLOWANCE_SECONDS
    return False
