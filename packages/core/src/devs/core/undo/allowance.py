"""A person's leave for a stopped call to run once, for `devs allow`."""

from devs.core.base.errors import DevsError, NotFoundError
from devs.core.base.models import Result
from devs.core.history.lookup import find_step
from devs.core.protect import outside, stops
from devs.core.store import side_effects
from devs.core.store.store import Store


class Allowance(Result):
    """A stopped call that may now run once."""

    step: int
    call: str
    reasons: list[str]  # why it was stopped


def allow(store: Store, step: int | str | None) -> Allowance:
    if outside.is_run_by_agent(store):
        raise DevsError("only a person can allow a stopped call", "run it in a terminal of your own")
    outside.settle(store, is_pause=False)  # a stop that met a locked recorder is not in the record yet
    last = store.value("SELECT max(step_id) FROM side_effect_rows WHERE kind = ? AND change = 'stopped'", stops.KIND)
    if last is None:
        raise NotFoundError("no call was stopped", "devs log")
    found = find_step(store, last if step is None else step)
    effects = [one.effect for one in side_effects.of_step(store, found.id) if one.effect.change == "stopped"]
    if not effects:
        raise DevsError(f"step {found.id} was not stopped; the last that was is step {last}", f"devs show {last}")
    if not stops.grant(store.location, str((effects[0].details or {}).get("call"))):
        raise DevsError(f"step {found.id} was stopped too long ago, or elsewhere", "have the agent try it again")
    return Allowance(step=found.id, call=found.summary, reasons=[one.note or one.target for one in effects])
