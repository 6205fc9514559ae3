"""The programs that run a command in a container or on another machine."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from devs.core.guard.calls import Call, Hazard, Target, shown
from devs.core.guard.disk import UNKNOWN, escape, is_under
from devs.core.guard.programs import all_values, parse_arguments
from devs.core.privacy.patterns import pattern

_CONTAINER_TOOLS = ("docker", "podman", "nerdctl", "docker-compose", "podman-compose")
_CONTAINER_OPTIONS = (
    "-e -u -w -v -p -h -l -m --env --env-file --user --workdir --volume --volumes-from --mount --name --net --network "
    "--entrypoint --platform --publish --label --memory --cpus --gpus --add-host --link --pull --index"
)
_SSH_OPTIONS = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
_DATA_FOLDERS = r"/var/lib/(?:postgresql(?:/data)?|mysql|mongodb|redis|docker(?:/volumes)?)|/data/db"


class Remote(NamedTuple):
    words: list[str]
    variables: dict[str, str] = {}  # noqa: RUF012
    mounts: dict[str, str] = {}  # noqa: RUF012  # by its path there, a volume's name or a path here


def remote_command(program: str, arguments: list[str]) -> Remote | None:
    if program == "ssh":
        line = parse_arguments(arguments, _SSH_OPTIONS, stop_at_operand=True).operands[1:]
        return Remote(["sh", "-c", " ".join(line)] if line else ["sh"])
    if program in ("fly", "flyctl", "vagrant", "gcloud") and "ssh" in arguments:
        line = all_values(arguments, "-c -C --command")
        return Remote(["sh", "-c", *line]) if line else None
    if program == "heroku" and arguments[:1] == ["run"]:
        line = parse_arguments(arguments[1:], "-a --app -r --remote", stop_at_operand=True).operands
        return Remote(["sh", "-c", " ".join(line)])
    if program in ("kubectl", "oc") and "exec" in arguments and "--" in arguments:
        return Remote(arguments[arguments.index("--") + 1 :])
    if program in _CONTAINER_TOOLS and (verb := next((one for one in arguments if one in ("exec", "run")), None)):
        rest = arguments[arguments.index(verb) + 1 :]
        operands = parse_arguments(rest, _CONTAINER_OPTIONS, stop_at_operand=True).operands
        options = rest[: len(rest) - len(operands)]
        variables = (one.partition("=")[::2] for one in all_values(options, "-e --env") if "=" in one)
        mounts = (one.split(":") for one in all_values(options, "-v --volume") if ":/" in one and one[-3:] != ":ro")
        return Remote(operands[1:], dict(variables), {os.path.normpath(one[1]): one[0] for one in mounts})
    return None


def hazard_of_rm(call: Call) -> Hazard | None:
    """Nothing there can be looked at, so only the plainest cases count."""
    parsed = call.parse()
    for word in parsed.operands if parsed.has("-r -R --recursive") else ():
        folder = getattr(word, "whole_folder", None) or word.removesuffix("*")
        volume, rest = _mounted(folder, call.mounts) or ("", "")
        if volume and not rest and not _is_path(volume):
            return Hazard(volume, f"empties the container volume {shown(volume)}", call)
        if word != "*" and pattern(f"/|(?:~|{_DATA_FOLDERS})/?").fullmatch(folder):
            return Hazard(f"rm {folder}", f"deletes all of {folder} on another machine or in a container", call)
    return None


def deleted_here(inner: Call, outer: Call) -> Iterator[Target]:
    """What `rm` in a container deletes from the folders that `outer` has mounted."""
    parsed = inner.parse()
    for word in parsed.operands if inner.program == "rm" else ():
        folder, rest = _mounted(word, inner.mounts) or ("", "")
        if _is_path(folder):
            paths = [] if UNKNOWN in folder + rest else outer.disk.glob(os.path.join(escape(folder), rest), outer.cwd)
            yield from outer.targets(paths, "delete", is_recursive=parsed.has("-r -R --recursive"))


def _is_path(source: str) -> bool:
    return source.startswith(("/", ".", UNKNOWN))


def _mounted(word: str, mounts: dict[str, str]) -> tuple[str, str] | None:
    """The volume or folder that holds this path of a container, and the rest of the path."""
    path = os.path.normpath(word)
    place = max((one for one in mounts if is_under(path, one)), key=len, default=None)
    return None if place is None else (mounts[place], path[len(place) :].lstrip("/"))
