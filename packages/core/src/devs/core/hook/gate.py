"""Before a call may run: the guard's denials, saving first, and the question about what cannot be saved."""

import os
import time
from collections.abc import Iterator, Mapping
from functools import cached_property

from devs.core import diagnostics
from devs.core.base.atomic import locked
from devs.core.base.locate import Location
from devs.core.base.settings import KEYS, Settings, canonical_name, load_settings
from devs.core.capture import intake
from devs.core.capture.spool import PendingEvent
from devs.core.guard import irreversible, recorder_guard
from devs.core.guard.calls import Call, Hazard
from devs.core.guard.disk import UNKNOWN
from devs.core.guard.lookahead import Forecast, foresee
from devs.core.hook.recording import pairing, session_of
from devs.core.protect import forced_push, pending, stakes, stops
from devs.core.protect.pending import PendingCall
from devs.core.protect.saving_ahead import MAX_SECONDS, SavingAhead
from devs.core.protect.vault import Vault
from devs.core.store import chain


class NeedsEnvironmentError(Exception):
    """What the call would change depends on a variable that only the hook's own process has."""


class Gate:
    """For one call. It needs no recorder, so it holds while that is locked or damaged."""

    def __init__(self, location: Location, start: PendingEvent, *, has_environment: bool) -> None:
        self._location = location
        self._call = call = start.event
        self._key = (intake.event_key(call, session_of(call), start.delivery) or b"").hex()
        environment = os.environ if has_environment else _SomeVariables()
        try:
            self._forecast = foresee(call, location.root, environment, stakes.is_rebuildable_folder)
        except Exception as error:
            self._report(error)
            self._forecast = Forecast([], [])
        if isinstance(environment, _SomeVariables) and environment.has_missed and self._forecast.has_unknown_paths:
            raise NeedsEnvironmentError

    @cached_property
    def _settings(self) -> Settings:
        return load_settings(self._location.recorder_dir, is_for_stops=True)

    def denial(self) -> str | None:
        """Why the call must not run, whatever the person would say."""
        reason = recorder_guard.check(self._call, self._location.root, self._forecast)
        # `guard = false` may have come with a clone, and must not let an agent answer its own questions.
        return reason if reason and (self._settings.guard or any(map(_loosens, self._forecast.calls))) else None

    def decide(self, can_ask: bool, until: float) -> str | None:
        """Save what can be saved, by `until` at the latest, and return the question about the rest, if any."""
        calls = self._forecast.calls
        hazards = [*filter(None, map(irreversible.hazard_of, calls)), *forced_push.hazards(calls)]
        hazards += stops.wanted_by_person(calls, self._settings)
        if not (hazards or self._forecast.targets):
            return None
        saving = SavingAhead(self._location, self._forecast, self._call.effect == "edit")
        is_denied = not can_ask and "stopped" in self._verdicts(hazards + saving.hazards)
        try:
            if self._settings.protect and saving.has_work() and not is_denied:
                # Some agents send one call to several hooks at once.
                with locked(os.fsdecode(Vault(self._location).folder() + b"/ahead.lock"), MAX_SECONDS * 2):
                    pending.discard(self._location, self._key)
                    saving.save(min(until, time.monotonic() + MAX_SECONDS), self._settings.protect_size)
                    self._note(saving, {}, can_run=True)
        except Exception as error:
            self._report(error)
            saving.give_up(error)
        verdicts = self._verdicts(hazards + saving.hazards)
        stopped = verdicts.get("stopped")
        try:
            if verdicts:
                self._note(saving, verdicts, can_run=can_ask or not stopped)
        except Exception as error:
            self._report(error)
        return stops.sentence(stopped) if stopped else None

    def _verdicts(self, hazards: list[Hazard]) -> dict[stops.Verdict, list[Hazard]]:
        found: dict[stops.Verdict, list[Hazard]] = {}
        for hazard in {one.what: one for one in hazards}.values():
            found.setdefault(stops.verdict_on(hazard, self._settings), []).append(hazard)
        if "stopped" in found and stops.use_allowance(self._location, self._digest, self._key):
            found.setdefault("allowed", []).extend(found.pop("stopped"))
        return found

    @property
    def _digest(self) -> str:
        call = self._call
        return chain.key_of(self._location.root, call.cwd, call.command, *call.paths).hex()

    def _note(self, saving: SavingAhead, verdicts: dict[stops.Verdict, list[Hazard]], *, can_run: bool) -> None:
        if not can_run:
            saving.discard()
        if "stopped" in verdicts:
            stops.remember(self._location, self._key, self._digest)
        effects = [one for verdict, some in verdicts.items() for one in stops.effects(some, verdict, self._key)]
        call = PendingCall(
            self._key,
            pairing(self._call),
            self._location.root,
            time.time(),
            self._forecast.is_background,
            saving.saved,
            saving.unsaved,
            effects,
            list(map(stops.once_run, effects)) if can_run else [],
        )
        pending.put(self._location, call)

    def _report(self, error: Exception) -> None:
        diagnostics.report(self._location.recorder_dir, "protect_failed", error=error)


def denial_for(question: str, step: int | None) -> str:
    """For an agent that cannot put the question to the person."""
    command = f"devs allow {step}" if step else "devs allow"
    return (
        f"{question} It was not run. Do not try another way: tell the user, who can run `{command}` "
        "in their own terminal to let this same call run once."
    )


def _loosens(call: Call) -> bool:
    name = recorder_guard.kept_for_people(call)
    keys = (KEYS.get(canonical_name(word)) for word in call.arguments)
    return name == "allow" or bool(name and any(key and key.is_personal for key in keys))


class _SomeVariables(Mapping[str, str]):
    """The resident's environment. It is given only a few of the agent's variables, since the others may be secret."""

    has_missed = False

    def __getitem__(self, name: str) -> str:
        self.has_missed |= name not in os.environ
        return os.environ.get(name, UNKNOWN)

    def __contains__(self, name: object) -> bool:
        return name in os.environ

    def __iter__(self) -> Iterator[str]:
        return iter(os.environ)

    def __len__(self) -> int:
        return len(os.environ)
