"""The paths that a few lines of Python or JavaScript spell out. This is a guess, so it saves and never asks."""

import os
from collections.abc import Iterator
from itertools import islice

from devs.core.guard.calls import Call, Target
from devs.core.guard.disk import is_under
from devs.core.guard.programs import all_values
from devs.core.privacy.patterns import pattern

PROGRAMS = frozenset(("python", "node", "bun"))
_MAX_PATHS = 50
_MAX_FILE_SIZE = 4 * 1024 * 1024  # a larger one is more likely read than written
_PATH = r"""["']((?:~|\.\.)?/[^"'\n]{1,1024}+)["']"""
_REMOVED_TREE = rf"\b(?:rmtree|rmSync|rmdirSync)\((?:[\w.]++\()*+{_PATH}\s*+[,)]"
_WRITES = (
    r"""["']w[bt+]?["']|\b(?:write_text|write_bytes|writeFile|unlink|os\.(?:remove|rename|replace)|rmSync|shutil\.)"""
)


def targets(call: Call) -> Iterator[Target]:
    code = "\n".join(all_values(call.arguments, "-c -e --eval")) or call.input
    if not pattern(_WRITES).search(code):
        return
    for word in pattern(_REMOVED_TREE).findall(code)[:_MAX_PATHS]:
        if (tree := _outside(call, word)) and os.path.isdir(tree):
            yield call.target(tree, "delete", is_recursive=True, is_sure=False)
    for found in islice(pattern(_PATH).finditer(code), _MAX_PATHS):
        if (file := _outside(call, found[1])) and os.path.isfile(file) and os.path.getsize(file) <= _MAX_FILE_SIZE:
            yield call.target(file, "overwrite", is_sure=False)


def _outside(call: Call, word: str) -> str | None:
    """A recorder's files are left out, since a guess is no ground for the guard's denial."""
    path = call.path(os.path.expanduser(word) if word.startswith("~/") else word)
    return None if is_under(path, call.disk.root) or "/.devs/" in f"{path}/".lower() else path
