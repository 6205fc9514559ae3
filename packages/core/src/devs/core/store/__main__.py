"""The migration that a hook starts. It is given the database's path. If it fails, the next command says why."""

import sys

from devs.core.store.connection import connect

if __name__ == "__main__":
    connect(sys.argv[1]).close()
