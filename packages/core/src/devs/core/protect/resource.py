"""What every kind of resource implements, and the list of them.

A resource is a module with three functions. `observe` adds side effects to steps, `plan` turns side effects into
actions, and `apply` carries one out. Undo's one path does the rest: choosing steps, dry runs, the intent, and redo,
which is the undo of the side effects that `apply` returned.
"""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple, Protocol

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.files.scan import Scan
from devs.core.platform.watcher import Dirty
from devs.core.protect.disk import Disk
from devs.core.protect.vault import Vault
from devs.core.store import log, side_effects
from devs.core.store.events import files as file_events
from devs.core.store.rows import Json
from devs.core.store.side_effects import RecordedEffect, SideEffect
from devs.core.store.store import Store

PATH_KINDS = ("ignored", "database")  # their targets are paths in the workspace
UNWATCHED = "not watched"  # the change of a side effect which says that a resource could not be observed


class Edge:
    """A scan of the workspace, such as the one at each end of a call. The workspace lock is held."""

    def __init__(
        self,
        store: Store,
        *,
        step: int | None,
        running: Sequence[int],
        closing: int | None,
        is_opening: bool,
        is_gap: bool,
        dirty: Dirty | None,
        scan: Scan,
        commands: Sequence[str] = (),
        make_step: Callable[[], int] | None = None,
    ) -> None:
        self.store = store
        self.vault = Vault(store.location)
        self.step = step  # the call that made whatever changed since the last edge; None outside any call
        self.running = running  # every call that has started and not ended, `closing` included
        self.closing = closing  # the call whose end this is
        self.is_opening = is_opening  # a call that can change anything is about to run
        self.is_gap = is_gap  # an edge was missed, so a call may have made the changes although `step` is None
        self.dirty = dirty  # where a watcher saw changes among the recorded files; None if they could be anywhere
        self.scan = scan  # of the recorded files; it is not committed yet
        self.commands = commands  # of the calls that are at work or about to run; "" for one that has none
        self.make_step = make_step  # for changes that no call made, but that undo must take back
        self.lost = scan.lost  # deleted paths that neither the record nor a resource knows anything of
        self.recorded: list[SideEffect] = []  # by the resources that came earlier
        self.afterwards: list[Callable[[], None]] = []  # run once the scan is recorded and the lock is free

    @property
    def has_owner(self) -> bool:
        """If not, changes only refresh what a resource knows."""
        return self.step is not None or self.is_gap or self.make_step is not None

    def covers(self, path: bytes) -> bool:
        """Whether a side effect recorded at this edge tells of a path in the workspace, or of something in it."""
        targets = (path_of(one) for one in self.recorded if one.kind in PATH_KINDS)
        return any(paths.is_under(path, target) or paths.is_under(target, path) for target in targets)

    def record(self, effects: Sequence[SideEffect], step: int | None = None) -> None:
        """Commit these to `step`, by default the edge's. Do it before forgetting the state that they were found by."""
        store = self.store
        with store.transaction():
            if not (step or self.step) and self.has_owner and any(one.destructive for one in effects):
                self.step = (
                    self.make_step() if self.make_step else log.append(store, file_events.gap(), step=log.NEW_STEP)
                )
            if owner := step or self.step:
                side_effects.record(store, owner, effects)
                self.recorded += effects


class Written(NamedTuple):
    """Something that an action changes, as the result of an undo lists it."""

    path: str  # escaped; absolute outside the workspace; or a ref
    action: Literal["created", "modified", "deleted"]
    is_folder: bool = False


class Action(NamedTuple):
    """The reversal of one side effect. It is recorded in the intent, so it holds JSON only."""

    kind: str
    target: str  # both as in the side effect
    written: list[Written]
    data: Json  # what `apply` needs, with the id of the entry in which it will save what it replaces

    @property
    def key(self) -> bytes:
        return SideEffect(self.kind, self.target, "").key


class Applied(NamedTuple):
    effect: SideEffect | None  # what the action did, which a redo reverses; None if it changed nothing
    left: dict[str, str]  # by path, why it could not be changed after all


