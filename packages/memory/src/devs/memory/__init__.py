"""Search over a project's code and history. `Memory` is the way in."""

from devs.memory.memory import FindKind, Memory
from devs.memory.results import CodeHit, FoundLine, HistoryHit, Hit, IndexStatus, Mode, SearchResult
from devs.memory.saved import SavedQueries, SavedQuery

__all__ = [
    "CodeHit",
    "FindKind",
    "FoundLine",
    "HistoryHit",
    "Hit",
    "IndexStatus",
    "Memory",
    "Mode",
    "SavedQueries",
    "SavedQuery",
    "SearchResult",
]
