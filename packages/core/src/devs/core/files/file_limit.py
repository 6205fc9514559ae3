"""Remembering that a workspace has too many files, so that each hook need not walk them all to find that out."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.git.cache import file_stamp
from devs.core.git.dirs import read_quietly
from devs.core.store.store import Store

_NOTE = "too-many-files"
_MAX_SAMPLES = 200
_MAX_AGE_SECONDS = 1800  # for a way back under the limit that touched no sample


class TooManyFilesError(DevsError):
    """The workspace is past `max_files`."""


def remember(store: Store, rules: bytes, error: TooManyFilesError, new_paths: Sequence[bytes]) -> None:
    samples = new_paths[:: 1 + len(new_paths) // _MAX_SAMPLES]
    note = [_signature(store, rules, samples), list(map(os.fsdecode, samples)), error.message, error.hint]
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW
    with suppress(OSError), open(os.open(_path(store), flags, 0o600), "w") as file:
        json.dump(note, file)


def refuse_if_unchanged(store: Store, rules: bytes) -> None:
    """Raise the last refusal again, unless the limit, the ignore rules or a sample of the files have changed."""
    with suppress(OSError, ValueError, TypeError):
        if 0 <= time.time() - os.stat(_path(store)).st_mtime < _MAX_AGE_SECONDS:
            signature, samples, message, hint = json.loads(read_quietly(_path(store)))
            if signature == _signature(store, rules, list(map(os.fsencode, samples))):
                raise TooManyFilesError(message, hint)


def forget(store: Store) -> None:
    with suppress(OSError):
        os.unlink(_path(store))


def _signature(store: Store, rules: bytes, samples: Sequence[bytes]) -> list[object]:
    folders = sorted({b"", *(folder for path in samples for folder in paths.ancestors(path))})
    return [
        store.settings.max_files,
        rules.hex(),
        [os.path.lexists(os.path.join(store.root, path)) for path in samples],
        [file_stamp(os.path.join(store.root, folder, b".gitignore")) for folder in folders],
    ]


def _path(store: Store) -> bytes:
    return os.fsencode(os.path.join(store.location.devs_dir, _NOTE))
