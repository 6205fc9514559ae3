"""Passing exported files through git's clean filters, such as git-crypt's and LFS's."""

import os
from collections.abc import Iterable
from tempfile import TemporaryDirectory

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.git.runner import Git

ATTRIBUTES = b".gitattributes"


class Filters:
    """A path gets the filter that it has today, or else the one that it had at any step so far.

    Otherwise a secret would be exported in the clear from the steps before its folder was renamed.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        keys = git.ask("config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$") or ""
        self._drivers = {key.removeprefix("filter.").rpartition(".")[0] for key in keys.splitlines()}
        self._attributes: dict[bytes, bytes] = {}
        self._chosen: dict[bytes, str | None] = {}

    def __bool__(self) -> bool:
        return bool(self._drivers)

    def add_attributes(self, path: bytes, content: bytes) -> None:
        """Take in a version of a `.gitattributes` file."""
        if content not in self._attributes.get(path, b""):
            self._attributes[path] = self._attributes.get(path, b"") + b"\n" + content
            self._chosen.clear()

    def look_up(self, files: Iterable[bytes]) -> None:
        new = [path for path in files if path not in self._chosen]
        if not new:
            return
        with TemporaryDirectory() as folder:
            for path, content in self._attributes.items():
                file = os.path.join(os.fsencode(folder), path)
                os.makedirs(os.path.dirname(file), exist_ok=True)
                with open(file, "wb") as out:
                    out.write(content)
            git_dir = os.fsdecode(self._git.run("rev-parse", "--absolute-git-dir").removesuffix(b"\n"))
            earlier = self._check(Git(folder, environment={"GIT_DIR": git_dir, "GIT_WORK_TREE": folder}), new)
        today = self._check(self._git, new)
        for path in new:
            name = earlier[path] if today[path] == "unspecified" else today[path]
            self._chosen[path] = name if name in self._drivers else None

    def store(self, path: bytes, data: bytes) -> str | None:
        """Put a file that has a filter into the repository, and return its blob's id. None if it has no filter."""
        if not (name := self._chosen.get(path)):
            return None
        with TemporaryDirectory() as folder:
            with open(fallback := os.path.join(folder, "attributes"), "w", encoding="utf-8") as file:
                file.write(f"* filter={name}\n")
            # Unless a filter is required, git stores the plain bytes when it fails.
            options = ("-c", f"filter.{name}.required=true", "-c", f"core.attributesFile={fallback}")
            try:
                blob = self._git.run(
                    *options, "hash-object", "-w", "--stdin", f"--path={os.fsdecode(path)}", feed=[data]
                )
            except DevsError as error:
                raise DevsError(
                    f"git's filter {name} failed on {paths.escape(path)}, so nothing was exported: {error}", error.hint
                ) from error
        return blob.decode().strip()

    @staticmethod
    def _check(git: Git, files: list[bytes]) -> dict[bytes, str]:
        fields = git.run("check-attr", "-z", "--stdin", "filter", feed=[path + b"\0" for path in files]).split(b"\0")
        return dict(zip(files, map(os.fsdecode, fields[2::3]), strict=True))
