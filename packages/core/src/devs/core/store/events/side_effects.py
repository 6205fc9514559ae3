"""What steps did beyond the recorded files."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from devs.core.store.events import NewEvent
from devs.core.store.rows import Json


class SideEffect(NamedTuple):
    """One row of the `side_effects` view. It names what the vault holds, and holds no content itself."""

    kind: str  # ignored, database, git, outside or irreversible
    target: str  # an escaped path, a ref, or the name of what was at stake
    change: str  # a past participle: deleted, modified, created, moved, stopped
    size: int | None = None
    restorable: bool = False
    destructive: bool = False  # something was lost: a bare undo picks the step, and names it if it is not restorable
    on_request: bool = False  # only `undo --git` reverses it
    entry: str | None = None  # in the vault, which keeps it for as long as retention allows
    note: str | None = None  # a few words for `log`; if it is not restorable, why
    details: Json | None = None  # for the resource's own `plan`

    @property
    def is_undoable(self) -> bool:
        """Whether undo has to deal with it, by reversing it or by saying that it cannot."""
        return self.restorable or self.destructive

    @property
    def key(self) -> bytes:
        """What stands for it in `reversals`. No path of a workspace begins with a slash."""
        return f"/{self.kind}/{self.target}".encode()


def observed(effects: Sequence[SideEffect]) -> NewEvent:
    listed = [{name: value for name, value in one._asdict().items() if value is not None} for one in effects]
    changed = any(one.is_undoable for one in effects)
    return NewEvent("effects", {"effects": listed}, {"changed": changed}, verbatim=True)


def dropped(entries: Collection[str]) -> NewEvent:
    """The vault has let go of these entries."""
    return NewEvent("effects.drop", None, {"entries": sorted(entries)})
