"""Pushes that discard the history of a branch that others build on."""

import os
from collections.abc import Iterable, Iterator

from devs.core.git.dirs import git_dirs, read_quietly
from devs.core.git.head import read_head
from devs.core.guard.calls import Call, Hazard, shown
from devs.core.guard.disk import MAYBE, UNKNOWN
from devs.core.guard.outputs import repository
from devs.core.guard.programs import parse_arguments
from devs.core.privacy.patterns import pattern

_SHARED = r"main|master|trunk|dev|develop|development|stable|staging|prod|production|releases?(?:/.*|-v?\d.*)?|.*\*"


def hazards(calls: Iterable[Call]) -> Iterator[Hazard]:
    switched_to: str | None = None
    earlier = switched_to
    for call in calls:
        if call.program != "git" or call.is_remote:
            continue
        (verb, *rest), options = _subcommand(call)
        if verb in ("checkout", "switch") and "--" not in rest:
            parsed = parse_arguments(rest, "-b -B -c -C")
            named = parsed.values("-b -B -c -C") or [one for one in parsed.operands if not _is_file(call, one)]
            if named and (parsed.has("-b -B -c -C") or len(parsed.operands) == 1):
                switched_to, earlier = (earlier if named[0] == "-" else named[0]), switched_to
        elif verb == "branch" and len(rest) == 2 and rest[0] in ("-m", "-M"):
            switched_to = rest[1]
        elif verb == "push" and (what := _discarded(rest, repository(call.path(options.get("-C", "."))), switched_to)):
            yield Hazard("git push", what, call)


def _subcommand(call: Call) -> tuple[list[str], dict[str, str]]:
    operands, options = parse_arguments(call.arguments, "-C -c --git-dir --work-tree", stop_at_operand=True)
    return operands or [""], options


def _is_file(call: Call, word: str) -> bool:
    return os.path.lexists(call.path(word))


def _discarded(arguments: list[str], checkout: str, switched_to: str | None) -> str | None:
    parsed = parse_arguments(arguments, "-o --push-option --repo --receive-pack --exec")
    if parsed.has("-n --dry-run -h --help"):
        return None
    remote, *refspecs = parsed.operands or ["origin"]
    is_forced = parsed.has("-f --force") and not parsed.has("--no-force")  # it overrides a lease
    if parsed.has("--mirror") or (is_forced and parsed.has("--all --branches")):
        return f"overwrites the history of every branch on {shown(remote)}"
    for refspec in refspecs or ([] if parsed.has("--tags") else ["HEAD"]):
        is_deleted = parsed.has("-d --delete") or (parsed.has("--prune") and "*" in refspec) or refspec.startswith(":")
        if not (is_deleted or is_forced or refspec.startswith("+")):
            continue
        branch = refspec.replace(MAYBE, "").lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        if branch in ("HEAD", "@"):
            head = None if switched_to or UNKNOWN in checkout else read_head(os.fsencode(checkout))
            branch = switched_to or (head and head.branch) or ""
        if branch and (pattern(_SHARED).fullmatch(branch) or branch == _default_branch(checkout, remote)):
            return f"{'deletes' if is_deleted else 'overwrites the history of'} {shown(branch)} on {shown(remote)}"
    return None


def _default_branch(checkout: str, remote: str) -> str | None:
    if directories := git_dirs(os.fsencode(checkout)):
        folder = b"refs/remotes/" + os.fsencode(remote) + b"/"
        return os.fsdecode(
            read_quietly(directories[1] + b"/" + folder + b"HEAD").strip().removeprefix(b"ref: " + folder)
        )
    return None
