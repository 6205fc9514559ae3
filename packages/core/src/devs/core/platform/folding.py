"""Disks that take names for the same when they differ only in case or Unicode normal form, as a Mac's does.

The thin hook imports this, so it uses `os` alone.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    Listings = dict[bytes, set[bytes]]  # by folder, for a caller that asks about many paths while nothing changes


def fold(path: bytes) -> bytes:
    """The form in which all spellings of a path are equal, on such a disk."""
    if path.isascii():
        return path.lower()
    from unicodedata import normalize

    return _encoded(normalize("NFD", normalize("NFD", _decoded(path)).casefold()))


def folds_names(folder: bytes) -> bool:
    """Whether the disk ignores case in `folder`, or in the nearest folder above it that can tell. Writes nothing."""
    while True:
        try:
            with os.scandir(folder) as entries:
                name = next((entry.name for entry in entries if entry.name.swapcase() != entry.name), None)
            if name:
                return _exists(folder, name.swapcase()) and name.swapcase() not in os.listdir(folder)
        except OSError:
            pass
        if folder == (folder := os.path.dirname(folder)):
            return False


def as_on_disk(path: bytes, below: bytes = b"", listings: Listings | None = None) -> bytes:
    """A normalised absolute path, with each part that exists spelled as its folder lists it.

    The folder `below` is known to be spelled right. On a disk that folds nothing, this lists no folder.
    """
    done = below if path.startswith(below + b"/") else b""
    for name in path[len(done) + 1 :].split(b"/"):
        if not name.isascii() or _exists(done, name.swapcase()):
            name = _listed_name(done or b"/", name, {} if listings is None else listings)
        done += b"/" + name
    return done


def real_path(path: str, listings: Listings | None = None) -> str:
    """`os.path.realpath`, which keeps whatever spelling it is given, as the disk spells it."""
    return os.fsdecode(as_on_disk(os.fsencode(os.path.realpath(path)), listings=listings))


def other_spelling(root: bytes, path: bytes) -> bytes | None:
    """The entry that a path relative to `root` opens, if it goes by another spelling."""
    absolute = root + b"/" + path
    found = as_on_disk(absolute, root) if os.path.lexists(absolute) else absolute
    return None if found == absolute else found[len(root) + 1 :]


def _listed_name(folder: bytes, name: bytes, listings: Listings) -> bytes:
    """The name under which `folder` lists what `name` opens. `name` itself if it opens nothing."""
    if not any(_exists(folder, other) for other in _other_spellings(name)) or not _exists(folder, name):
        return name
    if folder not in listings:
        try:
            listings[folder] = set(os.listdir(folder))
        except OSError:
            return name
    if name in (listed := listings[folder]):
        return name
    folded = fold(name)
    return next((other for other in listed if fold(other) == folded), name)


def _other_spellings(name: bytes) -> set[bytes]:
    if name.isascii():
        return {name.swapcase()} - {name}
    from unicodedata import normalize

    text = _decoded(name)
    return {name.swapcase(), *map(_encoded, (text.swapcase(), normalize("NFC", text), normalize("NFD", text)))} - {name}


def _exists(folder: bytes, name: bytes) -> bool:
    """As `lexists`, which takes several times as long to say no."""
    try:
        return os.access(folder.rstrip(b"/") + b"/" + name, os.F_OK, follow_symlinks=False)
    except ValueError:
        return False


def _decoded(path: bytes) -> str:
    return path.decode("utf-8", "surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