class Request:
    """An undo or redo that is being planned. Planning writes nothing, since it also serves a dry run."""

    def __init__(self, store: Store, *, verb: str, force: bool, for_agent: bool, paths: Sequence[bytes]) -> None:
        self.store = store
        self.vault = Vault(store.location)
        self.verb = verb
        self.force = force
        self.for_agent = for_agent
        self.paths = paths  # in the workspace, those that the user named; empty for everything
        self.disk = Disk()  # with what the actions so far will have done
        self.spans: list[tuple[int, int, int]] = []  # of each step being undone: its id, start and end in ns
        self.memo: dict[Hashable, Any] = {}  # for a resource to note the same of things that are not files
        self.notes: list[str] = []
        self.omitted: dict[str, str] = {}  # by path or target, why it is left; the undo then exits with 3
        self.file_steps: dict[bytes, set[int]] = {}  # by recorded path, the steps whose change to it is being undone
        self.taken_over: set[bytes] = set()  # recorded paths that a resource restores or leaves, in undo's stead

    def take_over_database(self, path: bytes) -> bool:
        """False if one of the steps changed it as a mere file, as by creating it. Undo then treats it as one."""
        for step in self.file_steps.get(path, ()):
            effects = [one.effect for one in side_effects.of_step(self.store, step)]
            if not any(one.kind == "database" and path_of(one) == path for one in effects):
                return False
        self.taken_over.add(path)
        return True

    def spans_after(self, recorded: RecordedEffect) -> list[tuple[int, int]]:
        return [(start, end) for step, start, end in self.spans if step > recorded.step_id]

    def was_written_later(self, recorded: RecordedEffect, mtime_ns: int) -> bool:
        """Whether a file dates from a later step that is undone too."""
        return any(start <= mtime_ns <= end for start, end in self.spans_after(recorded))

    def retry_hint(self, recorded: RecordedEffect) -> str:
        return f"devs undo {recorded.step_id} --force"


class Resource(Protocol):
    def observe(self, edge: Edge) -> None:
        """Find what changed since the last edge, and `edge.record` it. It runs at every scan, so it must be quick."""

    def plan(self, request: Request, recorded: RecordedEffect) -> Action | None:
        """Called for each side effect to reverse, newest first. What it leaves goes into `request.omitted`."""

    def apply(self, store: Store, action: Action) -> Applied:
        """Save what is about to be replaced, then write. After a crash it is called again with the same action.

        If it raises OSError or DevsError, the undo stays unfinished, for `devs recover` to finish.
        """


def path_of(effect: SideEffect) -> bytes:
    """The target of one of PATH_KINDS."""
    return b"" if effect.target == "." else paths.unescape(effect.target)


def resources() -> dict[str, Resource]:
    """By kind of side effect. They observe in this order, and are undone in the reverse order."""
    from devs.core.protect import data, git, outside  # which import this module

    return {"outside": outside, "ignored": data, "database": data, "git": git}


def observe_all(edge: Edge) -> None:
    """No failure here may stop the agent, or the recording of its files."""
    for resource, kind in {resource: kind for kind, resource in resources().items()}.items():
        try:
            resource.observe(edge)
        except Exception as error:
            _report(edge, error)
            _mark_unprotected(edge, "ignored" if kind in PATH_KINDS else kind, error)


def finish(edge: Edge) -> None:
    for work in edge.afterwards:
        try:
            work()
        except Exception as error:
            _report(edge, error)


def _mark_unprotected(edge: Edge, kind: str, error: Exception) -> None:
    if edge.closing:
        cause = getattr(error, "strerror", None) or error
        with suppress(DevsError):  # the scan's own transaction meets the same trouble, and reports it
            edge.record([SideEffect(kind, "*", UNWATCHED, note=f"the vault failed: {cause}")], edge.closing)


def _report(edge: Edge, error: Exception) -> None:
    from devs.core import diagnostics

    diagnostics.report(edge.store.location.recorder_dir, "protect_failed", error=error)
