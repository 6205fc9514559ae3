"""Choosing a format, checking the destination, and noting the export in the record."""

import json
import os
from typing import get_args

from devs.core.base import paths
from devs.core.base.errors import DevsError
from devs.core.base.extras import require_extra
from devs.core.history.lookup import StepRef
from devs.core.insight.export import tables
from devs.core.insight.export.files import replacing
from devs.core.insight.models import Exported, ExportFormat
from devs.core.insight.stats import since_bounds
from devs.core.store import log
from devs.core.store.events import upkeep as upkeep_events
from devs.core.store.store import Store

_SUFFIXES: dict[str, ExportFormat] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}


def export(
    store: Store, given: str, format: ExportFormat | None, *, since: StepRef | None, project: str | None, force: bool
) -> Exported:
    path = os.path.realpath(given)
    shown = paths.escape_absolute(path)
    format = format or _SUFFIXES.get(os.path.splitext(given)[1].lower(), "sqlite")
    _check_destination(path, shown, format, force)
    if format == "parquet":
        require_extra("parquet")
    bounds = since_bounds(store, since)
    try:
        os.makedirs(path if format == "parquet" else os.path.dirname(path), exist_ok=True)
        # First, so that a later erasure can name even an export that was cut short.
        with store.transaction():
            log.append(store, upkeep_events.export(shown, format, store.author))
        with store.reading():
            counts = _write(store, path, format, bounds, project)
    except OSError as error:
        raise DevsError(f"cannot write {shown}: {error.strerror or error}", "export to another place") from error
    return Exported(path=shown, format=format, rows=counts)


def _check_destination(path: str, shown: str, format: str, force: bool) -> None:
    if format not in get_args(ExportFormat):
        raise DevsError(f"there is no format {format!r}", "choose sqlite, jsonl or parquet")
    if ".devs" in path.lower().split(os.sep):
        raise DevsError(f"{shown} is inside a recorder's folder", "export to another place")
    if not os.path.exists(path):
        return
    if format == "parquet":
        if not os.path.isdir(path):
            raise DevsError(f"{shown} is a file, and a Parquet export is a folder", "name a folder")
    elif not os.path.isfile(path):
        raise DevsError(f"{shown} is not a file", "name a file, or add --format parquet to fill a folder")
    elif not force:
        raise DevsError(f"{shown} exists", "add --force to replace it")
    elif any(os.path.exists(path + suffix) for suffix in ("-wal", "-journal")):
        raise DevsError(f"{shown} is open in another program", "close it, or export to another name")


def _write(store: Store, path: str, format: str, since: tuple[str, int], project: str | None) -> dict[str, int]:
    if format == "parquet":
        from devs.core.insight.export.as_parquet import write_parquet

        home = os.path.basename(os.path.dirname(store.location.recorder_dir))
        return write_parquet(store, path, since, project or home)
    with replacing(path) as temporary:
        if format == "jsonl":
            return _write_lines(store, temporary, since)
        from devs.core.insight.export.as_sqlite import write_sqlite

        return write_sqlite(store, temporary, since)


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
