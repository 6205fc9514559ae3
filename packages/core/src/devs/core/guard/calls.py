"""One run of a program, and the paths that it would change."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from devs.core.guard.disk import MAYBE, Disk
from devs.core.guard.programs import Arguments, parse_arguments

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


class Call:
    """One program's run."""

    def __init__(self, program: str, arguments: list[str], cwd: str, input: str, disk: Disk) -> None:
        self.program = program
        self.arguments = arguments
        self.cwd = cwd
        self.input = input
        self.disk = disk
        self.is_remote = False  # in a container or on another machine

    def parse(self, valued: str = "") -> Arguments:
        return parse_arguments(self.arguments, valued)

    def path(self, word: str, *, follows_link: bool = True) -> str:
        return self.disk.resolve(word, self.cwd, follows_link=follows_link)

    def target(self, word: str, action: Action, *, is_recursive: bool = False, is_sure: bool = True) -> Target:
        path = self.path(word, follows_link=action in ("overwrite", "touch"))
        return Target(path, action, is_recursive, is_sure and MAYBE not in word, word)

    def targets(self, words: Iterable[str], action: Action, *, is_recursive: bool = False) -> list[Target]:
        return [self.target(word, action, is_recursive=is_recursive) for word in words if word and word != "-"]


Rule = Callable[[Call], Iterable[Target]]
