"""The files that git put in place during a step. Undone alone, they would leave commits as uncommitted deletions."""

from collections.abc import Collection, Mapping

from devs.core.base.errors import DevsError
from devs.core.base.paths import ancestors
from devs.core.git.runner import OFFLINE, Git
from devs.core.history import states
from devs.core.history.states import Observed
from devs.core.store.store import Store
from devs.core.undo import hints
from devs.core.undo.write_plan import WritePlan

_FETCHING = ("pull", "rebase", "merge")


def brought_by_git(store: Store, steps: Collection[int], *, with_switches: bool) -> dict[int, set[bytes] | None]:
    """By step, the paths that differ between the commits that it moved HEAD from and to; None if git cannot say."""
    moves = store.rows(
        "SELECT step_id, move, old_commit, git_commit FROM head_moves WHERE event_id > ? AND workspace_id = ?"
        " ORDER BY event_id",
        min(steps, default=0),
        store.workspace_id,
    )
    if not moves or moves[0][2] == moves[-1][3]:  # HEAD is back where it was, so the files belong there too
        return {}
    found: dict[int, set[bytes] | None] = {}
    for step, move, old, new in moves:
        if step in steps and old and new and (move in _FETCHING or (with_switches and move == "switch")):
            earlier, changed = found.get(step, set()), _changed_between(store, old, new)
            found[step] = None if earlier is None or changed is None else earlier | changed
    return found


def is_among(observed: Observed, brought: set[bytes] | None) -> bool:
    change = observed.change
    if brought is None:
        return True
    return (change.path + b"/" if states.is_folder_change(change) else change.path) in brought


def name_what_is_left(plan: WritePlan, left: Mapping[int, list[bytes]]) -> None:
    """One omission for each step, since a pull can bring thousands of files. Raises if nothing else is to be done."""
    if left and not (plan.reverses or plan.omitted):
        raise DevsError(
            f"{hints.steps(sorted(left))} only brought files from commits, which would be left as uncommitted changes"
            " unless git's HEAD goes back too",
            "repeat this with --git",
        )
    for step, paths in left.items():
        more = f"this and {len(paths) - 1} more paths" if paths[1:] else "this"
        plan.omitted[max(paths)] = (
            f"step {step} brought {more} from commits; to take those back: devs undo {step} --git"
        )


def _changed_between(store: Store, old: str, new: str) -> set[bytes] | None:
    """With their folders, each of which ends in a slash."""
    try:
        git = Git(store.location.root, environment=OFFLINE)
        files = git.run("diff-tree", "-r", "-z", "--name-only", "--relative", "--end-of-options", old, new).split(b"\0")
    except DevsError:
        return None
    return {*files, *(folder + b"/" for path in files for folder in ancestors(path))}
