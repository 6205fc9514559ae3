"""What programs that pack and unpack files do to them."""

import os
from collections.abc import Iterator
from contextlib import suppress

from devs.core.guard.calls import Call, Rule, Target
from devs.core.guard.disk import Disk, is_under
from devs.core.guard.programs import parse_arguments

_SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst", "pigz": ".gz"}
_DECOMPRESSORS = {"gunzip": "gzip", "bunzip2": "bzip2", "unxz": "xz", "unzstd": "zstd"}


def _compress(call: Call) -> Iterator[Target]:
    """The original is copied and not linked, since these refuse a file that has another name."""
    parsed = call.parse("-S -o -T")
    if parsed.has("-c -t -l --stdout --test --list"):
        return
    suffix = _SUFFIXES[_DECOMPRESSORS.get(call.program, call.program)]
    keeps = parsed.has("-k --keep") or (suffix == ".zst" and not parsed.has("--rm"))
    expands = call.program in _DECOMPRESSORS or parsed.has("-d --decompress")
    for word in parsed.operands:
        if not keeps:
            yield call.target(word, "overwrite", is_recursive=parsed.has("-r --recursive"), is_sure=False)
        result = next(iter(parsed.values("-o")), word.removesuffix(suffix) if expands else word + suffix)
        yield call.target(result, "overwrite" if parsed.has("-f --force") else "touch")


def _tar(call: Call) -> Iterator[Target]:
    arguments = list(call.arguments)
    if arguments and not arguments[0].startswith("-"):  # in the old form, the values follow all the letters
        letters, arguments = arguments[0], arguments[1:]
        pairs = [("-" + letter, *(arguments.pop(0) for _ in arguments[: letter in "fC"])) for letter in letters]
        arguments = [word for pair in pairs for word in pair] + arguments
    parsed = parse_arguments(arguments, "-f -C -T -X --file --directory --exclude --strip-components")
    archives, folder = parsed.values("-f --file"), next(iter(parsed.values("-C --directory")), ".")
    if parsed.has("-c --create"):
        yield from call.targets(archives, "overwrite")
        for word in parsed.operands if parsed.has("--remove-files") else ():
            yield call.target(os.path.join(folder, word), "delete", is_recursive=True, is_sure=False)
    elif parsed.has("-x --extract --get") and not parsed.has("-O --to-stdout"):
        stripped = parsed.options.get("--strip-components", "")
        yield from _extracted(call, archives, folder, int(stripped[:4]) if stripped.isdecimal() else 0)


def _unzip(call: Call) -> Iterator[Target]:
    parsed = call.parse("-d -P")
    if not parsed.has("-l -t -p -c -v -Z"):
        folder = parsed.options.get("-d") or "."
        yield from _extracted(call, parsed.operands[:1] if parsed.has("-o") else [], folder, 0)


def _extracted(call: Call, archives: list[str], folder: str, stripped: int) -> Iterator[Target]:
    yield (destination := call.target(folder, "touch"))
    # Listing an archive takes as long as unpacking it, so it is done only where nothing else keeps a copy.
    if archives and not is_under(destination.path, call.disk.root) and call.disk.entries(destination.path):
        for name in _member_names(call.path(archives[0]), call.disk):
            if os.path.lexists(path := os.path.join(destination.path, *name.split("/")[stripped:])):
                yield call.target(path, "overwrite")


def _member_names(path: str, disk: Disk) -> Iterator[str]:
    """As many as can be read in the time that is left."""
    import tarfile
    import zipfile
    import zlib

    if not os.path.isfile(path):
        return
    with suppress(OSError, EOFError, zlib.error, tarfile.TarError, zipfile.BadZipFile):
        if not tarfile.is_tarfile(path):
            with zipfile.ZipFile(path) as zipped:
                yield from zipped.namelist()
            return
        with tarfile.open(path) as archive:
            for member in archive:
                if disk.is_late():
                    return
                yield member.name


RULES: dict[str, Rule] = {
    **dict.fromkeys((*_SUFFIXES, *_DECOMPRESSORS), _compress),
    **dict.fromkeys(("tar", "bsdtar"), _tar),
    "unzip": _unzip,
}
