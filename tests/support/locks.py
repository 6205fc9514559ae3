"""Standing in the recorder's way."""

import subprocess
from contextlib import contextmanager


@contextmanager
def write_lock(project):
    """Another program holds the database's write lock."""
    with subprocess.Popen(
        ["sqlite3", project.state], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as shell:
        shell.stdin.write(".timeout 10000\nBEGIN IMMEDIATE; SELECT 'held';\n")
        shell.stdin.flush()
        assert shell.stdout.readline() == "held\n"
        yield
