"""The values in a workspace's private env files, which are masked wherever they turn up."""

import os
import stat
from collections.abc import Iterable

from devs.core.privacy.private_names import is_env_name
from devs.core.privacy.secrets import Masker, env_values

MAX_ENV_FILE_SIZE = 1 << 20


def env_masker(root: bytes) -> Masker:
    """For when the recorder cannot be read, and only the env files at the root are known."""
    return Masker(values_on_disk(root, ()))


def values_on_disk(root: bytes, private_paths: Iterable[bytes]) -> list[str]:
    """The root is listed as well, for files not recorded yet and for when the recorder cannot be opened."""
    try:
        at_root = [name for name in os.listdir(root) if b".env" in name.lower()]
    except OSError:
        at_root = []
    values: list[str] = []
    for path in {path for path in (*at_root, *private_paths) if is_env_name(os.path.basename(path))}:
        try:
            if stat.S_ISREG(os.stat(os.path.join(root, path)).st_mode):
                with open(os.path.join(root, path), "rb") as file:
                    values += env_values(file.read(MAX_ENV_FILE_SIZE))
        except OSError:
            continue
    return values
