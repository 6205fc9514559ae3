"""The files that git put in place during a step. Undone alone, they would leave commits as uncommitted deletions."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from devs.core.base.errors import DevsError
from devs.core.base.paths import ancestors
from devs.core.git.head import ReflogEntry, read_reflog
from devs.core.git.runner import OFFLINE, Git
from devs.core.history import states
from devs.core.history.states import Observed
from devs.core.store import log
from devs.core.store.queries import StepRow
from devs.core.store.store import Store
from devs.core.undo import hints
from devs.core.undo.write_plan import WritePlan

_MERGE_COMMIT = "commit (merge)"  # ends a merge that had stopped at a conflict


def brought_by_git(store: Store, steps: Sequence[StepRow]) -> dict[int, set[bytes] | None]:
    """By step, the paths that came from commits which the step did not write; None if git cannot say."""
    chosen = {step.id for step in steps}
    moves = store.rows(
        "SELECT event_id, step_id, move, old_commit, git_commit FROM head_moves WHERE event_id > ? AND workspace_id = ?"
        " ORDER BY event_id",
        min(chosen, default=0),
        store.workspace_id,
    )
    if not moves or moves[0][3] == moves[-1][4]:  # HEAD is back where it was, so the files belong there too
        return {}
    git, reflog = Git(store.location.root, environment=OFFLINE), read_reflog(store.root, 0)
    found: dict[int, set[bytes] | None] = {}
    previous = 0
    for event, step, move, old, new in moves:
        for kind, start, end in _runs(reflog, move, old, new) if old and new and old != new else ():
            owners = _merging_steps(store, steps, previous, event) if kind == _MERGE_COMMIT else chosen & {step}
            paths = _brought(git, kind, start, end) if owners else None
            for owner in owners if paths != set() else ():
                earlier = found.get(owner, set())
                found[owner] = None if earlier is None or paths is None else earlier | paths
        previous = event
    return found


def is_among(observed: Observed, brought: set[bytes] | None) -> bool:
    change = observed.change
    if brought is None:
        return True
    return (change.path + b"/" if states.is_folder_change(change) else change.path) in brought


def name_what_is_left(plan: WritePlan, left: Mapping[int, list[bytes]], movers: Iterable[int]) -> None:
    """One omission for each step, since a pull can bring thousands of files. Raises if nothing else is to be done."""
    if left and not (plan.reverses or plan.omitted):
        raise DevsError(
            f"{hints.steps(sorted(left))} only brought files from commits, which would be left as uncommitted changes"
            " unless git's HEAD goes back too",
            "repeat this with --git",
        )
    together = " ".join(map(str, sorted(movers)))  # one may have changed the files of another again
    for step, paths in left.items():
        more = f"this and {len(paths) - 1} more paths" if paths[1:] else "this"
        plan.omitted[max(paths)] = (
            f"step {step} brought {more} from commits; to take those back: devs undo {together} --git"
        )


def _runs(reflog: list[ReflogEntry], move: str, old: str, new: str) -> Iterator[tuple[str, str, str]]:
    """The stretches of a move of HEAD, each with its kind, apart from the commits that were written on the way."""
    last = max((at for at, entry in enumerate(reflog) if entry.new == new != entry.old), default=-1)
    first = max((at for at, entry in enumerate(reflog[: last + 1]) if entry.old == old != entry.new), default=None)
    if first is None:
        yield from [(move, old, new)] * (move != "commit")
        return
    for kind, group in groupby(reflog[first : last + 1], _kind_of):
        entries = list(group)
        if kind != "commit" and entries[0].old != entries[-1].new:
            yield kind, entries[0].old, entries[-1].new


def _kind_of(entry: ReflogEntry) -> str:
    if entry.message.startswith(_MERGE_COMMIT):
        return _MERGE_COMMIT
    if entry.message.startswith(("commit", "revert")):
        return "commit"
    return "reset" if entry.message.startswith("reset") else "other"


def _merging_steps(store: Store, steps: Sequence[StepRow], after: int, until: int) -> set[int]:
    """From the one that began a merge to the commit. HEAD did not move when its files came."""
    between = sorted(step.id for step in steps if step.end_event_id > after and step.id < until)
    for at, step in enumerate(between):
        if re.search(r"\b(merge|pull)\b", log.payload_of(store, step).get("command") or ""):
            return set(between[at:])
    return set()


def _brought(git: Git, kind: str, old: str, new: str) -> set[bytes] | None:
    """What a reset took away is the user's to have back, and what was staged beside a merge is no part of it."""
    try:
        paths = _changed_between(git, old, new)
        theirs = {"reset": new, _MERGE_COMMIT: f"{new}^2"}.get(kind)
        if theirs and (base := git.ask("merge-base", old, theirs)):
            paths &= _changed_between(git, base, theirs)
    except DevsError:
        return set() if kind == "reset" else None
    return paths


def _changed_between(git: Git, old: str, new: str) -> set[bytes]:
    """With their folders, each of which ends in a slash."""
    files = git.run("diff-tree", "-r", "-z", "--name-only", "--relative", "--end-of-options", old, new).split(b"\0")[
        :-1
    ]
    return {*files, *(folder + b"/" for path in files for folder in ancestors(path))}
