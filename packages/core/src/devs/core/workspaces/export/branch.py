"""Adding commits to a branch that only devs writes."""

import os
import shlex
from collections.abc import Iterator
from datetime import datetime

from devs.core.base import paths
from devs.core.base.atomic import locked
from devs.core.base.errors import DevsError, NotFoundError
from devs.core.git.dirs import git_dirs
from devs.core.git.runner import Git
from devs.core.history.lookup import as_text
from devs.core.history.models import Omission
from devs.core.store import log
from devs.core.store.connection import BUSY_SECONDS
from devs.core.store.events import workspaces as workspace_events
from devs.core.store.store import Store
from devs.core.workspaces import registry
from devs.core.workspaces.export import points
from devs.core.workspaces.export.points import ExportedStep
from devs.core.workspaces.export.trees import ExportedTree
from devs.core.workspaces.models import ExportedCommit, GitExport
from devs.core.workspaces.registry import WorkspaceRow

# fast-import needs a ref to build on. It is dropped before the import ends, so it never reaches the repository.
_SCRATCH_REF = b"refs/devs/exporting"


def export(store: Store, branch: str | None, by: str, workspace: str | None) -> GitExport:
    if by not in points.UNITS:
        raise DevsError(f"cannot export by {by!r}", f"choose from {', '.join(points.UNITS)}")
    row = registry.by_id(store, store.workspace_id) if workspace is None else registry.by_name(store, workspace)
    git = _repository(store)
    branch = f"devs/{'-'.join(row.name.split())}" if branch is None else branch
    _check_name(git, branch)
    if registry.is_present(store, row):
        registry.record_unsaved_work(store, row)
    with locked(os.path.join(store.location.recorder_dir, "export-lock"), BUSY_SECONDS):
        return _Export(store, git, row, branch, by).run()


def _repository(store: Store) -> Git:
    """The project's, so that the work of every workspace ends up in one place."""
    project = store.location.project
    if git_dirs(os.fsencode(project)) is None:
        raise NotFoundError(f"{project} is not the top of a git repository", f"git init {shlex.quote(project)}")
    git = Git(project)
    git.run("rev-parse", "--git-dir")  # says why, if git will not work there
    return git


