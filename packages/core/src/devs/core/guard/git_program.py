"""The files that git's commands delete or overwrite."""

import os
from collections.abc import Iterator

from devs.core.guard.calls import Call, Target
from devs.core.guard.disk import is_under
from devs.core.guard.programs import parse_arguments


def targets(call: Call) -> Iterator[Target]:
    operands, options = parse_arguments(call.arguments, "-C -c --git-dir --work-tree", stop_at_operand=True)
    parsed = parse_arguments(operands[1:], "-e -m -b -B -s --exclude --source")
    if not operands or parsed.has("-n --dry-run --cached -h"):
        return
    folder = options.get("--work-tree") or options.get("-C") or "."
    verb, named = operands[0], [os.path.join(folder, word) for word in parsed.operands]
    if verb == "config" and parsed.has("--global") and (named[1:] or parsed.has("--unset --unset-all")):
        yield call.target(os.path.expanduser("~/.gitconfig"), "overwrite", is_sure=False)
    elif verb in ("rm", "mv"):
        yield from (call.target(word, "delete", is_recursive=True, is_sure=False) for word in named)
    elif verb == "worktree" and parsed.operands[:1] == ["remove"] and parsed.has("-f --force"):
        yield from call.targets(named[1:], "delete", is_recursive=True)
    elif (
        verb in ("clean", "restore")
        or (verb == "reset" and parsed.has("--hard"))
        or (verb in ("checkout", "switch") and (parsed.has("-f --force --discard-changes") or "--" in operands))
        or (verb == "checkout" and any(os.path.lexists(call.path(word)) for word in named))
    ):
        # In the project, only `clean -x` reaches what is not recorded.
        is_recorded = is_under(call.path(folder), call.disk.root) and not (verb == "clean" and parsed.has("-x -X"))
        yield from () if is_recorded else _working_tree(call, folder, named)


def _working_tree(call: Call, folder: str, named: list[str]) -> Iterator[Target]:
    """Only git knows which of these files it will replace."""
    top = call.path(folder)
    present = [path for word in named if os.path.lexists(path := call.path(word, follows_link=False))]
    everything = (entry.path for entry in call.disk.entries(top) if entry.name not in (".git", ".devs"))
    for path in everything if not present or top in present else present:
        yield Target(path, "delete", True, False, path)
