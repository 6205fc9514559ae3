"""Where a recorder's survivor lives. The thin hook imports this, so it uses `os` alone.

A survivor is the folder `survivors/PROJECT_ID/RECORDER_ID` in the user's state directory. A history that another
has taken the place of is kept beside it, as `RECORDER_ID-RANDOM`.
"""

import os

from devs.core.base.locate import STATE_FILE_PATH, candidates, project_id, project_name
from devs.core.platform.userdirs import state_dir

# Hard links. The names do not pair up, so that SQLite never opens the live WAL from here.
DATABASE, WAL, SETTINGS = "database.link", "wal.link", "settings.link"
BACKUP = "backup.sqlite"
HEAD = "head"
MISSED_HEAD = "missed-head"  # the first head that the record turned out not to hold
ROOT = "root"  # the project's path
IDENTITY = "identity"  # of the project's folder


def survivors_dir() -> str:
    return os.path.join(state_dir(), "survivors")


def folder_of(project: str, recorder_id: str) -> str:
    # The id comes from a file that may have arrived with a clone.
    name = recorder_id if recorder_id.isalnum() else "unnamed"
    return os.path.join(survivors_dir(), project_id(project), name)


def vaults_dir() -> str:
    return os.path.join(state_dir(), "vaults")


def vault_of(project: str) -> str:
    """Found by the project's path alone, so that saving works while the recorder is locked or damaged."""
    return os.path.join(vaults_dir(), project_id(project))


def folders_of(project: str) -> list[str]:
    """The survivors of every recorder that has been at this path, the last one written first."""
    parent = os.path.join(survivors_dir(), project_id(project))
    return sorted((os.path.join(parent, name) for name in listed(parent)), key=last_written, reverse=True)


def recorder_id_of(folder: str) -> str:
    return os.path.basename(folder).partition("-")[0]


def related_folders(folder: str) -> list[str]:
    """The survivors with this one's recorder id, at any path: of copies, earlier places and replaced histories."""
    parents = (os.path.join(survivors_dir(), name) for name in listed(survivors_dir()))
    everyone = (os.path.join(parent, name) for parent in parents for name in listed(parent))
    return sorted(one for one in everyone if recorder_id_of(one) == recorder_id_of(folder))


def set_aside(folder: str, names: tuple[str, ...]) -> None:
    """Move these files, which hold events that the recorder lacks, to a survivor of their own."""
    aside = f"{folder}-{os.urandom(4).hex()}"
    os.mkdir(aside, 0o700)
    with open(os.path.join(aside, ROOT), "wb") as file:
        file.write(read_note(folder, ROOT))
    for name in names:
        if os.path.exists(os.path.join(folder, name)):
            os.rename(os.path.join(folder, name), os.path.join(aside, name))


def leave_to_recover(folder: str) -> None:
    """Keep this survivor from being brought back unasked."""
    if os.path.lexists(identity := os.path.join(folder, IDENTITY)):
        os.unlink(identity)


def nearest_without_recorder(start: str) -> str | None:
    """The nearest folder at or above `start` that has a survivor, unless a recorder comes first."""
    names = {name.rpartition("_")[0] for name in listed(survivors_dir())}
    for folder in candidates(start) if names else ():
        if os.path.exists(os.path.join(folder, STATE_FILE_PATH)):
            return None
        if project_name(folder) in names and folders_of(folder):  # by name first, which spares importing hashlib
            return folder
    return None


def last_written(folder: str) -> float:
    try:
        return os.stat(os.path.join(folder, HEAD)).st_mtime
    except OSError:
        return 0.0


def listed(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def read_note(folder: str, name: str) -> bytes:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return file.read(8192)
    except OSError:
        return b""
