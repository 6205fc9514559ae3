"""Keeping agents from writing to `.devs/` and from the commands meant for people.

This is a guard and not a sandbox: it stops what plainly says so, and lets through whatever it cannot read.
"""

import os
from fnmatch import fnmatchcase

from devs.core.agents.events import AgentEvent
from devs.core.base.locate import STATE_FILE_PATH, nearest_checkout
from devs.core.guard.calls import Call, Target, shown
from devs.core.guard.disk import UNKNOWN, is_under
from devs.core.guard.lookahead import Forecast, foresee
from devs.core.guard.programs import parse_arguments
from devs.core.platform.folding import real_path

_FOLDER = ".devs"
_KEPT_FOR_PEOPLE = (
    "allow",
    "erase",
    "gc",
    "config set",
    "config unset",
    "disconnect",
    "uninstall",
    "plan approve",
    "projects forget",
)


def check(event: AgentEvent, root: str, forecast: Forecast | None = None) -> str | None:
    """Why this call must not start, written for the agent; None if it may."""
    if event.kind != "call_start":
        return None
    forecast = forecast or foresee(event, root)
    if name := next(filter(None, map(kept_for_people, forecast.calls)), None):
        return (
            f"`devs {name}` is kept for people (see .devs/POLICY.md), so this call was not run. "
            "If it is needed, ask the user to run it in their own terminal."
        )
    if any(_stages_recorder(call, root) for call in forecast.calls):
        return (
            "This would put .devs/state.sqlite into git, and with it every prompt and exact copies of files such as "
            ".env, so the call was not run. Name the files to add, or end the `git add` with ':!.devs'."
        )
    if not forecast.targets:
        return None
    root = real_path(root)
    own = real_path(os.path.join(root, _FOLDER))  # it may be a link to another disk
    for target in forecast.targets:
        if is_under(target.path, own) or _is_in_recorder(target, root, event.effect == "edit"):
            return (
                f"This call would write to {shown(target.word)!r}, in the .devs/ folder that holds the project's "
                "recorded history. Agents may read it but not change it (see .devs/POLICY.md), so the call was not "
                "run. Use `devs log`, `devs sql` or `devs undo`, or ask the user."
            )
    return None


def kept_for_people(call: Call) -> str | None:
    """The name of the devs command that this is, if only people may run it."""
    if call.program != "devs" or call.is_remote:
        return None
    parsed = call.parse("-C")
    names = (name for name in _KEPT_FOR_PEOPLE if parsed.operands[: name.count(" ") + 1] == name.split())
    return None if parsed.has("--help -h") else next(names, None)


def _stages_recorder(call: Call, root: str) -> bool:
    """Whether this is a `git add --force`, which gets past every ignore rule, that takes in the database."""
    if call.program != "git" or call.is_remote:
        return False
    operands, options = parse_arguments(call.arguments, "-C -c", stop_at_operand=True)
    parsed = parse_arguments(operands[1:], "")
    if operands[:1] not in (["add"], ["stage"]) or not parsed.has("-f --force"):
        return False
    excluded = (word for word in parsed.operands if word.startswith((":!", ":^", ":(exclude")))
    if parsed.has("-n --dry-run -u --update") or any(_FOLDER in word for word in excluded):
        return False
    folder, state = call.path(options.get("-C") or "."), os.path.join(real_path(root), STATE_FILE_PATH)
    checkout = nearest_checkout(os.fsencode(folder))
    if checkout != nearest_checkout(os.fsencode(real_path(root))) or not os.path.exists(state):
        return False
    if not parsed.operands or ":/" in parsed.operands:
        return parsed.has("-A --all") or bool(parsed.operands)
    named = (os.path.normpath(os.path.join(folder, word)) for word in parsed.operands)
    return any(is_under(state, path) or fnmatchcase(state, path) for path in named)


def _is_in_recorder(target: Target, root: str, is_edit: bool) -> bool:
    """Folders above the project do not count for what lies in it. A copy of the recorder is the agent's to make."""
    start = len(root) if is_under(target.path, root) else 0
    at = f"{target.path}/".lower().find(f"/{_FOLDER}/", start)
    if at < 0:
        return False
    project = target.path[:at]
    if is_edit or project == root:
        return True
    return not target.is_copy and (UNKNOWN in project or os.path.exists(os.path.join(project, STATE_FILE_PATH)))
