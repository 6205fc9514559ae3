"""The settings of git's that bear on recording, as git itself resolves them."""

import json
import os
from typing import NamedTuple

from devs.core.git.cache import Answer, cached_or_last
from devs.core.git.dirs import git_dirs
from devs.core.git.runner import Git

_FALSE = ("", "false", "no", "off", "0")


class Config(NamedTuple):
    """Only these are cached: the rest of a configuration may hold credentials."""

    user_name: str | None = None
    user_email: str | None = None
    ignore_case: bool = False
    excludes_file: str | None = None

    @property
    def excludes_path(self) -> bytes:
        """The user's own ignore file. A relative path starts at the checkout."""
        if self.excludes_file is None:
            return _user_folder() + b"/ignore"
        return os.path.expanduser(os.fsencode(self.excludes_file))


def read_config(root: bytes, workspace: bytes | None = None) -> Config:
    """The configuration in force in the checkout at `root`, which may be nested in `workspace`."""
    directories = git_dirs(root)
    environment = os.environb
    files = [
        environment.get(b"GIT_CONFIG_SYSTEM", b"/etc/gitconfig"),
        environment.get(b"GIT_CONFIG_GLOBAL", os.path.expanduser(b"~/.gitconfig")),
        _user_folder() + b"/config",
    ]
    if directories:
        files += [directories[1] + b"/config", directories[0] + b"/config.worktree"]
    elif b"GIT_CONFIG_COUNT" not in environment and not any(map(os.path.exists, files)):
        return Config()
    variables = sorted(name + b"=" + environment[name] for name in environment if name.startswith(b"GIT_CONFIG_"))
    answer = cached_or_last(
        workspace or root,
        b"config " + root,
        [os.path.join(root, file) for file in files],
        lambda: _ask(root, directories[0] if directories else None),
        b"\0".join(variables),
    )
    return Config(*json.loads(answer or b"[]"))


def _ask(root: bytes, git_dir: bytes | None) -> Answer:
    fields = Git.reading(root, git_dir).run("config", "--list", "--show-origin", "-z").split(b"\0")
    values: dict[bytes, bytes] = {}
    files = set()
    for origin, setting in zip(fields[::2], fields[1::2], strict=False):
        key, has_value, value = setting.partition(b"\n")
        values[key] = value if has_value else b"true"
        file = os.path.join(root, origin.removeprefix(b"file:"))
        if origin.startswith(b"file:"):
            files.add(file)
        # An included file that is missing or empty is no setting's origin, but may come to be.
        if key.startswith((b"include.", b"includeif.")) and key.endswith(b".path"):
            files.add(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
        if key.startswith(b"includeif.onbranch:") and git_dir:
            files |= {git_dir + b"/HEAD", git_dir + b"/reftable/tables.list"}

    def text(key: bytes) -> str | None:
        return values[key].decode(errors="replace") if key in values else None

    excludes = values.get(b"core.excludesfile")
    ignore_case = (text(b"core.ignorecase") or "").lower() not in _FALSE
    config = Config(
        text(b"user.name"), text(b"user.email"), ignore_case, None if excludes is None else os.fsdecode(excludes)
    )
    return Answer(json.dumps(config).encode(), files)


def _user_folder() -> bytes:
    return (os.environb.get(b"XDG_CONFIG_HOME") or os.path.expanduser(b"~/.config")) + b"/git"
