"""The part of the recorder that `devs.memory` works through."""

from contextlib import AbstractContextManager

from devs.core import diagnostics
from devs.core.base import extras
from devs.core.privacy.secrets import Masker
from devs.core.search import writer
from devs.core.search.reader import IndexReader
from devs.core.search.sources import Sources
from devs.core.store.store import Store


class TextIndex:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.reader = IndexReader(store)
        self.sources = Sources(store)
        self.settings = store.settings
        self.workspace_id = store.workspace_id
        self.root = store.location.root
        self.recorder_dir = store.location.recorder_dir

    def writer(self, layout: int) -> writer.IndexWriter:
        return writer.IndexWriter(self._store, layout)

    def clear(self) -> None:
        writer.clear(self._store)

    def reading(self) -> AbstractContextManager[None]:
        """Several reads that see one moment."""
        return self._store.reading()

    @property
    def masker(self) -> Masker:
        return self._store.masker

    @property
    def recorder_id(self) -> str:
        return self._store.recorder_id

    def is_replaced(self) -> bool:
        """Whether the recorder was deleted or replaced since it was opened."""
        return self._store.is_replaced()

    def missing_vector_modules(self) -> list[str]:
        return extras.missing_modules("vectors")

    def require_vector_modules(self) -> None:
        """The error says how to install them."""
        extras.require_extra("vectors")

    def show_progress(self, doing: str, done: int = 0, total: int | None = None) -> None:
        if self._store.progress:
            self._store.progress(doing, done, total)

    def report(self, event: str, error: BaseException) -> None:
        """Log a failure that nobody is watching."""
        diagnostics.report(self.recorder_dir, event, error=error)
