"""Keeping the survivor current: hard links to the database and its WAL, and the chain's head. Every commit does it."""

import os
from contextlib import suppress
from typing import NamedTuple

import apsw

from devs.core.base import survivors
from devs.core.base.locate import Location
from devs.core.base.settings import settings_path
from devs.core.platform.identity import folder_identity
from devs.core.platform.userdirs import state_dir


class Head(NamedTuple):
    event_id: int
    hash: bytes

    @classmethod
    def of(cls, db: apsw.Connection) -> "Head | None":
        """None if it has no event."""
        last = db.execute("SELECT id, hash FROM event_log ORDER BY id DESC LIMIT 1").fetchall()
        return cls._make(last[0]) if last else None

    def line(self) -> bytes:
        """Of fixed length, so that one write replaces it. The last field tells a torn line from a whole one."""
        check = (self.event_id + int.from_bytes(self.hash)) % 999_983
        return b"%019d %s %06d\n" % (self.event_id, self.hash.hex().encode(), check)

    def is_in(self, db: apsw.Connection) -> bool:
        return bool(db.execute("SELECT 1 FROM event_log WHERE id = ? AND hash = ?", self).fetchall())


def parse_head(line: bytes) -> Head | None:
    try:
        head = Head(int(line[:19]), bytes.fromhex(line[20:84].decode()))
    except ValueError:
        return None
    return head if head.line() == line else None


def noted_heads(folder: str) -> list[Head]:
    """Those that the record must hold."""
    lines = (survivors.read_note(folder, name) for name in (survivors.MISSED_HEAD, survivors.HEAD))
    return [head for head in map(parse_head, lines) if head]


def is_same_file(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def mark_wal_spent(folder: str) -> None:
    """Note that the linked WAL holds nothing that the database lacks. Any write to it takes the mark off."""
    with suppress(OSError):
        os.utime(os.path.join(folder, survivors.WAL), ns=(0, 0))


class SurvivorWriter:
    """Serves one connection. Trouble in the user's state directory never stops a commit; `devs status` reports it."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._folder = ""
        self._head_file: int | None = None
        self._new_line: bytes | None = None

    def before_commit(self, db: apsw.Connection) -> None:
        """Under the write lock, so keepers take turns, and no commit goes to a WAL that has no link."""
        self._new_line = None
        try:
            # A WAL is deleted only by the last connection to close, so the links hold for as long as this one is open.
            if self._head_file is None or not os.fstat(self._head_file).st_nlink:
                self._attach(db)
            assert self._head_file is not None
            line = os.pread(self._head_file, 128, 0)
            # Even a head that this connection wrote: another program may have cut the record since.
            if (noted := parse_head(line)) and not noted.is_in(db):
                with suppress(FileExistsError), open(os.path.join(self._folder, survivors.MISSED_HEAD), "xb") as file:
                    file.write(line)
        except OSError:
            return
        if (head := Head.of(db)) and (new_line := head.line()) != line:
            self._new_line = new_line

    def after_commit(self) -> None:
        """A slower writer may put an older head over this one. That only makes the check a little weaker."""
        line, self._new_line = self._new_line, None
        if line and self._head_file is not None:
            with suppress(OSError):
                os.pwrite(self._head_file, line, 0)

    def close(self, *, is_checkpointed: bool = False) -> None:
        if self._head_file is not None:
            if is_checkpointed:
                mark_wal_spent(self._folder)
            os.close(self._head_file)
            self._head_file = None

    def _attach(self, db: apsw.Connection) -> None:
        self.close()
        location = self._location
        recorder_id = db.execute("SELECT value FROM recorder_info WHERE name = 'id'").get
        folder = self._folder = survivors.folder_of(location.project, str(recorder_id))
        if not is_same_file(os.path.join(folder, survivors.DATABASE), location.state_path):
            self._settle_in(db)
        _hide_from_git()
        for source, name in (
            (location.state_path, survivors.DATABASE),
            (location.state_path + "-wal", survivors.WAL),
            (settings_path(location.recorder_dir), survivors.SETTINGS),
        ):
            _link(source, os.path.join(folder, name))
        self._head_file = os.open(os.path.join(folder, survivors.HEAD), os.O_RDWR | os.O_CREAT, 0o600)

    def _settle_in(self, db: apsw.Connection) -> None:
        """The recorder is new here: just made, moved, copied or put back. Or it is on another file system."""
        folder, project = self._folder, self._location.project
        if not os.path.isdir(folder):
            os.makedirs(survivors.survivors_dir(), 0o700, exist_ok=True)
            os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
            self._follow_move()
            os.makedirs(folder, 0o700, exist_ok=True)
        elif not all(head.is_in(db) for head in noted_heads(folder)):
            with suppress(FileNotFoundError):
                if os.stat(os.path.join(folder, survivors.DATABASE)).st_nlink == 1:  # else it is kept somewhere
                    survivors.set_aside(folder, (survivors.DATABASE, survivors.WAL, survivors.BACKUP))
        for name, note in ((survivors.ROOT, os.fsencode(project)), (survivors.IDENTITY, folder_identity(project))):
            if survivors.read_note(folder, name) != note:
                with open(os.path.join(folder, name), "wb") as file:
                    file.write(note)

    def _follow_move(self) -> None:
        everyone = survivors.survivors_dir()
        for project in survivors.listed(everyone):
            former = os.path.join(everyone, project, os.path.basename(self._folder))
            if is_same_file(os.path.join(former, survivors.DATABASE), self._location.state_path):
                for one in survivors.related_folders(former):
                    if os.path.dirname(one) == os.path.dirname(former):
                        os.rename(one, os.path.join(os.path.dirname(self._folder), os.path.basename(one)))
                with suppress(OSError):
                    os.rmdir(os.path.dirname(former))
                with suppress(OSError):
                    os.rename(os.path.join(survivors.vaults_dir(), project), survivors.vault_of(self._location.project))
                return


def _hide_from_git() -> None:
    """Some people keep their home folder in git."""
    with suppress(OSError), open(os.path.join(state_dir(), ".gitignore"), "xb") as file:
        file.write(b"*\n")


def _link(source: str, link: str) -> None:
    """Make `link` name what `source` names, or nothing if that cannot be: a stale link is worse than none."""
    if is_same_file(source, link):
        return
    with suppress(FileNotFoundError):
        os.unlink(link)
    with suppress(OSError):
        os.link(source, link)
