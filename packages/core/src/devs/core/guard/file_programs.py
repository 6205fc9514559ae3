"""What common programs do to the files that their arguments name, in GNU's forms and BSD's."""

import os
from collections.abc import Iterator

from devs.core.guard import archives, git_program, sql
from devs.core.guard.calls import Action, Call, Rule, Target
from devs.core.guard.disk import MAYBE, UNKNOWN
from devs.core.guard.expansion import Field
from devs.core.guard.programs import Arguments, parse_arguments
from devs.core.privacy.patterns import pattern


def targets(call: Call) -> list[Target]:
    rule = RULES.get(call.program)
    if rule is None or "--help" in call.arguments[:2] or "--version" in call.arguments[:1]:
        return []
    return list(rule(call))


def _operands(action: Action, valued: str = "") -> Rule:
    return lambda call: call.targets(call.parse(valued).operands, action)


def _output_option(names: str, valued: str = "") -> Rule:
    return lambda call: call.targets(call.parse(f"{names} {valued}").values(names), "overwrite")


def _rm(call: Call) -> list[Target]:
    parsed = call.parse()
    is_recursive = parsed.has("-r -R") or any(name.startswith("--r") for name in parsed.options)  # GNU takes --rec
    return call.targets(parsed.operands, "delete", is_recursive=is_recursive or call.program != "rm")


def _mkdir(call: Call) -> list[Target]:
    made = call.targets(call.parse("-m").operands, "touch")
    call.disk.will_make(target.path for target in made)
    return made


def _trash(call: Call) -> list[Target]:
    return [call.target(word, "move", is_recursive=True) for word in call.parse().operands if word]


def _tee(call: Call) -> list[Target]:
    parsed = call.parse()
    return call.targets(parsed.operands, "touch" if parsed.has("-a --append") else "overwrite")


def _dd(call: Call) -> list[Target]:
    return call.targets([word[3:] for word in call.arguments if word.startswith("of=")], "overwrite")


def _placements(call: Call, parsed: Arguments, *, merges_contents: bool = False) -> Iterator[tuple[str, str]]:
    """Each source of `cp` and its like, and the path that it gets."""
    folders = parsed.values("-t --target-directory")
    if not folders and len(parsed.operands) < 2:
        return
    *sources, destination = parsed.operands + folders[:1]
    is_folder = bool(folders) or len(sources) > 1 or destination.endswith("/") or os.path.isdir(call.path(destination))
    is_link_itself = call.program == "ln" and parsed.has("-n -h --no-dereference")
    if parsed.has("-T --no-target-directory") or (
        is_link_itself and os.path.islink(os.path.join(call.cwd, destination))
    ):
        is_folder = False
    for source in sources:
        name = source.lstrip("/") if parsed.has("--parents") else os.path.basename(source.rstrip("/"))
        is_contents = name == "." or (merges_contents and source.endswith("/"))
        yield source, os.path.join(destination, name) if is_folder and not is_contents else destination


def _copied_over(call: Call, source: str, destination: str, action: Action, is_recursive: bool) -> Iterator[Target]:
    yield call.target(destination, action)._replace(is_copy=True)
    if is_recursive and os.path.isdir(folder := call.path(destination)):
        for name in call.disk.files(call.path(source)):
            if os.path.lexists(path := os.path.join(folder, name)):
                yield call.target(path, action, is_sure=MAYBE not in source)._replace(is_copy=True)


def _cp(call: Call) -> Iterator[Target]:
    valued = {"install": "-m -o -g", "scp": "-P -i -o -F -J -l -c"}.get(call.program, "")
    parsed = call.parse(f"-S -t --suffix --target-directory {valued}")
    if call.program == "install" and parsed.has("-d --directory"):
        yield from call.targets(parsed.operands, "touch")
        return
    action: Action = "touch" if parsed.has("-n --no-clobber") else "overwrite"
    is_recursive = parsed.has("-r -R -a --recursive --archive") or call.program == "ditto"
    # BSD's `cp -R a/ b` copies what is in `a`, and GNU's the folder itself.
    placements = [*_placements(call, parsed), *_placements(call, parsed, merges_contents=True)]
    for source, destination in dict.fromkeys(placements):
        yield from _copied_over(call, source, destination, action, is_recursive)


def _mv(call: Call) -> Iterator[Target]:
    parsed = call.parse("-S -t --suffix --target-directory")
    for source, destination in list(_placements(call, parsed)):
        replaced = call.target(destination, "touch" if parsed.has("-n --no-clobber") else "delete")
        moved = call.target(source, "move", is_recursive=True)
        yield from (replaced, moved)
        call.disk.will_move(moved.path, replaced.path)


