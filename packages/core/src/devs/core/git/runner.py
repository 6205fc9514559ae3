"""The one place that starts git."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from devs.core.base.errors import BusyError, DevsError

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
# An optional lock could make the user's own git fail.
_ALWAYS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
_DROPPED = (*REDIRECTING, "GIT_CONFIG")  # the last turns `git config` to one file alone
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}  # or a partial clone would fetch what it lacks
_MAX_READ_SECONDS = 5


class Git:
    """Runs git in `root`, with none of the repository's hooks."""

    def __init__(
        self, root: str, *, environment: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> None:
        self.root = root
        self._environment = _ALWAYS | dict(environment or {})
        self._timeout = timeout

    @classmethod
    def reading(cls, root: bytes, git_dir: bytes | None) -> "Git":
        """For questions that run nothing which a repository configures.

        Naming the directory keeps git from taking a repository further up, and from refusing one that another user
        owns, as in a container.
        """
        is_repository = git_dir and os.path.isfile(git_dir + b"/HEAD")  # git would wait on a pipe there
        environment = OFFLINE | {"GIT_DIR": os.fsdecode(git_dir) if git_dir and is_repository else os.devnull}
        return cls(os.fsdecode(root), environment=environment, timeout=_MAX_READ_SECONDS)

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
        # Here, because a hook that finds git's answers in the cache must not pay for the import.
        import subprocess

        inherited = {name: value for name, value in os.environ.items() if name not in _DROPPED}
        environment = inherited | self._environment | dict(extra)
        with _as_file(feed) as source:
            command = ["git", "-C", self.root, *_QUIET, *arguments]
            try:
                done = subprocess.run(
                    command, env=environment, stdin=source, capture_output=True, timeout=self._timeout, check=False
                )
            except subprocess.TimeoutExpired as error:
                raise BusyError(f"git took over {self._timeout:g} s in {self.root}", "try again in a moment") from error
            except (FileNotFoundError, PermissionError) as error:
                raise DevsError("this needs git, which is not on the PATH", "install git") from error
        return done.returncode, done.stdout, done.stderr


@contextmanager
def _as_file(feed: Iterable[bytes]) -> Iterator[int]:
    """A descriptor to read `feed` from, so that a long one is never held in memory."""
    if not feed:
        with open(os.devnull, "rb") as nothing:
            yield nothing.fileno()
        return
    from tempfile import TemporaryFile

    with TemporaryFile() as file:
        file.writelines(feed)
        file.seek(0)
        yield file.fileno()
