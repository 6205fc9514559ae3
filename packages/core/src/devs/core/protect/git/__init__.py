"""Git's own state as a resource: refs, stashes, objects, the index, config, hooks, worktrees and whole repositories.

The vault has a mirror of each repository as it was at the last edge. What a call changed goes from there into entries
of three types: `slots` (single values), `folders` (whole repositories and worktrees) and `lost_objects`.
"""

from typing import cast

from devs.core.protect.git.entries import GONE, facts_of
from devs.core.protect.git.tracking import observe as observe
from devs.core.protect.resource import Action, Applied, Request, Resource
from devs.core.protect.vault import Entry, Vault
from devs.core.store.side_effects import RecordedEffect
from devs.core.store.store import Store


def plan(request: Request, recorded: RecordedEffect) -> Action | None:
    if (module := _module_of(request.vault.entry(recorded.effect.entry))) is None:
        request.omitted[recorded.effect.target] = GONE
        return None
    return module.plan(request, recorded)


def apply(store: Store, action: Action) -> Applied:
    module = _module_of(Vault(store.location).entry(action.data["entry"]))
    return module.apply(store, action) if module else Applied(None, {action.target: GONE})


def _module_of(entry: Entry | None) -> Resource | None:
    # Imported here, since a hook loads this package at every scan.
    from devs.core.protect.git import folders, lost_objects, slots

    modules = {"folders": folders, "lost_objects": lost_objects, "slots": slots}
    return cast("Resource | None", entry and modules.get(facts_of(entry).get("type", "")))
