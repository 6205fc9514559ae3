"""Recorders as earlier releases left them."""

import json
from contextlib import closing

import apsw

from support.project import REPOSITORY

RECORDERS = REPOSITORY / "tests/release/recorders"


def plant(project, version):
    """Give the project that format's sample recorder, and return what its release said of it."""
    project.state.parent.mkdir()
    with closing(apsw.Connection(str(project.state))) as db:
        db.execute((RECORDERS / f"format-{version}.sql").read_text()).fetchall()
        db.pragma("journal_mode", "wal")
    return json.loads((RECORDERS / f"format-{version}.json").read_text())


def format_of(path):
    with closing(apsw.Connection(str(path))) as db:
        db.set_busy_timeout(10_000)
        return db.pragma("user_version")
