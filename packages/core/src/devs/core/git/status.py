"""What `git status` lists."""

from devs.core.git.runner import Git

_MAX_SECONDS = 60
_WORDS = {"?": "untracked", "U": "conflicted", "D": "deleted", "R": "renamed", "A": "added", "C": "added"}


def changed_paths(folder: str) -> dict[bytes, str]:
    """A word for each changed path under `folder`, which may lie anywhere in a checkout."""
    git = Git(folder, timeout=_MAX_SECONDS)
    prefix = git.run("rev-parse", "--show-prefix").removesuffix(b"\n")
    fields = iter(git.run("status", "--porcelain", "-z", "--untracked-files=all", ".").split(b"\0")[:-1])
    changed = {}
    for field in fields:
        letters, path = field[:2].decode().replace("AA", "U").replace("DD", "U"), field[3:].removeprefix(prefix)
        if "R" in letters or "C" in letters:
            next(fields)  # the old name
        if not path.startswith(b".devs/"):
            changed[path] = next((word for letter, word in _WORDS.items() if letter in letters), "modified")
    return changed
