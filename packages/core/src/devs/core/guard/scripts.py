"""The commands that a project keeps under a name, in package.json or a Makefile."""

import json
import shlex
from typing import NamedTuple

from devs.core.guard.calls import Call
from devs.core.guard.programs import parse_arguments
from devs.core.privacy.patterns import pattern

_WIPING = "db|reset|drop|destroy|wipe|nuke"
_MAX_MAKEFILE_SIZE = 256 * 1024


class Script(NamedTuple):
    name: str
    text: str

    @property
    def is_for_wiping(self) -> bool:
        return bool(pattern(_WIPING).search(self.name)) and "test" not in self.name


def named_by(call: Call) -> Script | None:
    if call.program in ("npm", "pnpm", "yarn", "bun"):
        return _package_script(call)
    return _recipes(call) if call.program == "make" else None


def _package_script(call: Call) -> Script | None:
    operands = parse_arguments(call.arguments, stop_at_operand=True).operands
    name, *rest = (operands[1:] if operands[:1] in (["run"], ["run-script"]) else operands) or [""]
    try:
        text = json.loads(call.disk.read(call.path("package.json")))["scripts"][name]
        return Script(name, " ".join([text, *(shlex.quote(word) for word in rest if word != "--")]))
    except (ValueError, LookupError, TypeError):
        return None


def _recipes(call: Call) -> Script | None:
    """Of the goals that are named for removing something. To a shell, make's `$(NAME)` is an unknown value."""
    parsed = call.parse()
    goals = [word for word in parsed.operands if pattern(f"{_WIPING}|clean|uninstall").search(word)]
    if not goals or parsed.has("-n --dry-run --just-print -q -C --directory -f --file"):
        return None
    makefile = call.disk.read(call.path("Makefile"), _MAX_MAKEFILE_SIZE).replace("\\\n", " ")
    rules = dict(pattern(r"(?m)^([\w./-]++) *+:(?!=).*+\n((?:\t.*+\n?)++)").findall(makefile))
    lines = (line.lstrip("\t @-+") for goal in goals for line in rules.get(goal, "").splitlines())
    text = "".join(f"({line}\n)\n" for line in lines if line and line[0] != "#")
    return Script(" ".join(goals), text.replace("$(HOME)", "${HOME}").replace("$(RM)", "rm -f").replace("$$", "$"))
