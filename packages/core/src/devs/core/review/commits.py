"""The agent steps behind git commits.

A commit is matched to steps by the lines that it changes, not by its id, so the match outlives an amend, a rebase and
a squash. What git itself put on disk, in a pull or a checkout, is nobody's step.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from devs.core.base import clock
from devs.core.base.errors import DamagedError, DevsError, NotFoundError
from devs.core.diff.lines import is_binary
from devs.core.git.commits import Commit, CommittedFile, list_commits
from devs.core.git.head import read_reflog
from devs.core.history import states
from devs.core.history.net import NetChanges
from devs.core.history.states import Observed
from devs.core.insight.git_moves import GitMoves
from devs.core.store import log, queries
from devs.core.store.queries import StepRow
from devs.core.store.rows import Change
from devs.core.store.store import Store

_MAX_CHANGES_SEARCHED = 500  # of one file, back from the commit
_CLOCK_SLACK_SECONDS = 1  # git cuts its times to the second
_MIN_SHARE_ELSEWHERE = 0.5  # of the edits of a commit that was not made here
_MAKES_A_COMMIT = re.compile(r"commit|cherry-pick|[^:]*\((?:pick|squash|fixup|reword|edit|continue)\)")
_REPLAY = re.compile(
    r"\bgit\b[^;&|\n]{0,200}?\s(?:stash|checkout|restore|switch|revert|reset|cherry-pick|merge|pull|am)\b"
)
_GIT_PART = re.compile(
    r"""(?:git|cd|echo|ls|tail|head|true)\b(?:"[^"]*"|'[^']*'|\d?>&\d|\d?> ?/dev/null|[^;&|\n>"'])*"""
)
_TELLING = re.compile(rb"\w.*\w.*\w")

# A line that was added (True) or removed, without what a formatter may have changed before the commit:
# its spacing, its kind of quotes, and a last comma or semicolon.
Edits = set[tuple[bool, bytes]]


class Story(NamedTuple):
    commit: Commit
    steps: list[StepRow]  # empty if no agent's step is behind it
    files: list[tuple[Change, list[Observed]]]  # each file that agents wrote, as committed, and the changes behind it
    omitted: dict[bytes, str]


def stories(store: Store, net: NetChanges, revisions: str) -> Iterator[Story]:
    """For each commit of a range but the merges, oldest first."""
    commits = list_commits(store.location.root, revisions)
    if commits is None:
        raise NotFoundError(f"git knows no commit or range {revisions!r} here", "git log --oneline --decorate --all")
    matcher = _Matcher(store, net)
    for commit in commits:
        files, matched, total = [], 0, 0
        for file in commit.files():
            behind, found, wanted = matcher.changes_behind(commit, file)
            if not behind and (name := matcher.name_before_rebase(commit, file)):
                behind, found, wanted = matcher.changes_behind(commit, file._replace(path=name))
            matched, total = matched + found, total + wanted
            if behind:
                old, new = (net.hold(*side) if side else None for side in (file.old, file.new))
                is_private = any(one.change.private for one in behind) or bool(store.was_private(file.path))
                files.append((states.between(file.path, old, new, Change(file.path, "", old, new, is_private)), behind))
        # Upstream can write a line or two just as the agent did, while a squash on the server holds mostly its lines.
        if matched < total * _MIN_SHARE_ELSEWHERE and not matcher.was_made_here(commit):
            files = []
        numbers = {one.step_id for _, behind in files for one in behind} | matcher.committers(commit)
        yield Story(
            commit,
            [step for number in sorted(numbers) if (step := queries.step(store, number))],
            files,
            matcher.omitted,
        )
        matcher.omitted = {}


