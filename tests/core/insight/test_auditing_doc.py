"""Every query in docs/auditing.md, run by the stock shell on a record in which its answer is known."""

import json
import re
import shutil
import subprocess

import duckdb
import pytest

from devs.core.agents.events import AgentEvent
from devs.core.capture import intake
from devs.core.store import side_effects
from devs.core.store.events.side_effects import SideEffect
from support.project import REPOSITORY

DOC = (REPOSITORY / "docs" / "auditing.md").read_text()


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs the sqlite3 shell")
def test_each_question_gets_its_answer(project, recorder, session, act, tmp_path):
    def call(id, spooled=False, **fields):
        for kind in ("call_start", "call_end"):
            event = AgentEvent(kind, "codex", "other", id=id, tool="shell", **fields)
            step = intake.take(recorder._store, event, spooled=spooled)
        return step

    act({"old.txt": "old\n"})
    project.commit()
    parent = project.git("rev-parse", "HEAD").strip()
    session.prompt("Write the app")
    written = act({"src/app.py": "app\n"})
    project.commit()
    act({".env": "KEY=value\n"})
    act("rm old.txt")
    undo = recorder.history.undo().step
    denied = call("1", command="sudo true", status="denied")
    for id in "23":
        call(id, command="curl example.test", status="error", permission_mode="bypassPermissions")
    call("old", command="last year's", at="2020-01-01T00:00:00.000Z")
    gap = call("4", spooled=True)
    session.usage("large", 100, 7)
    session.prompt("The word is swordfish")
    project.devs("erase", "--text", "swordfish", "--yes")
    project.devs("export", tmp_path / "copy.jsonl")

    expected = {
        "shell commands": ("command", ["edit"] * 3 + ["rm old.txt", "sudo true"] + ["curl example.test"] * 2),
        "touched a file": ("prompt", ["Write the app"]),
        "into a commit": ("id", [written]),
        "denied": ("step_id", [denied]),
        "gaps": ("id", [gap]),
        "erased": ("events_erased", [1]),
        "delete": ("path", ["old.txt"]),
        "private": ("path", [".env"]),
        "network": ("call", ["curl example.test"] * 2),
        "permission": ("calls", [2]),
        "failing": ("failures", [2]),
        "taken back": ("id", [undo]),
        "tokens": ("output", [7]),
        "copies": ("path", [str(tmp_path.resolve() / "copy.jsonl")]),
    }
    questions = re.findall(r"^### ([^\n]*\?)\n.*?```sql\n(.*?)```", DOC, re.MULTILINE | re.DOTALL)
    assert len(questions) == DOC.count("```sql")
    for (title, query), (words, (column, values)) in zip(questions, expected.items(), strict=True):
        # The day is pinned, in case midnight passes during the test.
        query = query.replace("PARENT", parent).replace("= date('now')", ">= date('now', '-1 day')")
        shell = subprocess.run(["sqlite3", "-readonly", "-json", project.state, query], capture_output=True, check=True)
        assert words in title
        assert [row[column] for row in json.loads(shell.stdout)] == values, title


def test_the_teams_questions_get_their_answers(project, recorder, session, tmp_path):
    for command, status in (("make", "error"), ("dropdb shop", "denied")):
        with session.tool("Bash", command=command) as call:
            call.status = status
    with recorder._store.transaction():
        side_effects.record(recorder._store, call.step, [SideEffect("irreversible", "shop", "stopped")])
    session.usage("claude-sonnet-4-5", 100_000, 0)
    session.usage("homemade", 1, 1)
    project.devs("export", tmp_path / "lake", "--format", "parquet")
    view, questions = (re.search(rf"(?s)```{language}\n(.*?);\n```", DOC)[1] for language in ("duckdb", "team"))
    with duckdb.connect() as db:
        for table in ("token_usage", "tool_calls", "side_effects"):
            db.execute(view.replace("token_usage", table).replace("/shared/agents", str(tmp_path / "lake")))
        answers = [db.sql(query).fetchall() for query in questions.split(";")]
    assert answers == [[("project", 0.3, 1)], [("make", 1, 1)], [("project", "dropdb shop", "shop", 1)]]


def test_every_view_is_listed_with_its_columns(project):
    for (view,) in project.sql("SELECT name FROM sqlite_master WHERE type = 'view'"):
        columns = ", ".join(f"`{name}`" for (name,) in project.sql(f"SELECT name FROM pragma_table_info('{view}')"))
        assert f"| `{view}` | {columns} |" in DOC
