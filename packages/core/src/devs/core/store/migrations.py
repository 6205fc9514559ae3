"""Bringing a file up to this release's format. Each folder of `schema/` is one version."""

import os

import apsw

from devs.core.base.errors import DamagedError

APPLICATION_ID = int.from_bytes(b"devs")
FORMAT_VERSION = 2
SCHEMA_DIR = os.path.join(os.path.dirname(__file__), "schema")


def migrate(db: apsw.Connection) -> None:
    """Apply every missing version in one transaction, so that a kill or a full disk leaves the file as it was."""
    db.execute("BEGIN IMMEDIATE")
    try:
        found = db.pragma("user_version")  # read under the lock: another process may have got here first
        for version in range(found + 1, FORMAT_VERSION + 1):
            db.execute(schema_text(version)).fetchall()
            db.execute("INSERT OR IGNORE INTO recorder_info VALUES ('id', ?)", (os.urandom(16).hex(),))
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}")
        db.execute("COMMIT")
    except (apsw.SQLError, apsw.ConstraintError, UnicodeDecodeError) as error:
        raise DamagedError(f"the recorder is damaged: it cannot be migrated: {error}", "devs recover") from error
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def schema_text(version: int) -> str:
    folder = os.path.join(SCHEMA_DIR, str(version))
    parts = []
    for name in sorted(name for name in os.listdir(folder) if name.endswith(".sql")):
        with open(os.path.join(folder, name), encoding="utf-8") as file:
            parts.append(file.read())
    return "\n".join(parts)
