"""opencode's database, which holds the sessions of every project.

It also holds credentials, so nothing is read but the tables `session`, `message` and `part`.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from devs.core.agents.fields import decoded, member, timestamp
from devs.core.agents.install import xdg_folder
from devs.core.agents.opencode import hooks
from devs.core.agents.transcripts.database import DatabaseReader
from devs.core.agents.transcripts.reader import Candidate, Record, as_record, as_records, as_text

_BUSY_MILLISECONDS = 5000
_FIRST_KILO_VERSION = 7
_PARTS = "SELECT message_id, id, data FROM part WHERE session_id = ? ORDER BY id"
_MESSAGES = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"


class OpencodeReader(DatabaseReader):
    agent = "opencode"
    describe_call = staticmethod(hooks.TOOLS.describe)

    @classmethod
    def recognises_database(cls, path: str) -> bool:
        with _opened(path) as db:
            try:
                versions = db.execute("SELECT version FROM session ORDER BY time_created DESC LIMIT 1").fetchall()
                db.execute(_MESSAGES, ("",)).fetchall()
                db.execute(_PARTS, ("",)).fetchall()
            except apsw.SQLError:
                return False
        # Kilo's has the same tables. Under another file name, only its version numbers give it away.
        name, major = os.path.basename(path), str(versions[0][0]).partition(".")[0] if versions else ""
        is_late_version = major.isdecimal() and int(major) >= _FIRST_KILO_VERSION
        is_kilos = name.startswith("kilo") or (is_late_version and not name.startswith("opencode"))
        return is_kilos == (cls.agent == "kilo")

    @classmethod
    def candidates(cls, root: Path) -> Iterator[Candidate]:
        # A release channel other than the stable one adds its name to the file's.
        for path in sorted(Path(xdg_folder("XDG_DATA_HOME", ".local/share", cls.agent)).glob(f"{cls.agent}*.db")):
            with suppress(OSError):
                yield from ((path, directory) for directory in cls(str(path)).directories())

    def directories(self) -> list[str]:
        with _opened(self.path) as db:
            return [as_text(row[0]) for row in db.execute("SELECT DISTINCT directory FROM session")]

    def records(self, directories: list[str]) -> Iterator[Record]:
        with _opened(self.path) as db:
            query = "SELECT id, parent_id, directory, title, time_created FROM session ORDER BY time_created"
            tops: dict[Any, Any] = {}
            for session, parent, directory, title, created in db.execute(query).fetchall():
                top = tops[session] = tops.get(parent, parent) or session
                if directory not in directories:
                    continue
                parts = defaultdict(list)
                for message_id, part_id, data in db.execute(_PARTS, (session,)).fetchall():
                    parts[message_id].append({**as_record(decoded(data)), "id": part_id})
                yield {"session": session, "top": top, "cwd": directory, "created": created}
                for message_id, at, data in db.execute(_MESSAGES, (session,)).fetchall():
                    yield {"id": message_id, "created": at, "message": decoded(data), "parts": parts[message_id]}
                yield {"title": title}

    def read(self, record: Record) -> None:
        if "session" in record:
            session, top = as_text(record["session"]), as_text(record["top"])
            began = timestamp(record, "created")
            self.state = {"session": top, "subagent": None if top == session else session, "cwd": record["cwd"]}
            self.state.update(at=began, began=began or "")
        elif "message" in record:
            self._read_message(record)
        else:
            self.abandon_calls()
            title = as_text(record["title"])
            if title and not self.state["subagent"] and not title.startswith("New session - "):
                self.name_session(title)

    def _read_message(self, record: Record) -> None:
        message, parts, message_id = as_record(record["message"]), as_records(record["parts"]), as_text(record["id"])
        at = timestamp(message.get("time"), "created") or timestamp(record, "created")
        if at and at < self.state["began"]:
            return  # a fork's copy: it has a new id, and its old time
        self.note_time(at)
        if message.get("role") == "user":
            self.say(hooks.typed_words(parts), message_id, typed=not self.state["subagent"])
        elif message.get("role") == "assistant":
            model = as_text(message.get("modelID")) or None
            for part in parts:
                self._read_part(part, model)
            self.readable_usage(message.get("tokens"), "input", "output")
            if counts := hooks.token_counts(message):
                self.emit("usage", id=message_id, model=model, details=counts)
        else:
            raise ValueError("a message has no role")

    def _read_part(self, part: Record, model: str | None) -> None:
        state, call_id = as_record(part.get("state")), as_text(part.get("callID"))
        times = state.get("time") or part.get("time")
        self.note_time(timestamp(times, "start"))
        if part.get("type") == "tool" and call_id and state.get("status") != "pending":
            self.start_call(call_id, as_text(part.get("tool")) or "unknown", state.get("input"), model)
            if state.get("status") != "running":
                self.note_time(timestamp(times, "end"))
                self.end_call(call_id, hooks.status_of(state), state.get("output", state.get("error")))
        elif times is None or member(times, "end"):  # else the reply is still being written
            self.reply(hooks.spoken_words(part), as_text(part["id"]), model)


@contextmanager
def _opened(path: str) -> Iterator[apsw.Connection]:
    try:
        with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as db:
            db.set_busy_timeout(_BUSY_MILLISECONDS)
            yield db
    except (apsw.Error, UnicodeError) as error:
        raise OSError(str(error)) from error
