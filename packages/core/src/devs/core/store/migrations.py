"""Bringing a file up to this release's format. Each folder of `schema/` is one version."""

import os

import apsw

APPLICATION_ID = int.from_bytes(b"devs")
FORMAT_VERSION = 2
SCHEMA_DIR = os.path.join(os.path.dirname(__file__), "schema")


def migrate(db: apsw.Connection) -> None:
    """Apply each missing version in a transaction of its own, so that a failure leaves a whole earlier one."""
    for version in range(1, FORMAT_VERSION + 1):
        db.execute("BEGIN IMMEDIATE")
        try:
            # Read under the lock: another process may have got here first.
            if db.pragma("user_version") < version:
                db.execute(schema_text(version)).fetchall()
                db.execute("INSERT OR IGNORE INTO recorder_info VALUES ('id', ?)", (os.urandom(16).hex(),))
                db.execute(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}")
            db.execute("COMMIT")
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
