"""Calls that would destroy what cannot be saved: which are stopped, their record, and a person's leave to run one."""

import os
import time
from contextlib import suppress
from typing import Literal

from devs.core.base import paths
from devs.core.base.atomic import write_atomically
from devs.core.base.errors import DevsError, NotFoundError
from devs.core.base.locate import Location
from devs.core.base.settings import Settings
from devs.core.guard.calls import Call, Hazard, shown
from devs.core.guard.disk import matches
from devs.core.protect.vault import Vault
from devs.core.store import side_effects
from devs.core.store.side_effects import SideEffect
from devs.core.store.store import Store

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


def effects(hazards: list[Hazard], change: str, *, is_done: bool = False) -> list[SideEffect]:
    return [
        SideEffect(
            KIND,
            paths.escape(os.fsencode(one.target)),
            change,
            one.size,
            destructive=is_done and one.is_loss,
            note=f"it {one.what}",
        )
        for one in hazards[:_MAX_RECORDED]
    ]


def remember(location: Location, key: str, digest: str) -> None:
    """Note which call was stopped. The record cannot say: it is masked, and may have come with a clone."""
    folder = os.fsdecode(Vault(location).folder("stops"))
    write_atomically(os.path.join(folder, key), digest.encode())
    for entry in sorted(os.scandir(folder), key=lambda one: one.stat().st_mtime)[:-_MAX_STOPS_KEPT]:
        os.unlink(entry.path)


def allow(store: Store, step: int | None) -> tuple[int, list[str]]:
    """Let the call of a stopped step, by default the last, run once. Returns the step, and what it would destroy."""
    last = store.value("SELECT max(step_id) FROM side_effect_rows WHERE kind = ? AND change = 'stopped'", KIND)
    if last is None:
        raise NotFoundError("no call was stopped", "devs log")
    step = step or last
    stops = [one.effect for one in side_effects.of_step(store, step) if one.effect.change == "stopped"]
    if not stops:
        raise DevsError(f"step {step} was not stopped; the last that was is {last}", f"devs show {last}")
    vault = Vault(store.location)
    try:
        with open(os.path.join(vault.path, b"stops", bytes.fromhex(stops[0].details["call"]).hex().encode())) as file:  # type: ignore[index]
            digest = file.read()
    except (OSError, ValueError, LookupError, TypeError):
        raise DevsError(f"step {step} was stopped too long ago, or elsewhere", "have the agent try it again") from None
    write_atomically(os.path.join(os.fsdecode(vault.folder("allowed")), digest), b"")
    return step, [one.note or one.target for one in stops]


def use_allowance(location: Location, digest: str) -> bool:
    path = os.path.join(Vault(location).path, b"allowed", digest.encode())
    with suppress(OSError):
        age = time.time() - os.stat(path).st_mtime
        os.unlink(path)  # of two calls at once, only one succeeds in this
        return age < ALLOWANCE_SECONDS
    return False