def _ln(call: Call) -> Iterator[Target]:
    parsed = call.parse("-S -t --suffix --target-directory")
    if len(parsed.operands) == 1 and not parsed.has("-t --target-directory"):
        parsed.operands.append(".")
    for source, destination in list(_placements(call, parsed)):
        link = call.target(destination, "delete")
        yield link if parsed.has("-f --force") else link._replace(action="touch")
        is_relative_to_link = parsed.has("-s --symbolic") and not parsed.has("-r --relative")
        start = os.path.dirname(link.path) if is_relative_to_link else call.cwd
        if UNKNOWN not in (leads_to := call.disk.resolve(source, start)):
            call.disk.will_link(link.path, leads_to)


def _rsync(call: Call) -> Iterator[Target]:
    filters = "-f --exclude --include --filter --exclude-from --include-from --files-from"
    parsed = call.parse(f"{filters} -e --rsh --rsync-path --chmod --chown --backup-dir --link-dest --log-file")
    if parsed.has("-n --dry-run --list-only") or len(parsed.operands) < 2:
        return
    *sources, last = parsed.operands
    is_recursive = parsed.has("-r -a --recursive --archive")
    if parsed.has("--remove-source-files"):
        yield from (call.target(source, "move", is_recursive=True) for source in sources)
    if ":" in last.partition("/")[0]:
        return
    action: Action = "overwrite" if parsed.has("--inplace --append") else "delete"
    for source, destination in _placements(call, Arguments(parsed.operands, {}), merges_contents=True):
        yield from _copied_over(call, source, destination, action, is_recursive)
        if is_recursive and any(
            option.startswith("--del") and option != "--delay-updates" for option in parsed.options
        ):
            is_local = os.path.isdir(call.path(source))
            yield from _extraneous(
                call, call.path(source), call.path(destination), is_local and not parsed.has(filters)
            )


def _extraneous(call: Call, source: str, destination: str, is_sure: bool) -> Iterator[Target]:
    """What `rsync --delete` removes: all in the destination that the source lacks."""
    pending = [(source, destination)]
    while pending:
        source, folder = pending.pop()
        entries = [entry for entry in call.disk.entries(folder) if entry.name != ".devs"]
        is_emptied = not any(os.path.lexists(os.path.join(source, entry.name)) for entry in entries)
        for entry in entries:
            if not os.path.lexists(counterpart := os.path.join(source, entry.name)):
                word = Field(entry.path)
                word.whole_folder = folder if is_emptied else None
                yield Target(entry.path, "delete", True, is_sure, word, call=call)
            elif entry.is_dir(follow_symlinks=False):
                pending.append((counterpart, entry.path))


def _sed(call: Call) -> list[Target]:
    arguments, suffix = list(call.arguments), None
    for at, word in enumerate(arguments):
        switches, letter, rest = word.replace("I", "i").partition("i")
        if word.startswith("--in-place"):
            suffix = word.partition("=")[2]
        elif letter and switches[:1] == "-" and not switches[1:].strip("nErsuza"):
            arguments[at], suffix = "-i", word[len(word) - len(rest) :]
            following = arguments[at + 1] if at + 3 < len(arguments) else "-"
            if not rest and (not following or (following[0] in ".~" and "/" not in following)):
                suffix = arguments.pop(at + 1)  # BSD's takes the backup's suffix as a word of its own
            break
    parsed = parse_arguments(arguments, "-e -f -l --expression --file")
    files = parsed.operands if parsed.has("-e -f --expression --file") else parsed.operands[1:]
    return [] if suffix is None else _edited_in_place(call, files, suffix)


def _perl(call: Call) -> list[Target]:
    arguments, suffix = list(call.arguments), None
    for at, word in enumerate(arguments):
        switches, letter, rest = word.partition("i")
        if letter and switches[:1] == "-" and not switches[1:].strip("pnlaw0123456789"):
            arguments[at], suffix = "-i", rest
    parsed = parse_arguments(arguments, "-e -E -M -m -I")
    files = parsed.operands if parsed.has("-e -E") else parsed.operands[1:]
    return [] if suffix is None else _edited_in_place(call, files, suffix)


def _awk(call: Call) -> list[Target]:
    parsed = call.parse("-i -f -v -F --include")
    files = parsed.operands if parsed.has("-f") else parsed.operands[1:]
    return _edited_in_place(call, files, "") if "inplace" in parsed.values("-i --include") else []


def _yq(call: Call) -> list[Target]:
    parsed = call.parse()
    return call.targets(parsed.operands[-1:], "overwrite") if parsed.has("-i --inplace --in-place") else []


