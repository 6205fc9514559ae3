"""Showing and changing settings, for `devs config`."""

import os
import tomllib
from collections.abc import Iterator, MutableMapping
from typing import Any

import tomlkit
from pydantic import BaseModel
from rapidfuzz import fuzz, process
from tomlkit.exceptions import TOMLKitError

from devs.core.base.atomic import locked, set_aside, write_atomically
from devs.core.base.errors import DevsError, NoRecorderError, NotFoundError
from devs.core.base.settings import (
    KEYS,
    Settings,
    Source,
    Value,
    canonical_name,
    chosen_values,
    personal_folder,
    read_settings_text,
    settings_path,
)
from devs.core.platform.userdirs import config_dir

_LOCK_SECONDS = 10


class Setting(BaseModel):
    """A setting's value, and where that comes from."""

    key: str
    value: Value
    source: Source
    description: str


class Config:
    """The settings of one project, or with no `devs_dir` those outside any.

    Each method reports the value in force, so after `set` the source shows whether something stronger still wins.
    With `is_global` it sees only the global file and the defaults. `warnings` is what the last call had to pass over
    or set aside.
    """

    def __init__(self, devs_dir: str | None) -> None:
        self._devs_dir = devs_dir
        self.warnings: tuple[str, ...] = ()

    def get(self, key: str, *, is_global: bool = False) -> Setting:
        name = _known_name(key)
        return next(setting for setting in self.list(is_global=is_global) if setting.key == name)

    def list(self, *, is_global: bool = False) -> list[Setting]:
        warnings: list[str] = []
        found: dict[str, tuple[Value, Source]] = {name: (Settings._field_defaults[name], "default") for name in KEYS}
        for name, value, source in chosen_values(None if is_global else self._devs_dir, warnings):
            if source == "global" or not is_global:
                found[name] = (value, source)
        self.warnings = tuple(warnings)
        return [
            Setting(key=name, value=value, source=source, description=KEYS[name].description)
            for name, (value, source) in found.items()
        ]

    def set(self, key: str, value: str, *, is_global: bool = False) -> Setting:
        name = _known_name(key)
        try:
            parsed = KEYS[name].parse(value)
        except ValueError as expected:
            raise DevsError(f"{name} must be {expected}, not {value!r}", f"devs config get {name}") from None
        # "100MB" reads better in the file than 104857600.
        has_unit = type(parsed) is int and value.strip()[-1].isalpha()
        return self._change(name, value.strip() if has_unit else parsed, is_global)

    def unset(self, key: str, *, is_global: bool = False) -> Setting:
        return self._change(_known_name(key), None, is_global)

    def _change(self, name: str, value: Value, is_global: bool) -> Setting:
        folder = config_dir() if is_global else self._project_folder()
        if KEYS[name].is_personal and not is_global:
            if value is None:
                self._write(folder, name, None)
            folder = personal_folder(folder)
        kept = self._write(folder, name, value)
        setting = self.get(name, is_global=is_global)
        if kept:
            self.warnings += (f"{settings_path(folder)} was damaged, so it was started afresh; the old file is {kept}",)
        return setting

    def _write(self, folder: str, name: str, value: Value) -> str | None:
        path = settings_path(folder)
        kept = None
        try:
            if value is not None or os.path.exists(path):
                os.makedirs(folder, exist_ok=True)
                with locked(os.path.join(folder, "config.lock"), _LOCK_SECONDS):
                    kept = _rewrite(path, name, value)
        except OSError as error:
            raise DevsError(
                f"cannot change {path}: {error.strerror}", "check its permissions and free space"
            ) from error
        return kept

    def _project_folder(self) -> str:
        if self._devs_dir is None or not os.path.isdir(self._devs_dir):
            raise NoRecorderError("there is no project here to hold the setting", "devs init, or add --global")
        path = settings_path(self._devs_dir)
        # A link that came with a clone could aim the write at any file of the user's.
        if os.path.islink(path):
            raise DevsError(f"{path} is a symbolic link", "edit its target by hand, or replace it with a plain file")
        return self._devs_dir


def _known_name(key: str) -> str:
    name = canonical_name(key)
    if name in KEYS:
        return name
    nearest = process.extractOne(name, list(KEYS), scorer=fuzz.WRatio, score_cutoff=70)
    hint = f"did you mean {nearest[0]}? See devs config list" if nearest else "devs config list"
    raise NotFoundError(f"there is no setting {key!r}", hint)


def _rewrite(path: str, name: str, value: Value) -> str | None:
    """Set the entry, or with None remove it. Returns the new name of the file if that was damaged."""
    kept = None
    try:
        text = read_settings_text(path)
        tomllib.loads(text)  # hooks read with this parser, so it decides what is damaged
        document = tomlkit.parse(text)
    except (ValueError, RecursionError, TOMLKitError) as error:
        if value is None or (kept := set_aside(path)) is None:
            raise DevsError(f"{path} cannot be read: {error}", "correct the file, or delete it") from error
        document = tomlkit.document()
    places = list(_places(document, name, ""))
    if value is not None:
        table, spelling = places.pop() if places else (document, name)
        if isinstance(table.get(spelling), dict):
            raise DevsError(f"{path} has a table named {name}", "edit that table, or remove it from the file")
        table[spelling] = value
    for table, spelling in places:
        del table[spelling]
    write_atomically(path, tomlkit.dumps(document).encode())
    return kept


def _places(table: MutableMapping[str, Any], name: str, prefix: str) -> Iterator[tuple[MutableMapping[str, Any], str]]:
    """Each table and key that spells the setting, such as `name` under `[author]`."""
    for spelling, entry in table.items():
        if isinstance(entry, dict) and canonical_name(prefix + spelling) != "prices":
            yield from _places(entry, name, f"{prefix}{spelling}.")
        elif canonical_name(prefix + spelling) == name:
            yield table, spelling
