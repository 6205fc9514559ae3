"""Bringing the text index up to date with the record."""

from collections.abc import Collection
from contextlib import suppress

from devs.core import DamagedError, Document, FileUpdate, IndexEmptiedError, IndexWriter, TextIndex
from devs.memory.documents import LAYOUT, file_document, step_document

# One transaction takes about this many chunks, some 15 ms of work, so that a hook hardly ever meets the lock.
_BATCH_CHUNKS = 400
_CHUNKS_PER_REMOVAL = 10
_BATCH_EVENTS = 400


def follow_record(index: TextIndex, *, workspace_ids: Collection[int], history: bool) -> list[bytes]:
    """Take in what was recorded since last time. Returns the files whose content could not be read."""
    while True:
        with suppress(IndexEmptiedError):
            writer = index.writer(LAYOUT)
            writer.drop_removed_workspaces()
            if history:
                _follow_steps(index, writer)
            return [path for workspace_id in workspace_ids for path in _follow_files(index, writer, workspace_id)]


def _follow_files(index: TextIndex, writer: IndexWriter, workspace_id: int) -> list[bytes]:
    stale, through = writer.stale_files(workspace_id)
    unreadable = []
    batch: list[FileUpdate] = []
    size = 0
    for done, (path, sha256, document) in enumerate(stale, 1):
        if sha256 and not writer.has_version(path, sha256):
            try:
                document = file_document(path, index.sources.content(sha256), index.masker)
            except DamagedError:
                document = Document.of([])
                unreadable.append(path)
        batch.append(FileUpdate(path, sha256, document))
        size += len(document.entries) + 1 if document else _CHUNKS_PER_REMOVAL
        if size >= _BATCH_CHUNKS or done == len(stale):
            writer.put_files(workspace_id, batch)
            batch, size = [], 0
            index.show_progress("Indexing files", done, len(stale))
    if through is not None:
        writer.finish_files(workspace_id, through)
    return unreadable


def _follow_steps(index: TextIndex, writer: IndexWriter) -> None:
    first, last = writer.history_through, index.sources.last_event_id()
    while (after := writer.history_through) < last:
        documents: dict[int, Document] = {}
        size = through = 0
        with index.reading():
            events = index.sources.steps_touched(after, _BATCH_EVENTS)
            steps = index.sources.steps({step_id for _, step_id in events})
            for through, step_id in events:  # noqa: B007  (the last value is used below)
                if step_id in steps and step_id not in documents:
                    documents[step_id] = step_document(index.sources.step_text(steps[step_id]))
                    size += len(documents[step_id].entries)
                if size >= _BATCH_CHUNKS:
                    break
        if not events:
            return
        writer.put_steps(documents, after=after, through=through)
        index.show_progress("Indexing history", min(through, last) - first, last - first)
