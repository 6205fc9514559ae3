"""What trace mode adds to a scan. Where nothing is traced, it costs one look at the vault."""

import os
from typing import TYPE_CHECKING

from devs.core import diagnostics
from devs.core.base import survivors
from devs.core.base.errors import DevsError
from devs.core.capture.attribution import Attribution, Owner, at_work
from devs.core.capture.calls import OpenCall
from devs.core.protect import resource
from devs.core.store.rows import Change
from devs.core.store.store import Store

if TYPE_CHECKING:
    from devs.core.trace.collecting import TracedRun


class Traces:
    """The traced runs in a workspace. Make it before the scan."""

    def __init__(self, store: Store, calls: list[OpenCall], closing: int | None, *, is_edge: bool) -> None:
        self._store, self._calls, self._closing = store, calls, closing
        self._runs: list[TracedRun] = []
        self._attributions: dict[tuple[bool | None, ...], Attribution] = {}
        if found := survivors.listed(os.path.join(survivors.vault_of(store.location.project), "traces")):
            from devs.core.trace.collecting import traced_runs

            self._runs = traced_runs(store, found, is_edge=is_edge)

    def collect(self, edge: resource.Edge) -> None:
        """Record what they saved, under the call that ends, or else one that is at work."""
        if not self._runs:
            return
        calls = [call.step_id for call in self._calls if call.effect == "edit" and not call.is_lingering]
        calls += [call.step_id for call in at_work(self._calls, self._closing) if call.effect != "wrap"]
        calls.sort(key=lambda step: step == self._closing)
        for run in self._runs:
            try:
                run.collect(edge, calls)
            except (OSError, ValueError, DevsError) as error:  # what was saved stays, for the next scan
                diagnostics.report(self._store.location.recorder_dir, "protect_failed", error=error)

    def owner(self, change: Change) -> Owner | None:
        """None where tracing cannot tell, and the usual rules decide."""
        touched = tuple(run.touched(change.path) for run in self._runs)
        if not touched or None in touched:
            return None
        if touched not in self._attributions:
            suspects = [call for call in self._calls if self._is_suspect(call, touched)]
            self._attributions[touched] = Attribution(self._store, suspects, self._closing)
        owner = self._attributions[touched].owner(change)
        if not any(touched):
            return owner
        return owner._replace(is_certain=not owner.rivals, may_be_manual=False)

    def _is_suspect(self, call: OpenCall, touched: tuple[bool | None, ...]) -> bool:
        if writers := [run for run, has_touched in zip(self._runs, touched, strict=True) if has_touched]:
            return any(
                call.step_id == run.step if call.effect == "wrap" else run.may_own(call.step_id) for run in writers
            )
        return not any(run.runs(call.step_id) for run in self._runs)
