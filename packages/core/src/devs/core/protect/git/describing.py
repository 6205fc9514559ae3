"""Turning the slots that a call changed into side effects."""

import os
from collections import defaultdict
from contextlib import suppress

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.base.locate import DEVS_DIR
from devs.core.git.dirs import read_quietly
from devs.core.git.repository import SYMBOLIC, Repository, commit_of_head
from devs.core.protect.git import entries, slots, state
from devs.core.protect.git.slots import Changes
from devs.core.protect.resource import Edge
from devs.core.store.rows import Json
from devs.core.store.side_effects import SideEffect

_MAX_LISTED = 20  # past this, refs that changed in the same way are one side effect
_MAX_SUBJECT = 72


class Describer:
    def __init__(self, edge: Edge, repository: Repository, checkout: str, mirror: bytes, old: Json) -> None:
        self._edge = edge
        self._repository = repository
        self._prefix = "" if checkout == "." else f"{checkout}:"
        self._mirror = mirror
        self._old = old

    def describe(self, new: Json) -> list[SideEffect]:
        """In the reverse of the order in which they can be undone: HEAD leaves a branch before that is deleted."""
        changes: dict[str, Changes] = defaultdict(dict)
        for section in state.SECTIONS:
            before, after = self._old[section], new[section]
            if before is not None and after is not None and before != after:
                pairs = ((name, (before.get(name), after.get(name))) for name in sorted({*before, *after}))
                changes[section] = {name: pair for name, pair in pairs if pair[0] != pair[1]}
        return [
            *self._index(changes["index"]),
            *self._files(changes["files"]),
            *self._stashes(changes["stashes"]),
            *self._refs(changes["refs"]),
        ]

    def _index(self, changes: Changes) -> list[SideEffect]:
        return [
            self._effect("index", {name: pair}, self._shown(name), is_loss=pair[1] in (None, "damaged"))
            for name, pair in changes.items()
        ]

    def _files(self, changes: Changes) -> list[SideEffect]:
        under_way = {name: pair for name, pair in changes.items() if state.is_under_way(name, self._repository.own)}
        effects = [
            self._effect("files", {name: pair}, self._shown(name), is_loss=self._lost_lines(name, *pair))
            for name, pair in changes.items()
            if name not in under_way
        ]
        if under_way:
            effects.append(self._effect("files", under_way, self._shown(min(under_way)), is_loss=False))
        return effects

    def _lost_lines(self, name: str, old: str | None, new: str | None) -> bool:
        if old is None or new is None or old.split()[0] != new.split()[0]:
            return old is not None
        before, after = (read_quietly(top + b"/" + os.fsencode(name)) for top in (self._mirror, self._repository.path))
        return not set(before.splitlines()) <= set(after.splitlines())

    def _stashes(self, changes: Changes) -> list[SideEffect]:
        effects = []
        for name, (old, new) in changes.items():
            if not (old and new):
                note = _text((old or new or "").partition("\n")[2])[:_MAX_SUBJECT]
                target = f"{self._prefix}stash {name[:7]}{'+' * name.count('+')}"
                effects.append(self._effect("stashes", {name: (old, new)}, target, is_loss=new is None, note=note))
        return effects

    def _refs(self, changes: Changes) -> list[SideEffect]:
        if not changes:
            return []
        # The branch of another workspace is moved by the calls made there.
        others = self._repository.other_checkouts().items()
        theirs = {head for folder, head in others if os.path.isdir(folder + b"/" + DEVS_DIR.encode())}
        groups: list[Changes] = [{}, {}, {}]  # deleted; created or moved; HEAD and its like
        for name, (old, new) in changes.items():
            if not (new and SYMBOLIC + name in theirs):
                groups[2 if "/" not in name else 1 if new else 0][name] = (old, new)
        values = {old if new is None else new for old, new in changes.values()}
        subjects = {}
        with suppress(DevsError):
            named = [value for value in values if value and not value.startswith(SYMBOLIC)]
            subjects = self._repository.subjects(named[: 3 * _MAX_LISTED])
        effects = []
        for group in groups:
            is_loss = group is groups[0]
            if len(group) > _MAX_LISTED:
                target = f"{self._prefix}{_text(min(group))} and {len(group) - 1:,} more refs"
                effects.append(self._effect("refs", group, target, is_loss=is_loss))
                continue
            for name, (old, new) in group.items():
                moved = "was " * (new is None) + " → ".join(_short(value) for value in (old, new) if value)
                note = f"{moved} {subjects.get(new or old or '', '')[:_MAX_SUBJECT]}".rstrip()
                effect = self._effect(
                    "refs", {name: (old, new)}, self._prefix + _text(name), is_loss=is_loss, note=note
                )
                commits = {side: value for side, value in (("old", old), ("new", new)) if value and " " not in value}
                effects.append(effect._replace(details=commits))
        return effects

    def _effect(
        self, section: str, changes: Changes, target: str, *, is_loss: bool, note: str | None = None
    ) -> SideEffect:
        refs = self._old["refs"] or {}
        facts: Json = {"section": section, "head": refs.get("HEAD"), "commit": commit_of_head(refs)}
        facts["stashes"] = list(self._old["stashes"]) if section == "stashes" else []
        entry = self._edge.vault.new_entry(self._repository.path)
        is_stale = section == "index" and self._repository.own in self._old["incomplete"]
        is_held = not is_stale and slots.save(entry, self._repository.own, changes, facts, self._mirror)
        if is_held:
            slots.save_result(entry)
        else:
            entry.remove()
        return SideEffect(
            entries.KIND,
            target,
            slots.word_for(section, changes),
            restorable=is_held,
            destructive=is_loss,
            on_request=not is_loss,
            entry=entry.id if is_held else None,
            note=note if is_held else "there was no time or room to copy it",
        )

    def _shown(self, name: str) -> str:
        return entries.shown(self._edge.store.root, self._repository.path + b"/" + os.fsencode(name))


def _short(value: str) -> str:
    return _text(value.removeprefix(SYMBOLIC).removeprefix("refs/heads/")) if " " in value else value[:7]


def _text(name: str) -> str:
    return paths.escape(os.fsencode(name))
