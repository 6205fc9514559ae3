"""An export that many machines can put in one folder: TABLE/project=NAME/day=DATE/RECORDER.parquet."""

import os
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from urllib.parse import quote

import pyarrow
import pyarrow.parquet

from devs.core.insight.export import tables
from devs.core.insight.export.files import StagedFolder
from devs.core.insight.export.tables import TABLES, Column, Row, Table
from devs.core.store.store import Store

_GROUP_ROWS = 4000  # a group is held in memory, as Python objects
_GROUP_BYTES = 4 << 20
_TYPES = {"integer": pyarrow.int64(), "real": pyarrow.float64(), "time": pyarrow.timestamp("ms", "UTC")}


def write_parquet(store: Store, folder: StagedFolder, since: tuple[str, int], project: str) -> dict[str, int]:
    # A day's file replaces the one exported before, so it has to hold the whole day.
    whole_days = (since[0][:10], 0)
    # Files of other days are left alone: this may be an old backup of the recorder that wrote them.
    days = store.column("SELECT DISTINCT date(at) FROM event_log WHERE date(at) IS NOT NULL")
    return {table.name: _write_table(store, table, folder, whole_days, project, days) for table in TABLES}


def _write_table(
    store: Store, table: Table, folder: StagedFolder, since: tuple[str, int], project: str, days: list[str]
) -> int:
    fields = [(column.name, _TYPES.get(column.type), _portable(table, column)) for column in table.columns]
    fields.append(("recorder_id", None, "(SELECT value FROM recorder_info WHERE name = 'id')"))
    if table.name in ("steps", "events"):
        fields.append(("number", _TYPES["integer"], "t.id"))
    schema = pyarrow.schema([(name, kind or pyarrow.string()) for name, kind, _ in fields])
    values = [*(value for _, _, value in fields), f"date({table.at})"]

    def names(day: str) -> tuple[str, ...]:
        return table.name, f"project={quote(os.fsencode(project), '')}", f"day={day}", f"{store.recorder_id}.parquet"

    count = 0
    unwritten = {day for day in days if table.wanted == tables.EVERY_ROW or day >= since[0]}
    for day, rows in groupby(tables.read(store, table, since, values, f"ORDER BY {len(values)}"), itemgetter(-1)):
        unwritten.discard(day)
        with folder.file(*names(day)) as path:
            count += _write_file(path, schema, rows)
    # A day can lose its last row, as when an import shows that a session began earlier.
    for day in unwritten:
        if folder.has(*names(day)):
            with folder.file(*names(day)) as path:
                _write_file(path, schema, iter(()))
    return count


def _write_file(path: str, schema: pyarrow.Schema, rows: Iterator[Row]) -> int:
    count = 0
    with open(path, "wb") as file, pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _row_groups(rows):
            writer.write_table(pyarrow.table(list(zip(*group, strict=True))[:-1], schema=schema))
            count += len(group)
    return count


def _portable(table: Table, column: Column) -> str:
    """A column's value, with an id made unique across machines."""
    value = tables.value_of(table, column)
    match column.type:
        case "text" | "word":
            return f"CAST({value} AS TEXT)"
        case "integer" | "real":
            return value
        case "time":
            return f"CAST(round((julianday({value}) - 2440587.5) * 86400000) AS INTEGER)"
        case "steps" | "events":  # by hash, so that two copies of one recorder stay apart once they differ
            return f"(SELECT lower(hex(substr(hash, 1, 16))) FROM event_log WHERE id = {value})"
    return f"(SELECT value FROM recorder_info WHERE name = 'id') || ':' || {value}"


def _row_groups(rows: Iterator[Row]) -> Iterator[list[Row]]:
    group: list[Row] = []
    size = 0
    for row in rows:
        group.append(row)
        size += sum(len(value) for value in row if isinstance(value, str))
        if len(group) >= _GROUP_ROWS or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