def _edited_in_place(call: Call, files: list[str], backup_suffix: str) -> list[Target]:
    """These put a new file in the place of a symbolic link, or else follow it."""
    backups = [name + backup_suffix for name in files if backup_suffix]
    links = [name for name in files if os.path.islink(call.path(name, follows_link=False))]
    return call.targets(files, "overwrite") + call.targets(links + backups, "delete")


def _curl(call: Call) -> list[Target]:
    parsed = call.parse("-o -D -X -H -d -u -A -F -T -w -m --output --output-dir --dump-header --header --data")
    named = parsed.values("-o --output -D --dump-header")
    if parsed.has("-O --remote-name"):
        named += [url.partition("?")[0].rpartition("/")[2] for url in parsed.operands]
    folder = parsed.options.get("--output-dir", "")
    return call.targets([os.path.join(folder, name) for name in named], "overwrite")


def _wget(call: Call) -> list[Target]:
    parsed = call.parse("-O -o -P --output-document --output-file --directory-prefix")
    overwritten = call.targets(parsed.values("-O -o --output-document --output-file"), "overwrite")
    return overwritten + call.targets(parsed.values("-P --directory-prefix"), "touch")


def _apply_patch(call: Call) -> list[Target]:
    """Codex's, which its models also call from the shell."""
    named = pattern(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)")
    return call.targets(named.findall("\n".join([*call.arguments, call.input])), "overwrite")


def _patch(call: Call) -> list[Target]:
    parsed = call.parse("-p -i -o -d -r --input --output --directory")
    return [] if parsed.has("--dry-run -C") else call.targets(parsed.values("-o") or parsed.operands[:1], "overwrite")


def _ssh_keygen(call: Call) -> list[Target]:
    parsed = call.parse("-f -t -b -C -N -P -R -F")
    files = [] if parsed.has("-l -y -F -e -L") else parsed.values("-f")
    return call.targets([name + suffix for name in files for suffix in ("", ".pub")], "overwrite")


def _sqlite(call: Call) -> list[Target]:
    parsed = parse_arguments(call.arguments, "-cmd -init -separator -newline -nullvalue -vfs", clusters=False)
    if not parsed.operands or parsed.has("-readonly --readonly"):
        return []
    database, *statements = parsed.operands
    text = "\n".join([*parsed.values("-cmd"), *statements, call.input])
    if "mode=ro" in database or "immutable=1" in database or not sql.writes(text):
        return []
    path = database.removeprefix("file:").partition("?")[0]
    return [call.target(path, "overwrite" if sql.loses(text) else "touch", is_sure=bool(sql.destruction(text)))]


RULES: dict[str, Rule] = {
    **dict.fromkeys(("rm", "rimraf", "del-cli"), _rm),
    **dict.fromkeys(("rmdir", "unlink"), _operands("delete")),
    **dict.fromkeys(("trash", "trash-put"), _trash),
    **dict.fromkeys(("tee", "sponge"), _tee),
    **dict.fromkeys(("cp", "install", "scp", "ditto"), _cp),
    **dict.fromkeys(("chmod", "chown", "chgrp", "chattr", "chflags", "setfacl"), _operands("touch", "--reference")),
    **dict.fromkeys(("dos2unix", "unix2dos"), _operands("overwrite")),
    **archives.RULES,
    **dict.fromkeys(("perl", "ruby"), _perl),
    "shred": _operands("overwrite", "-n -s --iterations --size"),
    "truncate": _operands("overwrite", "-s -r --size --reference"),
    "touch": _operands("touch", "-r -d -t --reference --date"),
    "mkdir": _mkdir,
    "sort": _output_option("-o --output", "-k -t -T -S"),
    "pg_dump": _output_option("-f --file", "-d -h -p -U -F -t -n"),
    **dict.fromkeys(("gpg", "iconv", "pandoc", "base64", "cc", "gcc", "clang", "go"), _output_option("-o --output")),
    "openssl": _output_option("-out -keyout"),
    **dict.fromkeys(("ed", "ex"), _operands("overwrite", "-c -p")),
    "sd": lambda call: call.targets(call.parse("-f -n").operands[2:], "overwrite"),
    "ffmpeg": lambda call: call.targets(call.arguments[-1:] if "-y" in call.arguments else [], "overwrite"),
    "apply_patch": _apply_patch,
    "uniq": lambda call: call.targets(call.parse("-f -s -w").operands[1:2], "overwrite"),
    "mv": _mv,
    "ln": _ln,
    "rsync": _rsync,
    "sed": _sed,
    "awk": _awk,
    "yq": _yq,
    "dd": _dd,
    "curl": _curl,
    "wget": _wget,
    "patch": _patch,
    "ssh-keygen": _ssh_keygen,
    "sqlite3": _sqlite,
    "git": git_program.targets,
}
