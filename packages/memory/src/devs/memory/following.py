"""Bringing the text index up to date with the record."""

import functools
from collections.abc import Collection, Iterator
from contextlib import closing, suppress

from devs.core import DamagedError, Document, FileUpdate, IndexEmptiedError, IndexWriter, TextIndex
from devs.memory.documents import LAYOUT, Job, step_document, work_on

# One transaction takes about this much, some 20 ms of work, so that a hook hardly ever meets the lock.
_BATCH_BYTES = 300_000
_BATCH_CHUNKS = 400
_BATCH_EVENTS = 400
_BYTES_PER_FILE = 500
_BYTES_PER_REMOVAL = 8000
_FILES_WORTH_PROCESSES = 1000


def follow_record(
    index: TextIndex, *, workspace_ids: Collection[int], history: bool, processes: int = 1
) -> list[bytes]:
    """Take in what was recorded since last time. Returns the files whose content could not be read."""
    while True:
        with suppress(IndexEmptiedError):
            writer = index.writer(LAYOUT)
            writer.drop_removed_workspaces()
            if history:
                _follow_steps(index, writer)
            unreadable: list[bytes] = []
            for workspace_id in workspace_ids:
                _follow_files(index, writer, workspace_id, processes, unreadable)
            return unreadable


def _follow_files(
    index: TextIndex, writer: IndexWriter, workspace_id: int, processes: int, unreadable: list[bytes]
) -> None:
    stale, through = writer.stale_files(workspace_id)
    jobs = _jobs(index, writer, stale, unreadable)
    if processes > 1 and len(stale) >= _FILES_WORTH_PROCESSES:
        from devs.memory.workers import in_processes

        outcomes = in_processes(jobs, index.masker, processes)
    else:
        outcomes = (work_on(job, index.masker) for job in jobs)
    done = 0
    with closing(outcomes):
        for updates in outcomes:
            writer.put_files(workspace_id, updates)
            done += len(updates)
            index.show_progress("Indexing files", done, len(stale))
    if through is not None:
        writer.finish_files(workspace_id, through)


def _jobs(index: TextIndex, writer: IndexWriter, stale: list[FileUpdate], unreadable: list[bytes]) -> Iterator[Job]:
    job: Job = []
    size = 0
    for update in stale:
        content = None
        if update.sha256 and not writer.has_version(update.path, update.sha256):
            try:
                content = index.sources.content(update.sha256)
            except DamagedError:
                content = b""
                unreadable.append(update.path)
        job.append((update, content))
        size += _BYTES_PER_REMOVAL if content is None else len(content) + _BYTES_PER_FILE
        if size >= _BATCH_BYTES:
            yield job
            job, size = [], 0
    if job:
        yield job


def _follow_steps(index: TextIndex, writer: IndexWriter) -> None:
    first, last = writer.history_through, index.sources.last_event_id()
    while (after := writer.history_through) < last:
        with index.reading():
            events = index.sources.steps_touched(after, _BATCH_EVENTS)
            if not events:
                return
            documents, through = _step_documents(index, events)
        writer.put_steps(documents, after=after, through=through)
        index.show_progress("Indexing history", min(through, last) - first, last - first)


def _step_documents(index: TextIndex, events: list[tuple[int, int]]) -> tuple[dict[int, Document], int]:
    """A transaction's worth, for the steps that these events change, and the last event that it covers."""
    sources, touched = index.sources, {step_id for _, step_id in events}
    lead_ins = sources.lead_ins(touched)
    # A reply that hooks lack is read from the transcript after the calls that it led to, and changes them too.
    changed_by = {step_id: [step_id] for step_id in touched}
    for call, said in lead_ins.items():
        if said in touched and call < said:
            changed_by[said].append(call)
    steps = sources.steps(set().union(*changed_by.values()))
    text_of = functools.cache(sources.said_in)

    documents: dict[int, Document] = {}
    size = 0
    for event_id, step_id in events:
        for changed in changed_by[step_id]:
            if changed in steps and changed not in documents:
                lead_in = text_of(lead_ins[changed]) if changed in lead_ins else ""
                documents[changed] = step_document(sources.step_text(steps[changed]), lead_in)
                size += len(documents[changed].entries)
        if size >= _BATCH_CHUNKS:
            return documents, event_id
    return documents, events[-1][0]