class _Matcher:
    def __init__(self, store: Store, net: NetChanges) -> None:
        self._store = store
        self._net = net
        self._moves = GitMoves(store)
        self.omitted: dict[bytes, str] = {}  # by path, why its steps cannot be told
        self._names: dict[str, dict[bytes, bytes]] = {}
        self._seen: dict[str, str | None] = {}
        self._edits: dict[tuple[int, bytes], tuple[Edits, bool]] = {}

    def committers(self, commit: Commit) -> set[int]:
        """The calls that made this very commit, of lines that git did not bring."""
        made = self._store.column(
            "SELECT step_id FROM head_moves WHERE git_commit = ? AND move = 'commit' AND step_id IS NOT NULL", commit.id
        )
        steps = filter(None, (queries.step(self._store, number) for number in made))
        return {s.id for s in steps if not self._moves.during(s.workspace_id, s.id, s.end_event_id, s.kind)}

    def was_made_here(self, commit: Commit) -> bool:
        return commit.id in self._made_here or self._seen_at(commit) is not None

    def name_before_rebase(self, commit: Commit, file: CommittedFile) -> bytes | None:
        """A rebase carries an edit over to the name that upstream has given the file."""
        if not (file.old and "pick" in self._made_here.get(commit.id, "").partition(":")[0]):
            return None
        if commit.id not in self._names:
            self._names[commit.id] = {}
            with suppress(DevsError):  # a partial clone may lack what git would compare
                self._names[commit.id] = commit.earlier_names()
        return self._names[commit.id].get(file.path)

    def changes_behind(self, commit: Commit, file: CommittedFile) -> tuple[list[Observed], int, int]:
        """The changes; how many of the file's edits in the commit they account for; and how many it has."""
        old, new = (side[0] if side else None for side in (file.old, file.new))
        wanted = _edits(old, new) or _mode_edit(file.old and file.old[1], file.new and file.new[1])
        wanted = committed = {edit for edit in wanted if _TELLING.search(edit[1])} or wanted
        in_parent = set(_lines(old))
        found: list[Observed] = []
        doubtful: list[tuple[Observed, Edits]] = []
        matched: Edits = set()
        for observed, step in self._earlier_changes(commit, file.path):
            if not wanted:
                break
            try:
                edits, is_sure = self._own_edits(observed, step)
            except DamagedError as error:
                if step.kind == "tool" and not (found or doubtful) and self.was_made_here(commit):
                    self.omitted[file.path] = (
                        f"step {step.id} may be behind commit {commit.id[:10]}, but {error.message}"
                    )
                    break
                continue
            if step.kind == "outside":
                # The person repeated a line that was committed before. Any other may be one that git put back.
                wanted = wanted - {edit for edit in edits if edit[0] and edit[1] in in_parent}
            elif not wanted.isdisjoint(edits):
                matched |= edits & committed
                if not is_sure:
                    doubtful.append((observed, edits))
                    continue
                found.append(observed)
                # What this step replaced, if the commit's parent lacks it, was a draft of the same work.
                drafts = {(True, line) for added, line in edits if not added and line not in in_parent}
                wanted = (wanted - edits) | {draft for draft in drafts if _TELLING.search(draft[1])}
        found += [observed for observed, edits in doubtful if not wanted.isdisjoint(edits)][-1:]
        return found, len(matched), len(committed)

    @cached_property
    def _made_here(self) -> dict[str | None, str]:
        """Each commit's line in the reflog."""
        return {one.new: one.message for one in read_reflog(self._store.root, 0) if _MAKES_A_COMMIT.match(one.message)}

    def _seen_at(self, commit: Commit) -> str | None:
        """When a scan found that it had been made in a workspace. Its own date can be set to anything."""
        if commit.id not in self._seen:
            self._seen[commit.id] = self._store.value(
                "SELECT at FROM head_moves JOIN event_log ON id = event_id WHERE git_commit = ? AND move = 'commit'",
                commit.id,
            )
        return self._seen[commit.id]

    def _earlier_changes(self, commit: Commit, path: bytes) -> Iterator[tuple[Observed, StepRow]]:
        """By calls and by the person, in any workspace, from before the commit was made. The newest come first."""
        rows = self._store.rows(
            f"SELECT {states.OBSERVED_COLUMNS} FROM change_log INDEXED BY change_by_path"
            " WHERE workspace_id IN (SELECT id FROM workspace_rows) AND path = ?"
            " AND (SELECT kind = 'tool' AND at <= ? OR kind = 'outside' FROM step_rows WHERE id = step_id)"
            " ORDER BY event_id DESC LIMIT ?",
            path,
            max(clock.stamp(commit.time + _CLOCK_SLACK_SECONDS), self._seen_at(commit) or ""),
            _MAX_CHANGES_SEARCHED,
        )
        for row in rows:
            if step := queries.step(self._store, row[1]):
                yield states.observed_from_row(self._store, row), step

    def _own_edits(self, observed: Observed, step: StepRow) -> tuple[Edits, bool]:
        """What the step wrote itself, and whether that is sure: its command may also have had git put lines back."""
        key = observed.event_id, observed.change.path
        if key not in self._edits:
            command = str(log.payload_of(self._store, step.id).get("command") or "")
            moves = self._moves.during(step.workspace_id, step.id, observed.event_id, step.kind)
            replays = bool(moves or _REPLAY.search(command))
            is_only_git = not _GIT_PART.sub("", command).strip(";&|\n ") and not re.search(
                r"\bgit (?:mv|rm)\b", command
            )
            edits = set() if replays and is_only_git else self._recorded_edits(observed.change)
            if edits and moves:
                brought = self._moves.lines_brought(moves, observed.change.path)
                upstream = set(_lines(b"\n".join(brought or ())))
                edits = set() if brought is None else {edit for edit in edits if edit[0] and edit[1] not in upstream}
            self._edits[key] = edits, not replays
        return self._edits[key]

    def _recorded_edits(self, change: Change) -> Edits:
        sides = states.before(change), change.new
        if any(side and not side.sha256 for side in sides):
            return set()
        old, new = (self._net.read(side) if side else None for side in sides)
        return _edits(old, new) or _mode_edit(*(side.mode if side else None for side in sides))


def _lines(data: bytes | None) -> list[bytes]:
    if data and is_binary(data):
        return [sha256(data).hexdigest().encode()]
    return [b"".join(line.split()).replace(b"'", b'"').rstrip(b",;") for line in (data or b"").splitlines()]


def _edits(old: bytes | None, new: bytes | None) -> Edits:
    before, after = Counter(_lines(old)), Counter(_lines(new))
    if before == after and old != new:  # only the format or the order changed, or an empty file came or went
        return {(True, b"absent" if new is None else sha256(new).hexdigest().encode())}
    return {(True, line) for line in after - before} | {(False, line) for line in before - after}


def _mode_edit(old: int | None, new: int | None) -> Edits:
    return {(bool((new or 0) & 0o100), b"\0executable")} if old != new else set()
