"""Telling a command that surely changes nothing, and waits for nothing that could."""

from devs.core.guard import shell, syntax

_PROGRAMS = frozenset({"cat", "cd", "cut", "diff", "du", "echo", "grep", "head", "jq", "ls", "nl", "pwd", "rg", "stat"})
_PROGRAMS |= {"tail", "tr", "true", "wc", "which"}
_GIT_COMMANDS = frozenset({"blame", "diff", "grep", "log", "ls-files", "show", "status"})
_OPTIONS = ("--output", "--pre", "--open-files-in-pager", "-O")  # these write a file, or start a program


def is_read_only(command: str) -> bool:
    try:
        nodes = list(shell.nodes(shell.parse(command)))
    except (ValueError, RecursionError):
        return False
    return bool(nodes) and all(map(_only_reads, nodes))


def _only_reads(node: syntax.Node) -> bool:
    if not isinstance(node, syntax.Command) or not node.words or node.input:
        return False
    program, *arguments = words = list(map(str, node.words))
    targets = [str(to) for _, to in node.redirections]
    if any(mark in word for word in words for mark in ("$(", "`", "<(", ">(")) or set(targets) - {
        "/dev/null",
        "1",
        "2",
    }:
        return False
    if any(word.startswith(_OPTIONS) or (program == "tail" and word.lower() == "-f") for word in arguments):
        return False
    return program in _PROGRAMS or (program == "git" and not _GIT_COMMANDS.isdisjoint(arguments[:1]))
