"""The process that a search starts when the vectors have fallen behind."""

import sys

from devs.memory.memory import Memory

if __name__ == "__main__":
    Memory(sys.argv[1], origin="watch").catch_up()
