"""Names that are never recorded, whatever the ignore rules say."""

NAMES = frozenset((b".devs", b".devs-writing", b".git"))
FOLDER_NAMES = frozenset((b".bzr", b".hg", b".jj", b".pijul", b".sl", b".svn", b"_darcs"))  # of version control


def is_never_recorded(path: bytes, is_dir: bool = False) -> bool:
    """Whether a relative path is, or lies inside, something of such a name."""
    parts = path.split(b"/")
    return not (NAMES.isdisjoint(parts) and FOLDER_NAMES.isdisjoint(parts if is_dir else parts[:-1]))
