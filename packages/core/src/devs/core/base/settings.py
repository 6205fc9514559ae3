"""Typed settings: default < global file < project file < `DEVS_*` variable.

A project's file may arrive with a clone, so nothing that a setting holds is ever run.
"""

import os
import stat
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, NamedTuple

from devs.core.agents import LAUNCHABLE
from devs.core.base.locate import project_id
from devs.core.base.text import decode
from devs.core.platform.userdirs import config_dir

Value = str | int | bool | None
Source = Literal["default", "global", "project", "environment"]

KB = 1024
MB = 1024 * KB
SIZE_UNITS = {"t": MB * MB, "g": MB * KB, "m": MB, "k": KB}
_MAX_NUMBER = 2**62
_MAX_FILE_SIZE = MB
_SWITCH_WORDS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


class Key:
    """What a setting means. `parse` takes a TOML value or typed text, and raises ValueError with what it expects."""

    def __init__(self, parse: Callable[[object], Value], description: str, *, is_personal: bool = False) -> None:
        self.is_personal = is_personal  # a file in the project cannot loosen it
        self.parse = parse
        self.description = description


def _text(raw: object) -> str:
    if not isinstance(raw, str) or not raw.strip() or any(c < " " or "\ud800" <= c <= "\udfff" for c in raw.strip()):
        raise ValueError("one line of text")
    return raw.strip()


def _commands(raw: object) -> str:
    """From a list, or from text with semicolons or line ends between them. There may be none."""
    listed = raw if isinstance(raw, list) else [raw]
    if not all(isinstance(one, str) for one in listed):
        raise ValueError("text, or a list of texts")
    lines = [" ".join(line.split()) for one in listed for line in str(one).splitlines() if line.strip()]
    return "; ".join(map(_text, lines))


def _switch(raw: object) -> bool:
    word = str(raw).strip().lower()
    if word not in _SWITCH_WORDS:
        raise ValueError("true or false")
    return _SWITCH_WORDS[word]


def _number(least: int, most: int = 1_000_000) -> Callable[[object], int]:
    def parse(raw: object) -> int:
        digits = _without_thousands_marks(str(raw).strip())
        if not digits.isdecimal() or len(digits) > 20 or not least <= int(digits) <= most:
            raise ValueError(f"a whole number from {least} to {most:,}")
        return int(digits)

    return parse


def _size(least: int) -> Callable[[object], int]:
    def parse(raw: object) -> int:
        text = str(raw).strip().lower().removesuffix("ib").removesuffix("b")
        unit = SIZE_UNITS.get(text[-1:], 1)
        digits = _without_thousands_marks((text if unit == 1 else text[:-1]).strip())
        if not digits.replace(".", "", 1).isdecimal() or not least <= float(digits) * unit <= _MAX_NUMBER:
            raise ValueError("a size such as 100MB" + (f", at least {least // KB}KB" if least else ""))
        return int(float(digits) * unit)

    return parse


def _without_thousands_marks(text: str) -> str:
    first, *groups = text.replace("_", ",").split(",")
    # "1,5" is a decimal in much of the world, and must not read as 15.
    return first + "".join(groups) if all(len(group) == 3 for group in groups) else text


def _choice(*choices: str) -> Callable[[object], str]:
    def parse(raw: object) -> str:
        word = str(raw).strip().lower()
        if word not in choices:
            raise ValueError("one of " + ", ".join(choices))
        return word

    return parse


def _prices(raw: object) -> str:
    from devs.core.base.own_prices import prices_text

    return prices_text(raw)


class Settings(NamedTuple):
    """A field with a `Key` is a setting: its file entry, variable and `devs config` support follow from that."""

    author_name: Annotated[str | None, Key(_text, "Name recorded with your steps; unset means git's user.name")] = None
    author_email: Annotated[str | None, Key(_text, "E-mail recorded with them; unset means git's user.email")] = None
    max_file_size: Annotated[int, Key(_size(KB), "Larger files are skipped")] = 100 * MB
    max_files: Annotated[int, Key(_number(1, 10**9), "Most files that a workspace may hold")] = 250_000
    max_text_size: Annotated[int, Key(_size(KB), "Longer text in a prompt or call is cut in the middle")] = 256 * KB
    retention_days: Annotated[int, Key(_number(0, 36_500), "Days for which a replaced file version is kept")] = 7
    retention_size: Annotated[int, Key(_size(0), "Space that replaced file versions may take")] = 100 * MB
    protect: Annotated[
        bool, Key(_switch, "Keep the vault, so that undo covers ignored data, databases and git", is_personal=True)
    ] = True
    protect_size: Annotated[int, Key(_size(0), "Space that the vault's current copies may take")] = 1024 * MB
    watch: Annotated[bool, Key(_switch, "Let hooks start the resident recorder")] = True
    watch_idle_minutes: Annotated[int, Key(_number(1), "Idle minutes after which the resident recorder exits")] = 30
    session_silence_minutes: Annotated[int, Key(_number(1), "Silent minutes after which a session is not live")] = 30
    guard: Annotated[bool, Key(_switch, "Deny agents writes to .devs/ and the commands kept for people")] = True
    irreversible: Annotated[
        str,
        Key(_choice("ask", "warn", "off"), "What a call gets that destroys what cannot be saved", is_personal=True),
    ] = "ask"
    always_allow: Annotated[
        str | None, Key(_commands, "Commands that are never asked about, with semicolons", is_personal=True)
    ] = None
    always_ask: Annotated[
        str | None, Key(_commands, "Commands that are always asked about, with semicolons", is_personal=True)
    ] = None
    brief_on_start: Annotated[bool, Key(_switch, "Brief an agent on unfinished work when its session starts")] = True
    notify_undo: Annotated[bool, Key(_switch, "Tell an agent when its steps were taken back")] = True
    notify_loops: Annotated[bool, Key(_switch, "Tell an agent when it is going round in circles")] = True
    notify_shared: Annotated[bool, Key(_switch, "Tell two live agents when they edit the same file")] = True
    check_commands: Annotated[str | None, Key(_text, "Commands that a review counts as checks, with commas")] = None
    prices: Annotated[str | None, Key(_prices, "Your own dollars for a million tokens, by model")] = None
    preferred_agent: Annotated[str | None, Key(_choice(*LAUNCHABLE), "Agent to launch when none is named")] = None
    embedding_model: Annotated[str, Key(_text, "Hub name or folder of the model for semantic search")] = (
        "ibm-granite/granite-embedding-small-english-r2"
    )
    backup_hours: Annotated[int, Key(_number(1, 876_000), "Hours between automatic backups of the recorder")] = 24
    warnings: tuple[str, ...] = ()


