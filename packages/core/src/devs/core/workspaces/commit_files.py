"""A git commit as the base of a merge."""

import os
import stat
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from devs.core.base.paths import ancestors, parent
from devs.core.files.reader import LINK_MODE
from devs.core.git.runner import SUBMODULE, Git
from devs.core.store.rows import Version

FOLDER = Version(b"", stat.S_IFDIR, 0)  # git keeps no permissions for a folder


def read_commit(
    git: Git, commit: str, paths: Collection[bytes], keep: Collection[bytes]
) -> tuple[dict[bytes, Version], dict[bytes, bytes]]:
    """The versions of those `paths` that the commit has, and by hash the bytes of those in `keep`.

    They are checked out aside, since line-ending rules and filters make a file on disk differ from its blob.
    """
    tree = git.tree(commit)
    folders = {folder for one in {*map(parent, tree)} for folder in (one, *ancestors(one))}
    folders.update(path for path, (mode, _) in tree.items() if mode == SUBMODULE)
    versions, kept = {path: FOLDER for path in paths if path in folders}, {}
    files = [path for path in paths if path in tree and path not in folders]
    if not files:
        return versions, {}
    with TemporaryDirectory(prefix="devs-base-") as scratch:
        own_index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        plain = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "index.sparse=false")
        git.run(*plain, "read-tree", commit, environment=own_index)
        check_out = ("checkout-index", f"--prefix={scratch}/files/", "-z", "--stdin")
        git.run(*plain, *check_out, feed=(path + b"\0" for path in files), environment=own_index)
        for path in files:
            file = Path(scratch, "files", os.fsdecode(path))
            is_link = file.is_symlink()
            data = os.readlink(os.fsencode(file)) if is_link else file.read_bytes()
            digest = sha256(data).digest()
            versions[path] = Version(digest, LINK_MODE if is_link else file.stat().st_mode, len(data))
            if path in keep:
                kept[digest] = data
    return versions, kept
