"""Read-only SQL for people and agents."""

import math
import time
from typing import Any

import apsw

from devs.core.base.errors import DevsError
from devs.core.base.models import Result
from devs.core.store.connection import open_file
from devs.core.store.store import Store

_ALLOWED = (apsw.SQLITE_SELECT, apsw.SQLITE_FUNCTION, apsw.SQLITE_RECURSIVE)
_DESCRIBING_PRAGMAS = ("table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list")
_READING_PRAGMAS = ("application_id", "user_version", "journal_mode", "page_count", "page_size", "freelist_count")
_CHECKING_PRAGMAS = ("integrity_check", "quick_check", "data_version")
# Besides `contents`: the text index holds pieces of files, and the stat cache the names of ignored ones.
_FILE_INDEXES = ("search_", "folder_cache", "sqlite_dbpage", "sqlite_stat4")
_MAX_VALUE_LENGTH = 16 << 20
_MAX_RESULT_SIZE = 32 << 20  # characters, where rows are limited


class QueryResult(Result):
    columns: list[str]
    rows: list[list[Any]]  # a BLOB is given as hex
    truncated: bool = False


def run_query(
    store: Store, sql: str, *, max_rows: int | None = None, seconds: float | None = None, file_contents: bool = True
) -> QueryResult:
    """On a connection of its own that cannot write, attach or, without `file_contents`, read what files held."""

    def authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == apsw.SQLITE_READ:
            allowed = file_contents or not _tells_of_files(first or "")
        elif action == apsw.SQLITE_PRAGMA:
            name = (first or "").lower()
            allowed = name in _DESCRIBING_PRAGMAS + _CHECKING_PRAGMAS or (name in _READING_PRAGMAS and second is None)
        else:
            # SQLite asks this while it sets up a table-valued function such as json_each.
            allowed = action in _ALLOWED or (action == apsw.SQLITE_UPDATE and first == "sqlite_master")
        return apsw.SQLITE_OK if allowed else apsw.SQLITE_DENY

    db = open_file(store.location.state_path, apsw.SQLITE_OPEN_READONLY)
    try:
        db.set_busy_timeout(5000)
        db.authorizer = authorize
        if seconds is not None:
            deadline = time.monotonic() + seconds
            db.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
            db.limit(apsw.SQLITE_LIMIT_LENGTH, _MAX_VALUE_LENGTH)
        return _fetch(db, sql, max_rows, file_contents)
    except apsw.InterruptError:
        raise DevsError(f"the query ran for more than {seconds:g} s", "narrow it with WHERE or LIMIT") from None
    except (apsw.AuthError, apsw.ReadOnlyError):
        limits = "only reads" if file_contents else "only reads, and not the contents of files"
        raise DevsError(f"the query was refused: SQL here {limits}", 'devs sql "SELECT * FROM steps LIMIT 5"') from None
    except (apsw.SQLError, apsw.BindingsError, apsw.TooBigError, apsw.MismatchError, ValueError) as error:
        hint = """devs sql "SELECT sql FROM sqlite_master WHERE type = 'view'" """
        raise DevsError(f"the query failed: {error}", hint.strip()) from None
    finally:
        db.close(True)


def _tells_of_files(table: str) -> bool:
    return table.lower() == "contents" or table.lower().startswith(_FILE_INDEXES)


def _refuse_opening_files(db: apsw.Connection, statement: str) -> None:
    """SQLite does not ask the authorizer about the columns of a NATURAL or USING join, so the bytecode is read too."""
    trees: list[Any] = db.execute("SELECT rootpage, tbl_name FROM sqlite_master WHERE rootpage").fetchall()
    refused = {page for page, table in trees if _tells_of_files(table)}
    for _, opcode, _, page, *_ in db.execute(f"EXPLAIN {statement}").fetchall():
        if opcode in ("OpenRead", "ReopenIdx") and page in refused:
            raise apsw.AuthError


def _fetch(db: apsw.Connection, sql: str, max_rows: int | None, file_contents: bool) -> QueryResult:
    described: list[list[str]] = []

    def describe(cursor: apsw.Cursor, statement: str, _: object) -> bool:
        # Known here even for a query with no rows.
        if cursor.has_vdbe:
            if described:
                raise DevsError("give one statement at a time", "split the query at its semicolons")
            if not file_contents and not cursor.is_explain:
                _refuse_opening_files(db, statement)
            described.append([name for name, _ in cursor.get_description()])
        return True

    cursor = db.cursor()
    cursor.exec_trace = describe
    rows: list[list[Any]] = []
    size, truncated = 0, False
    for row in cursor.execute(sql):
        if truncated := bool(max_rows and (len(rows) == max_rows or size > _MAX_RESULT_SIZE)):
            break
        rows.append([_plain(value) for value in row])
        size += sum(len(value) for value in rows[-1] if isinstance(value, str))
    if not described:
        raise DevsError("the query is empty", 'devs sql "SELECT * FROM steps LIMIT 5"')
    return QueryResult(columns=described[0], rows=rows, truncated=truncated)


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
