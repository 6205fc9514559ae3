"""What kind of disk a path is on."""

import os
import sys

from devs.core.platform.folding import real_path

_SHARED_FILE_SYSTEMS = (
    *("nfs", "cifs", "smb", "afpfs", "webdav", "fuse.sshfs"),
    # A virtual machine's view of its host's folders. Docker Desktop lays `fakeowner` over virtiofs.
    *("9p", "virtiofs", "vboxsf", "prl_fs", "fakeowner", "fuse.vmhgfs", "fuse.grpcfuse", "fuse.osxfs"),
)
_ICLOUD_DRIVE = "Library/Mobile Documents/com~apple~CloudDocs"
_DROPBOX_MARKS = (".dropbox", ".dropbox.cache")  # at the top of its folder; in the home folder, its settings
_STATFS_SIZE, _STATFS_TYPE_NAME = 2168, slice(72, 88)  # of macOS's `struct statfs`, with 64-bit inodes


def shared_file_system(path: str) -> str | None:
    """The type of the network or VM-shared mount that holds `path`. WAL and file watching are unsafe on those."""
    try:
        kind = _type_on_mac(path) if sys.platform == "darwin" else _type_in_table(path)
    except OSError:
        return None
    return kind if kind.startswith(_SHARED_FILE_SYSTEMS) else None


def syncing_service(folder: str) -> str | None:
    """The service that copies this real path to the cloud, such as Dropbox."""
    home = real_path(os.path.expanduser("~"))
    match os.path.relpath(folder, home).split(os.sep):
        case ["Library", "Mobile Documents", *_]:
            return "iCloud Drive"
        case ["Library", "CloudStorage", account, *_]:
            return account.partition("-")[0]
        # With "Desktop & Documents Folders" on, they stay in place and iCloud's folder links to them.
        case ["Desktop" | "Documents" as name, *_] if os.path.islink(os.path.join(home, _ICLOUD_DRIVE, name)):
            return "iCloud Drive"
    while folder != os.path.dirname(folder):
        if any(os.path.exists(os.path.join(folder, name)) for name in _DROPBOX_MARKS) and folder != home:
            return "Dropbox"
        folder = os.path.dirname(folder)
    return None


def _type_in_table(path: str) -> str:
    with open("/proc/self/mounts", "rb") as file:
        mounts = [os.fsdecode(line).split() for line in file]
    holding = [(len(m[1]), n, m[2]) for n, m in enumerate(mounts) if path.startswith(_mount_prefix(m[1]))]
    return max(holding)[2] if holding else ""


def _mount_prefix(mount_point: str) -> str:
    return mount_point.replace("\\040", " ").rstrip("/") + "/"


def _type_on_mac(path: str) -> str:
    from devs.core.platform import libc

    # On an Intel Mac the plain name is an older call, with another structure.
    name = "statfs$INODE64" if hasattr(libc.library, "statfs$INODE64") else "statfs"
    status = libc.buffer(_STATFS_SIZE)
    libc.call(name, os.fsencode(path if os.path.exists(path) else os.path.dirname(path)), status)
    return status.raw[_STATFS_TYPE_NAME].partition(b"\0")[0].decode()
