"""`why` against `git blame`, and the page's first screen on a long record against a short one, and
likewise a conversation's.

Give `why`, `page` or `conversation` to run only that part.
"""

import random
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from benchmarks.harness import add_history, report, run, scratch, side_by_side
from devs.cli.ui.server import Server
from devs.core import Recorder

LINES, VERSIONS = 2000, 500


def edited_file(root: Path, places: int) -> None:
    """The same history in devs and in git: each version changes a few lines in this many places."""
    chance = random.Random(places)

    def line() -> str:
        if chance.random() < 0.2:
            return chance.choice(("\n", "\n", "    }\n", "    return result;\n"))
        return f"    value_{chance.getrandbits(24)} = compute({chance.getrandbits(40)});\n"

    root.mkdir()
    run("git", "init", "-qb", "main", cwd=root)
    Recorder.init(root)
    lines, stream = [line() for _ in range(LINES)], []
    with Recorder.open(root) as recorder, recorder.session("claude") as session:
        for number in range(VERSIONS):
            for _ in range(places):
                start = chance.randrange(len(lines))
                lines[start : start + chance.randint(0, 3)] = [line() for _ in range(chance.randint(0, 3))]
            text = "".join(lines)
            session.prompt(f"Change {number}")
            with session.tool("Edit", effect="edit", paths=["file.c"]):
                (root / "file.c").write_text(text)
            stream.append(f"commit refs/heads/main\ncommitter A <a@example.com> {number} +0000\ndata 0\n")
            stream.append(f"M 644 inline file.c\ndata {len(text)}\n{text}\n")
    run("git", "fast-import", "--quiet", cwd=root, input="".join(stream).encode())
    run("git", "gc", "--quiet", cwd=root)


def why(root: Path, places: int) -> None:
    edited_file(root, places)
    with Recorder.open(root) as recorder:
        ours, blame, start_up = side_by_side(
            lambda: recorder.insight.why("file.c"),
            lambda: run("git", "blame", "main", "--", "file.c", cwd=root),
            lambda: run("git", "--version"),
            rounds=5,
        )
    report(f"why / git blame, {VERSIONS} versions, {places} hunk(s) each", ours, blame - start_up, at_most=3)


def repeat_history(root: Path, events: int) -> None:
    """Double the record's rows under new ids until there are enough. Recording each would take many minutes.

    The copies' hashes do not chain, which the page never looks at.
    """
    numbers = ("id", "event_id", "step_id", "end_event_id", "prompt_id", "result_event_id")
    with Recorder.open(root) as recorder:
        store = recorder._store
        while (last := store.value("SELECT max(id) FROM event_log")) < events:
            session = "{} || '-" + str(last) + "'"
            changed = {name: f"{name} + {last}" for name in numbers}
            changed |= {"key": "key || randomblob(8)", "session_id": session.format("session_id")}
            with store.transaction():
                for table, event in (
                    ("event_log", "id"),
                    ("event_payloads", "event_id"),
                    ("step_rows", "id"),
                    ("session_rows", "event_id"),
                ):
                    values = changed | ({"id": session.format("id")} if table == "session_rows" else {})
                    columns = store.column("SELECT name FROM pragma_table_info(?)", table)
                    selected = ", ".join(values.get(column, column) for column in columns)
                    store.db.execute(
                        f"INSERT INTO {table} SELECT {selected} FROM {table} WHERE {event} <= {events - last}"
                    )
        store.value("PRAGMA wal_checkpoint(TRUNCATE)")


def long_record(root: Path, events: int) -> Path:
    root.mkdir()
    Recorder.init(root)
    add_history(root, 1000)
    repeat_history(root, events)
    return root


@contextmanager
def serving(root: Path) -> Iterator[str]:
    server = Server(str(root))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()


def first_screen(url: str) -> None:
    """Every question that the page asks before it is drawn. Its static files are the same for any record."""
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc)) as connection:
        for path in ("/?", "/api/steps?", "/api/position?", "/api/overview?"):
            connection.request("GET", path + address.query)
            response = connection.getresponse()
            assert response.read() and response.status == 200


def page(folder: Path) -> None:
    roots = long_record(folder / "long", 1_000_000), long_record(folder / "short", 1000)
    with serving(roots[0]) as long, serving(roots[1]) as short:
        times = side_by_side(lambda: first_screen(long), lambda: first_screen(short))
    report("the page's first screen, 1,000,000 events / 1,000", *times, at_most=2)


def talk(root: Path, steps: int) -> str:
    """Record one session of replies and calls, and return its id."""
    root.mkdir()
    Recorder.init(root)
    events = steps * 3 // 2  # a call has two
    add_history(root, events, session_size=events)
    with Recorder.open(root) as recorder:
        (session,) = recorder.insight.browsing.sessions(2)
    assert abs(session.steps - steps) <= 1
    return session.id


def conversation(folder: Path) -> None:
    """In Chromium, from asking for the address until the replies are drawn."""
    sessions = {steps: talk(folder / f"talk-{steps}", steps) for steps in (5000, 50)}
    with serving(folder / "talk-5000") as long, serving(folder / "talk-50") as short, sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def read(url: str, session: str) -> None:
            tab.goto("about:blank")
            tab.goto(f"{url}#/conversation?session={session}")
            tab.wait_for_function("() => document.querySelector('.reply') !== null")

        times = side_by_side(lambda: read(long, sessions[5000]), lambda: read(short, sessions[50]), rounds=9)
    report("opening a conversation, 5,000 steps / 50", *times, at_most=2)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["why", "page", "conversation"]
    with scratch() as folder:
        for places in (1, 4) if "why" in parts else ():
            why(folder / f"why-{places}", places)
        if "page" in parts:
            page(folder)
        if "conversation" in parts:
            conversation(folder)
