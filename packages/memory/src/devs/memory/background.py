"""The process that indexes after a large import, or when a search finds that the vectors have fallen behind."""

import sys

from devs.memory.memory import Memory

if __name__ == "__main__":
    memory = Memory(sys.argv[1], origin="watch")
    memory.index_text()
    memory.catch_up()
