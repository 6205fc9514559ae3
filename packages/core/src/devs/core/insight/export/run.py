"""Choosing a format, checking the destination, and noting the export in the record."""

import json
import os
from typing import NamedTuple, get_args

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.base.extras import require_extra
from devs.core.history.lookup import StepRef, find_session
from devs.core.insight.export import tables
from devs.core.insight.export.as_atif import write_trajectory
from devs.core.insight.export.as_otlp import write_traces
from devs.core.insight.export.conversations import Conversations
from devs.core.insight.export.files import StagedFolder, replacing, staged
from devs.core.insight.export.masking import masked
from devs.core.insight.models import Exported, ExportFormat
from devs.core.insight.prices import Prices
from devs.core.insight.stats import since_bounds
from devs.core.store import log
from devs.core.store.events import upkeep as upkeep_events
from devs.core.store.store import Store

_SUFFIXES: dict[str, ExportFormat] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_WAS_NOTED = "SELECT 1 FROM events WHERE kind = 'export' AND json_extract(payload, '$.path') = ? LIMIT 1"


class _Job(NamedTuple):
    store: Store
    format: ExportFormat
    since: tuple[str, int]
    project: str
    conversations: Conversations


def export(
    store: Store,
    given: str,
    format: ExportFormat | None,
    *,
    since: StepRef | None,
    project: str | None,
    force: bool,
    session: str | None = None,
) -> Exported:
    path, suffix = os.path.realpath(given), os.path.splitext(given)[1].lower()
    shown = paths.escape_absolute(path)
    format = format or _SUFFIXES.get(suffix, "sqlite")
    is_folder = format == "parquet" or (format == "atif" and suffix not in _JSON_SUFFIXES)
    _check_destination(path, shown, format, is_folder=is_folder, force=force)
    if session is not None and format not in ("atif", "otlp"):
        raise DevsError("only trajectories and traces can be of one session", "add --format atif, or --format otlp")
    if format == "parquet":
        require_extra("parquet")
    bounds, prices = since_bounds(store, since), Prices(store)
    conversations = Conversations(store, prices, bounds, None if session is None else find_session(store, session))
    home = os.path.basename(os.path.dirname(store.location.recorder_dir))
    job = _Job(store, format, bounds, project or home, conversations)
    store.forget_masker()
    tables.add_functions(store, prices)
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if is_folder:
            with staged(path, store.location.recorder_dir) as folder:
                # A second note would itself be something new to export, every night.
                if not store.value(_WAS_NOTED, shown):
                    _note(store, shown, format)
                with store.reading():
                    counts = _fill_folder(job, folder)
                return Exported(path=shown, format=format, rows=counts, files_written=folder.publish())
        with replacing(path, store.location.recorder_dir) as temporary:
            _note(store, shown, format)
            with store.reading():
                return Exported(path=shown, format=format, rows=_fill_file(job, temporary))
    except OSError as error:
        raise DevsError(f"cannot write {shown}: {error.strerror or error}", "export to another place") from error


def _note(store: Store, shown: str, format: ExportFormat) -> None:
    """Before the writing, so that a later erasure can name even an export that was cut short."""
    with store.transaction():
        log.append(store, upkeep_events.export(shown, format, store.author))


def _check_destination(path: str, shown: str, format: str, *, is_folder: bool, force: bool) -> None:
    if format not in get_args(ExportFormat):
        raise DevsError(f"there is no format {format!r}", f"choose one of: {', '.join(get_args(ExportFormat))}")
    if ".devs" in path.lower().split(os.sep):
        raise DevsError(f"{shown} is inside a recorder's folder", "export to another place")
    if not os.path.exists(path):
        return
    if is_folder:
        if not os.path.isdir(path):
            raise DevsError(f"{shown} is a file, and this export is a folder", "name a folder")
    elif not os.path.isfile(path):
        raise DevsError(f"{shown} is not a file", "name a file, or add --format parquet to fill a folder")
    elif not force:
        raise DevsError(f"{shown} exists", "add --force to replace it")
    elif any(os.path.exists(path + suffix) for suffix in ("-wal", "-journal")):
        raise DevsError(f"{shown} is open in another program", "close it, or export to another name")


def _fill_folder(job: _Job, folder: StagedFolder) -> dict[str, int]:
    if job.format == "parquet":
        from devs.core.insight.export.as_parquet import write_parquet

        return write_parquet(job.store, folder, job.since, job.project)
    for session in job.conversations.sessions():
        with folder.file(f"{session.id}.json") as path, open(path, "w", encoding="ascii") as file:
            write_trajectory(file, job.conversations, session)
            file.write("\n")
    return dict(job.conversations.counts)


def _fill_file(job: _Job, path: str) -> dict[str, int]:
    if job.format == "jsonl":
        return _write_lines(job.store, path, job.since)
    if job.format == "sqlite":
        from devs.core.insight.export.as_sqlite import write_sqlite

        return write_sqlite(job.store, path, job.since)
    with open(path, "w", encoding="ascii") as file:
        if job.format == "otlp":
            write_traces(file, job.conversations, masked(job.store.masker, job.project))
        else:
            for session in job.conversations.sessions():
                write_trajectory(file, job.conversations, session)
                file.write("\n")
    return dict(job.conversations.counts)


def _write_lines(store: Store, path: str, since: tuple[str, int]) -> dict[str, int]:
    counts = {}
    with open(path, "w", encoding="ascii") as file:
        for table in tables.TABLES:
            start = {"table": table.name, "recorder_id": store.recorder_id}
            columns = [column.name for column in table.columns]
            counts[table.name] = 0
            for row in tables.read(store, table, since):
                file.write(json.dumps(start | dict(zip(columns, row, strict=True))) + "\n")
                counts[table.name] += 1
    return counts
