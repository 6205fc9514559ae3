"""Running git on a project's repository, without touching its HEAD, index or working tree."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from tempfile import TemporaryFile

from devs.core.base.errors import DevsError

LINK = 0o120000
SUBMODULE = 0o160000
Tree = dict[bytes, tuple[int, str]]  # by path: git's mode and the object's id

# Set by git for its own hooks, or by a user for another repository.
REDIRECTING = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
)
_QUIET = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")


class Git:
    def __init__(self, root: str) -> None:
        self.root = root

    def run(self, *arguments: str, feed: Iterable[bytes] = (), environment: Mapping[str, str] | None = None) -> bytes:
        status, output, errors = self._run(arguments, feed, environment or {})
        if status:
            said = " ".join(errors.decode(errors="replace").split())[:500]
            raise DevsError(f"git failed in {self.root}: {said}", "mend that, then run the same command")
        return output

    def ask(self, *arguments: str) -> str | None:
        """The answer, or None if git has none."""
        status, output, _ = self._run(arguments, (), {})
        return None if status else output.decode(errors="replace").strip()

    def commit(self, revision: str | None) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}") if revision else None

    def tree(self, commit: str | None) -> Tree:
        found = {}
        for line in self.run("ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")[:-1] if commit else ():
            header, _, path = line.partition(b"\t")
            mode, _, name = header.split()
            found[path] = (int(mode, 8), name.decode())
        return found

    def sparse_paths(self) -> set[bytes]:
        """Tracked files that a sparse checkout leaves off the disk. They have not been deleted."""
        if self.ask("config", "--type=bool", "core.sparseCheckout") != "true":
            return set()
        return {line[2:] for line in self.run("ls-files", "-t", "-z").split(b"\0") if line.startswith(b"S ")}

    def _run(
        self, arguments: Iterable[str], feed: Iterable[bytes], extra: Mapping[str, str]
    ) -> tuple[int, bytes, bytes]:
        environment = {name: value for name, value in os.environ.items() if name not in REDIRECTING} | dict(extra)
        # Into files, so that git never waits for a reader while it is being fed.
        with TemporaryFile() as output, TemporaryFile() as errors:
            try:
                process = subprocess.Popen(
                    ["git", "-C", self.root, *_QUIET, *arguments],
                    env=environment,
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=errors,
                )
            except FileNotFoundError as error:
                raise DevsError("this needs git, which is not on the PATH", "install git") from error
            assert process.stdin
            try:
                with suppress(BrokenPipeError), process.stdin:  # git gave up, and says why
                    process.stdin.writelines(feed)
            finally:
                process.wait()
            output.seek(0)
            errors.seek(0)
            return process.returncode, output.read(), errors.read()
