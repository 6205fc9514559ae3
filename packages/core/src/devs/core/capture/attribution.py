"""Choosing the call that a change belongs to: by its likely cause, and only then by the clock."""

import os
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from devs.core.agents.events import AgentEvent
from devs.core.base import clock, paths
from devs.core.capture.calls import MAX_BACKGROUND_SECONDS, OpenCall
from devs.core.platform import folding
from devs.core.store.rows import Change
from devs.core.store.store import Store

_RECENT_SECONDS = 600  # agents end a foreground command by then, so what lasts longer is most likely a server
_SOURCE_SUFFIXES = frozenset(
    b".c .cc .cpp .cs .css .dart .ex .go .h .hpp .html .java .js .jsx .kt .lua .md .mjs .php .py .rb .rs .rst .scala"
    b" .scss .sh .sql .svelte .swift .toml .ts .tsx .vue .yaml .yml .zig".split()
)
_OUTPUT_SUFFIXES = tuple(
    b".coverage .csv .db .lock -lock.json .log .map .o .out .png .pyc .snap .sqlite .sqlite3 .sum .tsbuildinfo".split()
)
_OUTPUT_FOLDERS = frozenset(b"__pycache__ __snapshots__ build coverage dist htmlcov out target test-results".split())


class Owner(NamedTuple):
    call: OpenCall | None  # None for a change made outside any call
    rivals: tuple[int, ...] = ()  # the calls that are just as likely
    is_certain: bool = True
    may_be_manual: bool = False  # a person may just as well have made the change


class Attribution:
    """For the changes that one scan found. `closing` is the call that ends with it."""

    def __init__(self, store: Store, calls: list[OpenCall], closing: int | None) -> None:
        self._store = store
        self._closing = closing
        self._editors = [call for call in calls if call.effect == "edit"]
        self._shells = shells([call for call in calls if not call.is_lingering or call.step_id == closing])
        self._lingering = [
            call for call in calls if call.is_lingering and call.effect == "any" and call.step_id != closing
        ]

    def owner(self, change: Change) -> Owner:
        if editors := [call for call in self._editors if _names(call, change, self._store.root)]:
            awaited = [call for call in editors if not call.is_lingering or call.step_id == self._closing]
            if awaited or not self._shells:
                return self._among(awaited or editors, change)._replace(may_be_manual=not awaited)
        likely = [call for call in self._shells if _could_make(call, change)]
        if self._lingering and not any(_mentions(call, change) for call in likely):
            if targeting := [call for call in self._lingering if self._is_target(call, change)]:
                is_certain = change.new is None or not targeting[-1].has_outlived_turn
                return Owner(targeting[-1], is_certain=is_certain, may_be_manual=not is_certain)
            possible = [call for call in self._lingering if self._could_still_make(call, change)]
            if possible and not any(map(_is_writer, likely)):
                return Owner(possible[-1], is_certain=False, may_be_manual=change.new is not None)
            # A subagent's call may really be running. What went into the background mostly just serves.
            likely = [call for call in possible if not call.is_background and _is_recent(call)] + likely
        if likely or not self._shells:
            return self._among(likely, change)
        return self._among(self._shells, change)._replace(is_certain=False, may_be_manual=True)

    def _among(self, suspects: list[OpenCall], change: Change) -> Owner:
        if len(suspects) < 2:
            return Owner(suspects[0] if suspects else None)
        likely = [call for call in suspects if _mentions(call, change)] or suspects
        owner = next((call for call in likely if call.step_id == self._closing), likely[-1])
        return Owner(owner, tuple(call.step_id for call in likely if call is not owner), is_certain=False)

    def _could_still_make(self, call: OpenCall, change: Change) -> bool:
        if call.at < clock.ago(MAX_BACKGROUND_SECONDS) or not (_is_writer(call) and _could_make(call, change)):
            return False
        return _is_recent(call) or not (call.is_background and _looks_manual(change))

    def _is_target(self, call: OpenCall, change: Change) -> bool:
        """Whether the command says that it changes this path in this way."""
        path = os.fsdecode(self._store.root + b"/" + change.path)
        return any(
            (change.new is None or not only_deletes)
            and (path == target or path.startswith(target + "/") or fnmatchcase(path, target))
            for target, only_deletes in self._targets.get(call.step_id, ())
        )

    @cached_property
    def _targets(self) -> dict[int, list[tuple[str, bool]]]:
        from devs.core.guard.lookahead import foresee

        found = {}
        for call in filter(_is_writer, self._lingering):
            event = AgentEvent("call_start", "", "", command=call.command, cwd=call.cwd)
            targets = foresee(event, self._store.location.root).targets
            found[call.step_id] = [(target.path, target.action in ("delete", "move")) for target in targets]
        return found


def shells(calls: list[OpenCall]) -> list[OpenCall]:
    """The calls that can change any file."""
    return [c for c in calls if c.effect == "any"] or [c for c in calls if c.effect == "wrap"]


def at_work(calls: list[OpenCall], closing: int | None) -> list[OpenCall]:
    """The calls to blame for a change that has no recorded path, such as a move of HEAD. The likeliest comes last."""
    awaited = shells([call for call in calls if not call.is_lingering or call.step_id == closing])
    lingering = [call for call in calls if call.is_lingering and call.effect == "any" and call not in awaited]
    lingering = [call for call in lingering if _is_recent(call) and _is_writer(call)]
    return lingering if lingering and not any(map(_is_writer, awaited)) else awaited


def _is_recent(call: OpenCall) -> bool:
    return call.at >= clock.ago(_RECENT_SECONDS)


def _is_writer(call: OpenCall) -> bool:
    from devs.core.capture import commands

    return commands.read(call.command).activity in ("checks", "writes")


def _could_make(call: OpenCall, change: Change) -> bool:
    """False where a person is the likelier cause, as for a source file that is edited during a test run."""
    if call.effect == "wrap" or not _looks_manual(change):
        return True
    from devs.core.capture import commands

    reading = commands.read(call.command)
    return reading.activity == "writes" or os.fsdecode(os.path.basename(change.path)) in reading.outputs


def _looks_manual(change: Change) -> bool:
    """Whether it is what saving a file in an editor does."""
    path, old, new = change.path, change.old, change.new
    if not (new and new.is_file and change.alters_disk) or not _OUTPUT_FOLDERS.isdisjoint(path.split(b"/")[:-1]):
        return False
    return not path.endswith(_OUTPUT_SUFFIXES) if old else os.path.splitext(path)[1] in _SOURCE_SUFFIXES


def _names(call: OpenCall, change: Change, root: bytes) -> bool:
    """An edit tool owns the paths that it names, and the folders made to hold them."""
    if change.change == "added" and change.new and change.new.is_folder:
        return any(paths.is_under(path, change.path) for path in call.paths)
    if change.path in call.paths:
        return True
    # A tool that replaces a file leaves it under the spelling that the tool was given.
    return folding.fold(change.path) in map(folding.fold, call.paths) and folding.folds_names(root)


_SEPARATORS = str.maketrans(dict.fromkeys("/\"'<>|&;()=", " "))


def _mentions(call: OpenCall, change: Change) -> bool:
    return os.fsdecode(os.path.basename(change.path)) in call.command[:4096].translate(_SEPARATORS).split()
