"""The values in a workspace's private env files, which are masked wherever they turn up."""

import os
import stat
from collections.abc import Iterable

from devs.core.files.private import is_env_name
from devs.core.trust.secrets import Masker, env_values

_LARGEST = 1 << 20


def env_masker(root: bytes, private_paths: Iterable[bytes] = ()) -> Masker:
    """The root is listed as well, for files not recorded yet and for when the recorder cannot be opened."""
    try:
        at_root = os.listdir(root)
    except OSError:
        at_root = []
    values: list[str] = []
    for path in {path for path in (*at_root, *private_paths) if is_env_name(os.path.basename(path))}:
        try:
            if stat.S_ISREG(os.stat(os.path.join(root, path)).st_mode):
                with open(os.path.join(root, path), "rb") as file:
                    values += env_values(file.read(_LARGEST))
        except OSError:
            continue
    return Masker(values)
