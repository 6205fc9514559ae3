"""One run of a program, and the paths that it would change."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from devs.core.guard.disk import MAYBE, UNKNOWN, Disk
from devs.core.guard.programs import Arguments, parse_arguments
from devs.core.privacy.patterns import pattern

_MAX_SHOWN_LENGTH = 200

# `delete` removes a name and leaves the bytes alone, so a hard link saves them. `overwrite` may write in place.
# `touch` loses nothing: it creates, appends, or changes permissions.
Action = Literal["delete", "overwrite", "move", "touch"]


class Target(NamedTuple):
    """A path that a call would change."""

    path: str  # absolute and real
    action: Action
    is_recursive: bool = False
    is_sure: bool = True  # otherwise it is worth saving, but not worth a question
    word: str = ""  # the argument that names it
    is_copy: bool = False  # it is where a copy goes
    call: "Call | None" = None


class Hazard(NamedTuple):
    """Something that a call would destroy, and that cannot be saved."""

    target: str  # a path, or the command's first words
    what: str  # completes "This call ", as in "drops the database shop"
    call: "Call | None"
    size: int | None = None
    is_loss: bool = True  # otherwise it is only a command that the person wants to be asked about


class Call:
    """One program's run."""

    def __init__(self, program: str, arguments: list[str], cwd: str, input: str, disk: Disk) -> None:
        self.program = program
        self.arguments = arguments
        self.cwd = cwd
        self.input = input
        self.disk = disk
        self.is_remote = False  # in a container or on another machine
        self.mounts: dict[str, str] = {}  # of that container
        self.typed = ""  # the simple command that starts it, before expansion
        self.variables: Mapping[str, object] = {}  # that the call has set

    def parse(self, valued: str = "") -> Arguments:
        return parse_arguments(self.arguments, valued)

    def path(self, word: str, *, follows_link: bool = True) -> str:
        return self.disk.resolve(word, self.cwd, follows_link=follows_link)

    def target(self, word: str, action: Action, *, is_recursive: bool = False, is_sure: bool = True) -> Target:
        path = self.path(word, follows_link=action in ("overwrite", "touch"))
        return Target(path, action, is_recursive, is_sure and MAYBE not in word, word, call=self)

    def targets(self, words: Iterable[str], action: Action, *, is_recursive: bool = False) -> list[Target]:
        return [self.target(word, action, is_recursive=is_recursive) for word in words if word and word != "-"]


Rule = Callable[[Call], Iterable[Target]]


def shown(word: str) -> str:
    """An expanded word for a message: short, on one line, and without the password of an address."""
    word = word[: _MAX_SHOWN_LENGTH * 4].replace(MAYBE, "").replace(UNKNOWN, "...")
    word = pattern(r"(?<=://)[^/]*@|[\x00-\x1f\x7f]").sub("", word)
    return word[:_MAX_SHOWN_LENGTH].encode(errors="replace").decode()
