"""Writing an export's file so that it is whole or absent."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from devs.core.platform.syncing import sync_file


@contextmanager
def replacing(path: str) -> Iterator[str]:
    """A new file, for its owner's eyes only, that takes the name `path` if the block ends well."""
    descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".devs-export-")
    os.close(descriptor)
    try:
        yield temporary
        sync_file(temporary)
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