KEYS: dict[str, Key] = {
    name: annotation.__metadata__[0]
    for name, annotation in Settings.__annotations__.items()
    if hasattr(annotation, "__metadata__")
}


def load_settings(devs_dir: str | None, *, is_for_stops: bool = False) -> Settings:
    """The settings in force. Whatever cannot be used falls back, and is described in `warnings`.

    The project's file may turn `protect` off for the project's own data, but not `is_for_stops`.
    """
    warnings: list[str] = []
    values: dict[str, Any] = {name: value for name, value, _ in chosen_values(devs_dir, warnings, is_for_stops)}
    return Settings(**values, warnings=tuple(warnings))


def chosen_values(
    devs_dir: str | None, warnings: list[str], is_for_stops: bool = False
) -> Iterator[tuple[str, Value, Source]]:
    """Every usable value that someone set, the weakest first."""
    added_up: dict[str, list[str]] = {"always_ask": [], "prices": []}
    for source, place, spelling, raw in _entries(devs_dir, warnings):
        name = canonical_name(spelling)
        if name not in KEYS:
            warnings.append(f"{place}: {spelling!r} is not a setting, and is ignored")
            continue
        try:
            value = KEYS[name].parse(raw)
        except ValueError as expected:
            warnings.append(f"{place}: {name} must be {expected}, so this value is ignored")
            continue
        is_barred = KEYS[name].is_personal and value != "ask" and (is_for_stops or name != "protect")
        if name in added_up:  # every source adds to it
            added_up[name].append(str(value))
            yield name, "; ".join(filter(None, added_up[name])), source
        elif is_barred and devs_dir and place == settings_path(devs_dir):
            warnings.append(
                f"{place}: {name} is ignored, since the file may have come with a clone; use devs config set"
            )
        else:
            yield name, value, source


def problem_with(name: str, devs_dir: str | None) -> str | None:
    """Why a value that someone set is not in force, for a setting whose fallback would give a wrong answer."""
    for _, place, spelling, raw in _entries(devs_dir, []):
        try:
            if canonical_name(spelling) == name:
                KEYS[name].parse(raw)
        except ValueError as expected:
            return f"{place}: {name} must be {expected}"
    for _, path in _files(devs_dir):
        text = ""
        try:
            text = read_settings_text(path)
            _file_entries(path)
        except (OSError, ValueError, RecursionError) as error:
            if name in text.lower():
                return f"{path} sets {name}, and cannot be read: {error}"
    return None


def personal_folder(devs_dir: str) -> str:
    """Where a person's own settings for one project are kept, out of reach of whatever a clone brings."""
    return os.path.join(config_dir(), "projects", project_id(os.path.dirname(devs_dir)))


def canonical_name(spelling: str) -> str:
    return spelling.strip().lower().replace("-", "_").replace(".", "_")


def settings_path(folder: str) -> str:
    return os.path.join(folder, "config.toml")


def read_settings_text(path: str) -> str:
    """The file's text, empty if there is no file. Raises OSError or ValueError."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    # Reading a pipe or a device would hang every hook.
    if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_FILE_SIZE:
        raise ValueError("it is not a regular file of at most 1MB")
    with open(path, "rb") as file:
        return decode(file.read())


def _files(devs_dir: str | None) -> Iterator[tuple[Source, str]]:
    yield "global", settings_path(config_dir())
    if devs_dir is not None:
        yield "project", settings_path(devs_dir)
        yield "project", settings_path(personal_folder(devs_dir))


def _entries(devs_dir: str | None, warnings: list[str]) -> Iterator[tuple[Source, str, str, object]]:
    for source, path in _files(devs_dir):
        try:
            entries = _file_entries(path)
        except (OSError, ValueError, RecursionError) as error:
            warnings.append(f"{path} cannot be read, and is ignored: {error}")
            continue
        for spelling, raw in entries:
            yield source, path, spelling, raw
    for name in KEYS:
        variable = f"DEVS_{name.upper()}"
        if text := os.environ.get(variable):
            yield "environment", variable, name, text


def _file_entries(path: str) -> list[tuple[str, object]]:
    text = read_settings_text(path)
    if not text:
        return []
    import tomllib

    return list(_flattened(tomllib.loads(text), ""))


def _flattened(table: dict[str, object], prefix: str) -> Iterator[tuple[str, object]]:
    for name, raw in table.items():
        if isinstance(raw, dict) and canonical_name(prefix + name) != "prices":
            yield from _flattened(raw, f"{prefix}{name}.")
        else:
            yield prefix + name, raw
