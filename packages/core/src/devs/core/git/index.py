"""Which paths git tracks."""

from bisect import bisect_left
from functools import cached_property

from devs.core.git.cache import Answer, cached_or_last, file_stamp
from devs.core.git.dirs import git_dirs, read_quietly
from devs.core.git.runner import Git


class Tracked:
    """The paths in the index of the checkout at `root`, as of the first query. It may be nested in `workspace`."""

    def __init__(self, root: bytes, workspace: bytes | None = None) -> None:
        self._root = root
        self._workspace = workspace or root
        directories = git_dirs(root)
        self._git_dir = directories[0] if directories else None
        self.stamp = file_stamp(self._git_dir + b"/index").encode() if self._git_dir else b""
        """Changes whenever the index does; empty when there is none."""

    def has(self, path: bytes) -> bool:
        """Whether `path` is a tracked file, symlink or submodule."""
        return self.has_prefix(path + b"\0")

    def may_have(self, path: bytes) -> bool:
        """The same, but if git cannot answer, whether the index mentions it."""
        if self._names or not self._git_dir:
            return self.has(path)
        return path + b"\0" in read_quietly(self._git_dir + b"/index")

    def has_under(self, folder: bytes) -> bool:
        """Whether anything beneath `folder` is tracked."""
        return self.has_prefix(folder + b"/" if folder else b"")

    def has_prefix(self, prefix: bytes) -> bool:
        names = self._names

        # Searched in place: splitting 100,000 names would cost a hook more than all its queries.
        def name_around(offset: int) -> bytes:
            return names[names.rfind(b"\0", 0, offset) + 1 : names.index(b"\0", offset) + 1]

        offset = bisect_left(range(len(names)), prefix, key=name_around)
        return offset < len(names) and names.startswith(prefix, offset)

    @cached_property
    def _names(self) -> bytes:
        """Sorted, each with a closing NUL."""
        if not (self._git_dir and self.stamp):
            return b""
        git = Git.reading(self._root, self._git_dir)
        files = [self._git_dir + b"/index"]
        return cached_or_last(
            self._workspace, b"tracked " + self._root, files, lambda: Answer(git.run("ls-files", "-z"))
        )
