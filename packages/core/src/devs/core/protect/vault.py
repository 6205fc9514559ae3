"""The vault: a private folder in the user's state directory, with copies of what the record does not hold.

    entries/ID/       what one side effect replaced: `manifest.json`, and a file for each saved content
    current/NAME/     a workspace's current copy of its ignored data and databases
    NAME/             whatever else a resource keeps

It needs no recorder and no lock: each entry has a random id, and one writer. Only an entry says where its files
belong, so a recorder that came from elsewhere can write nothing.
"""

import json
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from devs.core.base import paths, survivors
from devs.core.base.locate import Location
from devs.core.protect import copying, disk
from devs.core.protect.copying import Budget, NotSavedError
from devs.core.protect.disk import Stamp

MANIFEST = b"manifest.json"
LARGE = 1 << 30  # `gc` frees what one step destroyed past this size, however new it is


class Item(NamedTuple):
    """A file, symlink or folder as it was saved, or the fact that nothing was there."""

    path: bytes  # relative to the entry's root, which is b""
    mode: int = 0  # 0 if nothing was there
    size: int = 0
    mtime_ns: int = 0
    ctime_ns: int = 0
    content: str | None = None  # a file's name in the entry, or a symlink's escaped target; None if it was not saved
    links: int = 0  # if it was saved by a hard link, how many names it had before
    checksum: int | None = None  # CRC-32 of the saved file, unless it was linked or is a large clone
    after: Stamp | None = None  # what the step left there; None until the step has ended

    @property
    def stamp(self) -> Stamp:
        return disk.stamp_of(self.mode, self.size, self.mtime_ns)

    @property
    def is_held(self) -> bool:
        return self.content is not None or self.mode == 0 or stat.S_ISDIR(self.mode)


class Entry:
    """A saved file or tree. A resource may keep files of its own in `folder`, and they go when the entry does."""

    def __init__(self, folder: bytes, root: bytes, workspace: bytes) -> None:
        self.id = os.fsdecode(os.path.basename(folder))
        self.folder = folder
        self.root = root  # absolute, with no symlink among its folders
        self.items: list[Item] = []
        self._workspace = workspace

    @property
    def is_inside(self) -> bool:
        """Whether it belongs in the workspace."""
        return paths.is_under(self.root, self._workspace)

    def place(self, item: Item) -> bytes:
        """Where an item belongs."""
        return self.root + b"/" + item.path if item.path else self.root

    def shown(self, path: bytes) -> bytes:
        """An absolute path as devs names it: relative if it is in the workspace."""
        return path[len(self._workspace) + 1 :] or b"." if paths.is_under(path, self._workspace) else path

    def file(self, name: str) -> bytes:
        return self.folder + b"/" + os.fsencode(name)

    def write(self) -> None:
        """Store the manifest. An entry without one counts as missing."""
        items = [(paths.escape(item.path), *item[1:]) for item in self.items]
        temporary = self.folder + b"/" + MANIFEST + b".new"
        with open(temporary, "w", encoding="ascii") as file:
            # Relative inside the workspace, so that the entry follows a project that is moved.
            file.write(json.dumps({"root": paths.escape(self.shown(self.root)), "items": items}))
        os.replace(temporary, self.folder + b"/" + MANIFEST)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.folder + b"/" + MANIFEST)
        remove_tree(self.folder)


class Vault:
    """A project's vault, as seen from one of its workspaces. Its folder is made when something is first saved."""

    def __init__(self, location: Location) -> None:
        self.path = os.fsencode(survivors.vault_of(location.project))
        self._project = location.project
        self._workspace = os.fsencode(location.root)

    def folder(self, *names: str) -> bytes:
        """A folder in the vault, made if need be."""
        path = os.path.join(self.path, *map(os.fsencode, names))
        if not os.path.isdir(path):
            os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
            os.makedirs(self.path, 0o700, exist_ok=True)
            with open(os.path.join(self.path, os.fsencode(survivors.ROOT)), "wb") as file:
                file.write(os.fsencode(self._project))
            os.makedirs(path, 0o700, exist_ok=True)
        return path

    def new_entry(self, root: bytes, entry_id: str | None = None) -> Entry:
        """An empty entry for the caller to fill and `write`."""
        folder = self.folder("entries") + b"/" + os.fsencode(_checked(entry_id or new_id()))
        if os.path.exists(folder):  # what an interrupted attempt left
            remove_tree(folder)
        os.mkdir(folder, 0o700)
        return Entry(folder, root, self._workspace)

    def entry(self, entry_id: str | None) -> Entry | None:
        """None if it was dropped, is damaged, or was made on another machine."""
        try:
            folder = self.path + b"/entries/" + os.fsencode(_checked(entry_id or ""))
            with open(folder + b"/" + MANIFEST, "rb") as file:
                manifest = json.load(file)
            root = os.path.normpath(os.path.join(self._workspace, paths.unescape(manifest["root"])))
            entry = Entry(folder, root, self._workspace)
            entry.items = [
                Item._make((paths.unescape(path), *fields, after and Stamp(*after)))
                for path, *fields, after in manifest["items"]
            ]
        except (OSError, ValueError, LookupError, TypeError):
            return None
        return entry

    def entry_ids(self) -> list[str]:
        return survivors.listed(os.fsdecode(self.path + b"/entries"))

    def save(
        self,
        path: bytes,
        budget: Budget | None = None,
        *,
        link: bool = False,
        only: Iterable[bytes] | None = None,
        entry_id: str | None = None,
    ) -> Entry:
        """Save the file, symlink or tree at an absolute path, or the fact that there is none.

        `link` is for what is about to be deleted or renamed over: it costs no space, and `saved_paths.compare` must
        follow, to take the links off whatever is still there. `only` names the paths to save, relative to `path`.
        Raises NotSavedError, leaving nothing behind.
        """
        budget, root, entry = budget or Budget(), disk.real_path(path), None
        try:
            entry, seen = self.new_entry(root, entry_id), disk.Disk()
            listed = ((one, seen.status(entry.place(Item(one)))) for one in only or ())
            for inner, status in disk.walk(root) if only is None else listed:
                budget.check_time()
                entry.items.append(save_item(entry, inner, status, link, budget))
            entry.write()
        except BaseException as error:
            if entry:
                entry.remove()
            if isinstance(error, OSError):
                raise NotSavedError(f"it could not be copied: {error.strerror}") from error
            raise
        return entry


def remove_tree(folder: bytes) -> None:
    import shutil  # too slow to import on a hook's usual path

    shutil.rmtree(folder, ignore_errors=True)


def new_id() -> str:
    return os.urandom(12).hex()


def _checked(entry_id: str) -> str:
    # The id comes from a record that may have arrived with a clone.
    if not (isinstance(entry_id, str) and entry_id.isalnum()):
        raise ValueError(f"{entry_id!r} is not the id of an entry")
    return entry_id


def save_item(entry: Entry, path: bytes, status: os.stat_result | None, link: bool, budget: Budget) -> Item:
    if status is None:
        return Item(path)
    item = Item(path, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    source, name = entry.place(item), str(len(entry.items))
    if stat.S_ISLNK(item.mode):
        return item._replace(content=paths.escape(os.readlink(source)))
    if not stat.S_ISREG(item.mode):
        return item
    if link and copying.link(source, entry.file(name)):
        return item._replace(content=name, links=status.st_nlink)
    is_clone = copying.copy_in(source, entry.file(name), item.size, budget)
    size = os.stat(entry.file(name)).st_size
    return item._replace(content=name, size=size, checksum=copying.checksum_of_copy(entry.file(name), size, is_clone))
