"""`Recorder`, the entry point of the API. Each of its parts is imported when first used."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Self

from devs.core.base.errors import DevsError
from devs.core.base.locate import require_recorder
from devs.core.capture.opening import open_store
from devs.core.recovery import displaced
from devs.core.store.store import Progress, Store

if TYPE_CHECKING:
    from devs.core.base.config import Config
    from devs.core.capture.live import LiveSession
    from devs.core.capture.run import Ran
    from devs.core.connect import Connections
    from devs.core.history.follow import Follower
    from devs.core.history.query import QueryResult
    from devs.core.history.timeline import Timeline
    from devs.core.imports.service import Imports
    from devs.core.insight.service import Insight
    from devs.core.mcp_calls.service import Served
    from devs.core.project_setup import Setup
    from devs.core.protect.coverage import Coverage
    from devs.core.review.models import Review
    from devs.core.search.service import TextIndex
    from devs.core.status import Status
    from devs.core.undo.allowance import Allowance
    from devs.core.undo.api import History
    from devs.core.upkeep import Upkeep
    from devs.core.work.briefing.api import Briefings
    from devs.core.work.notes import Notes
    from devs.core.work.plans.api import Plans
    from devs.core.work.sessions import Sessions
    from devs.core.work.state import State
    from devs.core.workspaces.service import Workspaces


class Recorder:
    """One workspace's view of a recorder. Use it from one thread at a time; open another for another thread."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @classmethod
    def open(
        cls, path: str | os.PathLike[str] | None = None, *, origin: str = "api", progress: Progress | None = None
    ) -> Self:
        """The recorder at or above `path`, by default the current directory; or NoRecorderError."""
        location = require_recorder(os.fspath(path or os.getcwd()))
        displaced.put_back(location, origin)
        store = open_store(location, origin=origin, progress=progress)
        recorder = cls(store)
        try:
            recorder.catch_up()
        except BaseException:
            store.close()
            raise
        return recorder

    @staticmethod
    def init(
        path: str | os.PathLike[str] | None = None,
        *,
        agents: Iterable[str] | None = (),
        dry_run: bool = False,
        origin: str = "api",
        progress: Progress | None = None,
    ) -> Setup:
        """Set up the project around `path`, and connect `agents`: None means those that are found. Safe to repeat."""
        from devs.core.project_setup import initialize

        start = os.fspath(path or os.getcwd())
        return initialize(start, agents=agents, dry_run=dry_run, origin=origin, progress=progress)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def root(self) -> str:
        """The workspace's directory."""
        return self._store.location.root

    def catch_up(self) -> None:
        """Take in the events that hooks had to spool, unless the recorder still cannot be written."""
        if os.path.isdir(os.path.join(self._store.location.devs_dir, "spool")):
            from devs.core.capture import spool

            with suppress(DevsError, OSError), self._store.impatient():
                spool.drain(self._store)

    def session(self, agent: str, external_id: str | None = None, *, name: str | None = None) -> LiveSession:
        """Start recording a session of your own agent, or carry on with the one that has this `external_id`."""
        from devs.core.capture.live import LiveSession

        return LiveSession(self._store, agent, external_id, name)

    def run(self, command: Sequence[str], *, cwd: str | None = None, trace: bool = False) -> Ran:
        """Run a command, and record it as a step. `trace` first saves every file that it destroys, anywhere."""
        from devs.core.capture.run import run_command
        from devs.core.client import launch

        return run_command(self._store, command, cwd, launch.start, trace=trace)

    def follow(
        self,
        after: int | str | None = None,
        *,
        path: str | os.PathLike[str] | None = None,
        session: str | None = None,
        agent: str | None = None,
        kind: str | None = None,
        workspace: str | None = None,
        files: int = 100,
        timeout: float | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> Follower:
        """Steps as any process commits them: from now, or `after` a step or an earlier follower's `position`.

        Iteration ends after `timeout` seconds without a step, or once `stop` returns true. Filters are as in `log`.
        """
        from devs.core.history.follow import Follower

        return Follower(
            self._store, after, path=path, session=session, agent=agent, kind=kind, workspace=workspace, files=files,
            timeout=timeout, stop=stop,
        )  # fmt: skip

    def allow(self, step: int | str | None = None) -> Allowance:
        """Let a stopped call, by default the last, run once if it is tried again within an hour. It is for people."""
        from devs.core.undo.allowance import allow

        return allow(self._store, step)

    def status(self, *, look_at_disk: bool = True) -> Status:
        from devs.core.status import read_status

        return read_status(self._store, look_at_disk=look_at_disk)

    def coverage(self) -> Coverage:
        """What undo can and cannot bring back here, with sizes and remedies."""
        from devs.core.protect.coverage import read_coverage

        return read_coverage(self._store)

    def review(
        self,
        commits: str | None = None,
        *,
        turn: bool = False,
        prompt: int | str | None = None,
        session: str | None = None,
        since: int | str | None = None,
        hunks: bool = False,
        patches: bool = False,
    ) -> Review:
        """What agents were asked, changed and checked: by default in the last turn that changed something.

        `commits` is one git commit or a range, such as "main..HEAD". With `hunks`, each file lists those that
        `history.undo(lines=...)` can take back. With `patches`, it has its net patch, unless it is private.
        """
        from devs.core.review.api import review

        return review(
            self._store, commits, turn=turn, prompt=prompt, session=session, since=since, hunks=hunks, patches=patches
        )

    def sql(
        self, query: str, *, max_rows: int | None = None, seconds: float | None = None, file_contents: bool = True
    ) -> QueryResult:
        """Run one read-only statement."""
        from devs.core.history.query import run_query

        return run_query(self._store, query, max_rows=max_rows, seconds=seconds, file_contents=file_contents)

    @cached_property
    def timeline(self) -> Timeline:
        """log, show, read, files, diff"""
        from devs.core.history.timeline import Timeline

        return Timeline(self._store)

    @cached_property
    def history(self) -> History:
        """snapshot, undo, redo, restore"""
        from devs.core.undo.api import History

        return History(self._store)

    @cached_property
    def imports(self) -> Imports:
        """find, add"""
        from devs.core.imports.service import Imports

        return Imports(self._store)

    @cached_property
    def insight(self) -> Insight:
        """why, bisect, stats, export"""
        from devs.core.insight.service import Insight

        return Insight(self._store)

    @cached_property
    def sessions(self) -> Sessions:
        """current, start, end, update, show, list"""
        from devs.core.work.sessions import Sessions

        return Sessions(self._store)

    @cached_property
    def plans(self) -> Plans:
        """new, add, edit, approve, start, done, todo"""
        from devs.core.work.plans.api import Plans

        return Plans(self._store)

    @cached_property
    def notes(self) -> Notes:
        """add, list"""
        from devs.core.work.notes import Notes

        return Notes(self._store)

    @cached_property
    def state(self) -> State:
        """get, set, unset, list"""
        from devs.core.work.state import State

        return State(self._store)

    @cached_property
    def briefing(self) -> Briefings:
        """read, carry_on, discard, at_step"""
        from devs.core.work.briefing.api import Briefings

        return Briefings(self._store)

    @cached_property
    def upkeep(self) -> Upkeep:
        """verify, gc, erase, backup"""
        from devs.core.upkeep import Upkeep

        return Upkeep(self._store)

    @cached_property
    def text_index(self) -> TextIndex:
        """What `devs.memory` searches through"""
        from devs.core.search.service import TextIndex

        return TextIndex(self._store)

    @cached_property
    def served(self) -> Served:
        """For a server through which agents call devs."""
        from devs.core.mcp_calls.service import Served

        return Served(self._store)

    @cached_property
    def workspaces(self) -> Workspaces:
        """create, list, remove, drift, merge, export_to_git"""
        from devs.core.workspaces.service import Workspaces

        return Workspaces(self._store)

    @cached_property
    def connections(self) -> Connections:
        """connect, disconnect"""
        from devs.core.connect import Connections

        return Connections(self.root)

    @cached_property
    def config(self) -> Config:
        from devs.core.base.config import Config

        return Config(self._store.location.recorder_dir)
