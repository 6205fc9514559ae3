"""Changes to settings files, made in memory and then written all together or not at all."""

import contextlib
import hashlib
import itertools
import json
import os
import shlex
import stat
from collections.abc import Iterator

from devs.core.agents.settings_files import HOOK_SETTINGS
from devs.core.base.atomic import write_atomically
from devs.core.base.errors import DevsError
from devs.core.platform import userdirs

MAX_FILE_SIZE = 256 * 1024 * 1024

_BOM = "\ufeff"
_FILE, _FOLDER, _MADE = "file", "folder", "made "
_SETTINGS_FOLDERS = {"info", *(os.fsdecode(part) for file in HOOK_SETTINGS for part in file.split(b"/")[:-1])}


class StagedEdit:
    """One file's text, as it is to become.

    `receipt` notes what was there already but held nothing: an empty list, a blank file, an empty folder. Once devs's
    entries are gone, that alone tells it from what devs made. It also names the folders that were made for the
    file. It never holds a setting.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.original = _read(path)
        text = (self.original or b"").decode("utf-8", "surrogateescape")
        self._bom = _BOM if text.startswith(_BOM) else ""
        self.text = self._original_text = text.removeprefix(_BOM)
        self.receipt = _read_receipt(path)
        self._original_receipt = dict(self.receipt)
        if "devs" not in text:
            self.receipt = {}
            if self.original is not None and not self.text.strip():
                self.receipt[_FILE] = self.text
            with contextlib.suppress(OSError):
                if self.original is None and not os.listdir(os.path.dirname(path)):
                    self.receipt[_FOLDER] = ""
            made = list(itertools.takewhile(lambda folder: not os.path.lexists(folder), _folders_above(path)))
            if len(made) > 1 or (made and os.path.basename(made[0]) not in _SETTINGS_FOLDERS):
                self.receipt |= {_MADE + folder: "" for folder in made}

    @property
    def changed(self) -> bool:
        return self.text != self._original_text

    @property
    def result(self) -> bytes | None:
        """The bytes to write; None where the file is to go."""
        if not self.text and _FILE not in self.receipt:
            return None
        return (self._bom + (self.text or self.receipt[_FILE])).encode("utf-8", "surrogateescape")

    def refusal(self, cause: object) -> DevsError:
        return _refusal(self.path, cause)

    def tidy_up(self) -> None:
        """Clean up after the write. Failures are ignored: at worst an empty list or folder stays."""
        receipt = self.receipt if "devs" in self.text else {}
        with contextlib.suppress(OSError):
            if receipt and receipt != self._original_receipt:
                os.makedirs(os.path.dirname(_receipt_path(self.path)), mode=0o700, exist_ok=True)
                write_atomically(_receipt_path(self.path), json.dumps(receipt).encode())
            elif not receipt:
                os.unlink(_receipt_path(self.path))
        self.remove_empty_folder()

    def remove_empty_folder(self) -> None:
        own = os.path.dirname(self.path)
        is_ours = _FOLDER not in self.receipt and os.path.basename(own) in _SETTINGS_FOLDERS
        for folder in _folders_above(self.path):
            if _MADE + folder in self.receipt or (is_ours and folder == own):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)


class StagedEdits:
    def __init__(self) -> None:
        self._edits: dict[str, StagedEdit] = {}

    def open(self, path: str) -> StagedEdit:
        # By real path: a link must stay a link, and two agents may share one file through it.
        path = os.path.realpath(path)
        if path not in self._edits:
            self._edits[path] = StagedEdit(path)
        return self._edits[path]

    def texts(self) -> dict[str, str]:
        """The changes so far."""
        return {edit.path: edit.text for edit in self._changed()}

    def check(self) -> None:
        for edit in self._changed():
            if _read(edit.path) != edit.original:
                raise DevsError(f"{edit.path} was changed by another program just now", "run the command again")
            # Replacing by rename would get round a read-only mode.
            if edit.original is not None and not os.access(edit.path, os.W_OK):
                raise DevsError(f"{edit.path} is read-only", f"chmod u+w {shlex.quote(edit.path)}")

    def write(self) -> None:
        written: list[StagedEdit] = []
        for edit in self._changed():
            try:
                _put(edit.path, edit.result)
            except OSError as error:
                for earlier in written:
                    with contextlib.suppress(OSError):
                        _put(earlier.path, earlier.original)
                        earlier.remove_empty_folder()
                cause = f"cannot write {edit.path}: {error.strerror}"
                raise DevsError(cause, f"ls -ld {shlex.quote(os.path.dirname(edit.path))}") from error
            written.append(edit)
        for edit in written:
            edit.tidy_up()

    def _changed(self) -> list[StagedEdit]:
        return [edit for edit in self._edits.values() if edit.changed]


def _folders_above(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path


def _refusal(path: str, cause: object) -> DevsError:
    return DevsError(f"cannot edit {path}: {cause}", "correct that file or move it aside, then run the command again")


def _read(path: str) -> bytes | None:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise _refusal(path, "it is not a regular file")
        if status.st_size > MAX_FILE_SIZE:
            raise _refusal(path, f"it is larger than {MAX_FILE_SIZE >> 20} MiB")
        with open(path, "rb") as file:
            data = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise _refusal(path, error.strerror) from error
    if b"\0" in data:
        raise _refusal(path, "it is not UTF-8 text")
    return data


def _put(path: str, data: bytes | None) -> None:
    if data is None:
        os.unlink(path)
        return
    is_private = os.path.basename(path) == ".claude.json"  # Claude Code keeps account details in it
    write_atomically(path, data, 0o600 if is_private else 0o755 if data.startswith(b"#!") else None)


def _receipt_path(path: str) -> str:
    name = hashlib.sha256(os.fsencode(path)).hexdigest()[:32]
    return os.path.join(userdirs.state_dir(), "connections", f"{name}.json")


def _read_receipt(path: str) -> dict[str, str]:
    try:
        with open(_receipt_path(path), "rb") as file:
            return {key: text for key, text in json.load(file).items() if not text.strip(" \t\r\n[]{}")}
    except (OSError, ValueError, AttributeError):
        return {}
