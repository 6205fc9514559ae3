"""Looking at the disk on a command's behalf, within a time limit, and as its earlier parts would have left it."""

import os
import time
from collections.abc import Callable, Iterable, Iterator

from devs.core.platform.folding import as_on_disk, real_path
from devs.core.privacy.patterns import pattern

# Marks inside expanded text. No real word holds a NUL, and none in practice holds the other two.
UNKNOWN = "\0"  # a stretch whose value cannot be known
SEPARATOR = "\1"  # the NUL that `find -print0` prints
MAYBE = "\2"  # on a path that a filter which cannot be followed may have dropped

MAX_PATH_LENGTH = 4096
MAX_SECONDS = 2.0
_MAX_READ_SIZE = 4 * 1024 * 1024
_MAX_ALIASES = 200
_MAX_WILDCARDS = 16


class Disk:
    def __init__(self, root: str, is_rebuildable: Callable[[str], bool]) -> None:
        self.root = root
        self.is_rebuildable = is_rebuildable
        self.has_changed = False  # whether a program has run, so that what is missing now may be there by then
        self.was_late = False
        self._made: set[str] = set()
        self._deadline = time.monotonic() + MAX_SECONDS
        self._texts: dict[str, str] = {}
        self._links: dict[str, str] = {}
        self._moves: dict[str, str] = {}
        self._real_folders: dict[str, str] = {}
        self._listings: dict[bytes, set[bytes]] = {}

    def is_late(self) -> bool:
        self.was_late = time.monotonic() > self._deadline
        return self.was_late

    def will_make(self, folders: Iterable[str]) -> None:
        for folder in folders:
            while folder not in self._made:
                self._made.add(folder)
                folder = os.path.dirname(folder)

    def will_be_folder(self, path: str) -> bool:
        if os.path.isdir(path):
            return True
        if not (self._made or self._links or self._moves):
            return False
        real = self.resolve(path, "/")
        return real in self._made or os.path.isdir(real)

    def will_write(self, path: str, text: str) -> None:
        self._texts[path] = text

    def will_link(self, path: str, target: str) -> None:
        if len(self._links) < _MAX_ALIASES:
            self._links[path] = target

    def will_move(self, source: str, destination: str) -> None:
        if len(self._moves) < _MAX_ALIASES:
            self._moves[destination] = source

    def resolve(self, word: str, cwd: str, *, follows_link: bool = True) -> str:
        """The real path at which the thing lies now. With an UNKNOWN in it, it is only tidied."""
        path = os.path.join("/" if word.startswith(UNKNOWN) else cwd, word.replace(MAYBE, ""))
        if UNKNOWN in path or len(path) > MAX_PATH_LENGTH:
            path = os.path.normpath(path) if len(path) <= MAX_PATH_LENGTH else ""
            return path if UNKNOWN in path else "/" + UNKNOWN
        if path.startswith(("/dev/std", "/dev/fd/", "/proc/self/")):  # here they would lead to the hook's own files
            return os.path.normpath(path)
        folder, name = os.path.split(path)
        if follows_link or name in ("", ".", ".."):
            return self._aliased(real_path(path, self._listings), True)
        if folder not in self._real_folders:
            self._real_folders[folder] = real_path(folder, self._listings)
        real = os.fsencode(self._real_folders[folder])
        entry = as_on_disk(os.path.join(real, os.fsencode(name)), real, self._listings)
        return self._aliased(os.fsdecode(entry), False)

    def _aliased(self, path: str, follows_link: bool) -> str:
        for link, target in self._links.items():
            if path.startswith(link + "/") or (follows_link and path == link):
                path = real_path(target + path[len(link) :], self._listings)
        for destination, source in reversed(self._moves.items()):
            if is_under(path, destination):
                path = source + path[len(destination) :]
        return path

    def entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                return [] if self.is_late() else sorted(listing, key=lambda entry: entry.name)
        except (OSError, ValueError):
            return []

    def files(self, folder: str) -> Iterator[str]:
        """The paths below a folder that are not folders, relative to it. The recorder's own are left out."""
        pending = [""]
        while pending:
            prefix = pending.pop()
            for entry in self.entries(os.path.join(folder, prefix)):
                if not entry.is_dir(follow_symlinks=False):
                    yield prefix + entry.name
                elif entry.name != ".devs" and not self.is_rebuildable(entry.path):
                    pending.append(prefix + entry.name + "/")

    def read(self, path: str, max_size: int = _MAX_READ_SIZE) -> str:
        if path in self._texts:
            return self._texts[path]
        try:
            if not os.path.isfile(path) or os.path.getsize(path) > max_size:
                return UNKNOWN
            with open(path, "rb") as file:
                return os.fsdecode(file.read()).replace("\0", SEPARATOR)
        except (OSError, ValueError):
            return UNKNOWN

    def glob(self, glob: str, cwd: str) -> list[str]:
        """What a shell's pattern matches, spelled as the shell would. A backslash quotes the next character."""
        found = [""]
        *folders, last = glob.split("/")
        for part, end in [*((folder, "/") for folder in folders), (last, "")]:
            if not has_wildcard(part):
                found = [start + unescape(part) + end for start in found]
            elif part == "**" and end:
                found = [path for start in found for path in self._folders_from(start, cwd)]
            else:
                found = [
                    start + entry.name + end
                    for start in found
                    for entry in self.entries(self.resolve(start, cwd))
                    if (part.startswith(".") or not entry.name.startswith(".")) and matches(entry.name, part)
                ]
        if has_wildcard(last):
            return found
        return [path for path in found if os.path.lexists(os.path.join(cwd, path)) or self._moves]

    def _folders_from(self, start: str, cwd: str) -> list[str]:
        """`**` goes to any depth in zsh, and one level down in bash."""
        found = [start]
        for path in found:
            for entry in self.entries(self.resolve(path, cwd)):
                if entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and not self.is_rebuildable(entry.path):
                    found.append(f"{path}{entry.name}/")
        return found


def is_under(path: str, folder: str) -> bool:
    """Whether the absolute `path` is `folder` or lies inside it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def escape(text: str) -> str:
    return pattern(r"[\\*?[\]{},]").sub(r"\\\g<0>", text)


def unescape(text: str) -> str:
    return pattern(r"(?s)\\(.)").sub(r"\1", text) if "\\" in text else text


def has_wildcard(glob: str) -> bool:
    bare = pattern(r"(?s)\\.").sub("_", glob) if "\\" in glob else glob
    return "*" in bare or "?" in bare or "]" in bare.partition("[")[2]


def matches(name: str, glob: str) -> bool:
    from fnmatch import fnmatchcase

    if "\\" in glob:
        glob = pattern(r"(?s)\\(.)").sub(lambda quoted: f"[{quoted[1]}]" if quoted[1] in "*?[" else quoted[1], glob)
    return glob.count("*") <= _MAX_WILDCARDS and fnmatchcase(name, glob.replace("[^", "[!"))