def _check_name(git: Git, branch: str) -> None:
    is_plain = branch.isprintable() and branch == as_text(branch) and branch != "HEAD" and not branch.startswith("-")
    if not is_plain or git.ask("check-ref-format", f"refs/heads/{branch}") is None:
        raise DevsError(f"git does not take {branch!r} as the name of a branch", "devs git export --branch devs/work")
    for other in git.run("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split():
        shorter, longer = sorted((other, branch.encode()), key=len)
        if longer.startswith(shorter + b"/"):
            raise DevsError(
                f"git cannot have a branch {branch} beside the branch {paths.escape(other)}",
                f"devs git export --branch {shlex.quote(branch.replace('/', '-') + '-export')}",
            )


class _Export:
    def __init__(self, store: Store, git: Git, workspace: WorkspaceRow, branch: str, by: str) -> None:
        self._store = store
        self._git = git
        self._workspace = workspace
        self._branch = branch
        self._by = by
        self._made: list[tuple[ExportedStep, str]] = []  # the last step of each commit, and its subject
        self._passed_over = 0

    def run(self) -> GitExport:
        store, git, ref = self._store, self._git, f"refs/heads/{self._branch}"
        tip = git.commit(ref)
        self._check_is_ours(ref, tip)
        latest = "SELECT git_commit, event_id FROM git_commit_rows WHERE branch = ? AND workspace_id = ?"
        parent, event = store.row(f"{latest} ORDER BY event_id DESC", self._branch, self._workspace.id) or (None, 0)
        notes: list[str] = []
        if afresh := not (parent and (parent == tip or git.commit(parent))):  # git may have pruned a deleted branch
            parent, event = self._starting_commit(notes), 0

        groups = points.groups_after(store, self._workspace.id, event, self._by)
        tree = ExportedTree(store, git, self._workspace, parent, event)
        stream = self._stream(tree, groups, parent)
        commits = git.run("fast-import", "--quiet", "--done", feed=stream).decode().split() if groups else []
        if commits:
            # Recorded before the branch moves: after a kill in between, the next export moves it.
            made = [(step.id, step.end_event_id, commit) for (step, _), commit in zip(self._made, commits, strict=True)]
            with store.transaction(durable=True):
                log.append(
                    store, workspace_events.export(self._branch, made, afresh=afresh), workspace=self._workspace.id
                )
        head = commits[-1] if commits else None if afresh else parent
        if head and head != tip:
            git.run("update-ref", "--no-deref", "-m", "devs git export", ref, head, tip or "")

        omitted = [Omission(path=paths.escape(path), reason=why) for path, why in sorted(tree.omitted.items())]
        if tree.missing:
            omitted.append(tree.missing)
        elif self._passed_over:
            notes.append(f"Files of {self._passed_over} steps were pruned or erased; later commits hold their changes.")
        return GitExport(
            branch=self._branch,
            repository=git.root,
            base_commit=parent,
            head=head,
            commits=[
                ExportedCommit(step=step.id, commit=commit, subject=subject)
                for (step, subject), commit in zip(self._made, commits, strict=True)
            ],
            omitted=omitted,
            notes=notes,
        )

    def _check_is_ours(self, ref: str, tip: str | None) -> None:
        store, git, branch = self._store, self._git, self._branch
        elsewhere = f"devs git export --branch {shlex.quote(branch + '-2')}"
        owner = store.value("SELECT workspace_id FROM git_commit_rows WHERE branch = ?", branch)
        ours = "SELECT 1 FROM git_commit_rows WHERE branch = ? AND git_commit = ? ORDER BY event_id DESC LIMIT 1"
        if tip and not store.value(ours, branch, tip):
            fault = "has commits that devs did not make" if owner else "was not made by devs"
            raise DevsError(f"the branch {branch} {fault}", elsewhere)
        if tip and owner != self._workspace.id:
            raise DevsError(f"the branch {branch} holds the work of another workspace", elsewhere)
        if f"branch {ref}" in (git.ask("worktree", "list", "--porcelain") or "").split("\n"):
            raise DevsError(
                f"the branch {branch} is checked out, so adding to it would move HEAD",
                f"switch to another branch, or: {elsewhere}",
            )

    def _starting_commit(self, notes: list[str]) -> str | None:
        """The commit that the work began on. A created workspace began on its parent's."""
        store, row = self._store, registry.by_id(self._store, self._workspace.id)
        first = "SELECT git_commit FROM step_rows WHERE id = ?"
        recorded = row.base_commit if row.base_event_id else store.value(first, row.first_event_id)
        if recorded and not self._git.commit(recorded):
            notes.append(f"Git no longer has commit {recorded[:12]}, where the work began, so the branch stands alone.")
            return None
        return str(recorded) if recorded else None

    def _stream(self, tree: ExportedTree, groups: list[list[ExportedStep]], parent: str | None) -> Iterator[bytes]:
        store, person = self._store, self._person()
        for done, steps in enumerate(groups):
            if store.progress:
                store.progress("Exporting", done, len(groups))
            last = steps[-1]
            yield from tree.advance(last.end_event_id)
            self._passed_over += len(steps) if tree.missing else 0
            if not (commands := tree.commands()):
                continue
            text = points.message(store, steps, self._by)
            self._made.append((last, text.partition("\n")[0]))
            mark, data = len(self._made), text.encode()
            signature = b"%s %d +0000" % (person, max(0, int(datetime.fromisoformat(last.at).timestamp())))
            yield b"commit %s\nmark :%d\nauthor %s\ncommitter %s\n" % (_SCRATCH_REF, mark, signature, signature)
            yield b"data %d\n%s\n" % (len(data), data)
            if parent and mark == 1:
                yield b"from %s\n" % parent.encode()
            yield commands + b"\nget-mark :%d\n" % mark
        yield b"reset %s\n\ndone\n" % _SCRATCH_REF

    def _person(self) -> bytes:
        settings, git = self._store.settings, self._git
        name = settings.author_name or git.ask("config", "user.name") or ""
        email = settings.author_email or git.ask("config", "user.email") or ""
        name, email = ("".join(c for c in part if c.isprintable() and c not in "<>").strip() for part in (name, email))
        return f"{name or 'devs'} <{email or 'devs.localhost'}>".encode()
