"""What the moves of git's HEAD mean for an undo."""

import shlex
from typing import NamedTuple

from devs.core.base.errors import DevsError
from devs.core.git.head import read_head
from devs.core.history.undone import Undone
from devs.core.store import side_effects
from devs.core.undo.write_plan import WritePlan

_MOVED = {"switch": "switched", "pull": "pulled", "merge": "merged into", "reset": "reset", "rebase": "rebased"}


class _Move(NamedTuple):
    step_id: int | None
    kind: str
    old_branch: str | None
    old_commit: str | None
    branch: str | None
    commit: str | None


def check_head(plan: WritePlan, undone: Undone, oldest: int, chosen: set[int], *, refuse: bool) -> None:
    """After a switch, a clean merge can remove another branch's work."""
    store = plan.store
    rows = store.rows(
        "SELECT m.step_id, m.move, m.old_branch, m.old_commit, m.branch, m.git_commit FROM head_moves m"
        " LEFT JOIN step_rows s ON s.id = m.step_id"
        " WHERE m.event_id > ? AND m.workspace_id = ? AND coalesce(s.kind, '') NOT IN ('undo', 'redo')"
        " ORDER BY m.event_id",
        min(oldest, *chosen),
        store.workspace_id,
    )
    moves = [_Move._make(row) for row in rows]
    if refuse:
        foreign = [move for move in moves if move.step_id not in chosen and move.kind != "commit"]
        _refuse_after(plan, [move for move in foreign if not any(map(undone.effect, _effects_of(plan, move)))])
    own = [move for move in moves if move.step_id in chosen]
    if own and not any(_effects_of(plan, move) for move in own):
        plan.notes.append(_way_back(own[0], own[-1]))


def _effects_of(plan: WritePlan, move: _Move) -> list[side_effects.RecordedEffect]:
    """The side effect by which undo can reverse a move. There is none if git was not protected then."""
    targets = (".git", f"refs/heads/{move.branch}" if move.branch and move.branch == move.old_branch else "HEAD")
    recorded = side_effects.of_step(plan.store, move.step_id) if move.step_id else []
    return [
        one for one in recorded if one.effect.kind == "git" and one.effect.restorable and one.effect.target in targets
    ]


def _refuse_after(plan: WritePlan, foreign: list[_Move]) -> None:
    if (head := read_head(plan.store.root)) and not head.is_known:
        raise DevsError(
            f"cannot {plan.summary}: without git 2.45 or later, a branch switch cannot be seen in this repository",
            "put such a git on the PATH, or repeat this with --force",
        )
    if foreign and foreign[0][2:4] != foreign[-1][4:6]:
        _, kind, old_branch, old_commit, branch, commit = foreign[-1]
        detail = f" from {old_branch or old_commit} to {branch or commit}" if kind == "switch" else ""
        cause = f"cannot {plan.summary}: the branch was {_MOVED[kind]}{detail} since"
        if detail and old_branch:
            raise DevsError(
                f"{cause}. To undo it here all the same, add --force", f"git switch {shlex.quote(old_branch)}"
            )
        if _effects_of(plan, foreign[-1]):
            cause += f", in step {foreign[-1].step_id}. To take that back first: devs undo {foreign[-1].step_id} --git"
        raise DevsError(cause, "repeat this with --force")


def _way_back(first: _Move, last: _Move) -> str:
    if (last.branch, last.commit) == (None, None):
        return f"Step {last.step_id} also removed git's repository, which was not protected."
    branch, commit = first.old_branch, first.old_commit
    if branch and branch != last.branch:
        command = f"git symbolic-ref HEAD {shlex.quote('refs/heads/' + branch)} && git reset -q {commit or ''}"
    elif commit and branch is None:
        command = f"git update-ref --no-deref HEAD {commit} && git reset -q"
    else:
        command = f"git reset {commit}" if commit else "git update-ref -d HEAD"
    return f"Step {first.step_id} also moved git's HEAD, which devs leaves alone. To move it back: {command}"
