"""What each tool does, and what it will not do."""

import json

import pytest

from devs.mcp.replies import BUDGETS, encode
from devs.mcp.tools import read


def test_results_are_those_of_the_commands(project, call, work):
    _, step = work("echo one > a.txt", prompt="Write a file")

    assert call("show", step=step, depth="comprehensive") == project.json("show", step)
    assert call("log", path="a.txt", depth="comprehensive") == project.json("log", "a.txt")
    assert call("why", path="a.txt", depth="comprehensive") == project.json("why", "a.txt")
    assert call("why", path="a.txt", line=1)["origins"][0]["prompt"] == "Write a file"
    assert call("show", step=step, path="a.txt")["text"] == "one\n"
    assert "quoted history" in call.reply("log")["notice"]


def test_log_is_not_crowded_out_by_calls_to_devs(call, work):
    _, step = work("touch a.txt")
    call("status")

    assert call("log", limit=1)[0]["id"] == step
    assert call("log", limit=1, depth="comprehensive")[0]["summary"] == "mcp__devs__log"


def test_diff_starts_from_the_callers_session(project, call, work):
    work("echo earlier > a.txt", "other")
    session, _ = work("echo mine > b.txt", prompt="Go")

    assert [file["path"] for file in call("diff", session_id=session, stat=True)["files"]] == ["b.txt"]


def test_diff_includes_an_edit_that_was_the_sessions_first_step(project, call, work):
    work("echo earlier > a.txt", "other")
    session, _ = work("echo mine > b.txt")

    assert [file["path"] for file in call("diff", session_id=session, stat=True)["files"]] == ["b.txt"]


def test_status_reports_no_changes_that_it_did_not_look_for(project, call):
    assert not {"changes", "change_count"} & set(call("status"))
    project.write({"a.txt": "new"})
    assert call("status", depth="comprehensive")["change_count"] == 1


def test_one_step_or_path_may_be_given_bare(project, call, work):
    _, step = work("touch a.txt b.txt c.txt")

    call("undo", step=step, path="a.txt", dry_run=False)
    call("undo", steps=str(step), paths="b.txt", dry_run=False)

    assert set(project.tree()) == {"c.txt"}


def test_a_conflict_can_be_written_as_its_hint_says(project, call, work):
    project.write({"a.txt": "one\n"})
    _, step = work("echo two > a.txt")
    project.write({"a.txt": "three\n"})

    assert "--markers" in call.error("undo", step=step, dry_run=False)
    call("undo", step=step, markers=True, dry_run=False)

    assert "<<<<<<<" in project.read("a.txt")


def test_search_finds_code_and_history(project, call, work):
    work("echo 'def parse_invoice(): pass' > billing.py", prompt="Handle the walrus discount")

    assert call("search", query="parse invoice", **{"in": "code"})["hits"][0]["path"] == "billing.py"
    assert "walrus" in call("search", query="walrus", **{"in": "history"})["hits"][0]["text"]


def test_undo_previews_and_then_takes_back_only_the_callers_last_step(project, call, work):
    work("echo 1 > first.txt")
    session, step = work("echo 2 > second.txt")
    work("echo 3 > theirs.txt", "other")

    preview = call("undo", session_id=session)
    assert preview["steps"] == [step] and "dry_run=false" in preview["notes"][-1]
    assert set(project.tree()) == {"first.txt", "second.txt", "theirs.txt"}
    done = call("undo", session_id=session, dry_run=False)
    assert set(project.tree()) == {"first.txt", "theirs.txt"}
    call("undo", steps=[done["step"]], dry_run=False)
    assert project.read("second.txt") == "2\n"
    assert "no agent step" in call.error("undo", dry_run=False)


def test_an_agent_brings_back_its_own_branch_and_takes_back_its_own_commit(project, call, work):
    project.commit("first")
    project.sh("git branch mine; git branch theirs; git config user.name A; git config user.email a@example.com")
    session, _ = work("git branch -D mine")
    work("git commit --allow-empty -m second")
    _, other = work("git branch -D theirs", "other")

    call("undo", session_id=session, git=True, dry_run=False)
    call("undo", session_id=session, dry_run=False)
    assert "a person can run" in str(call("undo", steps=[other], session_id=session, dry_run=False)["omitted"])
    assert project.git("branch", "--format=%(refname:short) %(subject)") == "main first\nmine first\n"


def test_restore_goes_to_the_callers_snapshot_and_spares_other_sessions_unless_forced(project, call, work):
    assert "no snapshot" in call.error("restore")
    project.write({"a.txt": "good"})
    call("snapshot")
    project.write({"a.txt": "bad"})
    project.devs("snapshot", "not-mine")

    assert call("restore")["dry_run"] and project.read("a.txt") == "bad"
    call("restore", dry_run=False)
    assert project.read("a.txt") == "good"

    _, step = work("touch theirs.txt")
    assert f"other sessions, in step {step}" in call.error("restore", dry_run=False)
    assert (project / "theirs.txt").exists()
    call("restore", dry_run=False, force=True)
    assert set(project.tree()) == {"a.txt"}


@pytest.mark.parametrize("named", [False, True])
def test_private_files_and_hook_settings_are_never_written(project, call, work, named):
    guarded = [".env", ".mcp.json", ".claude/settings.json"]
    project.write(dict.fromkeys([*guarded, "a.txt"], "old"))
    call("snapshot", name="before")
    _, step = work("echo new > .env; echo new > .mcp.json; rm .claude/settings.json; echo new > a.txt")
    paths = [*guarded, "a.txt"] if named else []

    undone = call("undo", steps=[step], paths=paths, force=True, dry_run=False)
    call("restore", step="before", paths=paths, force=True, dry_run=False)

    assert sorted(one["path"] for one in undone["omitted"]) == sorted(guarded)
    assert [project.read(name) for name in ("a.txt", ".env", ".mcp.json")] == ["old", "new\n", "new\n"]
    assert not (project / ".claude/settings.json").exists()


def test_what_an_agent_may_not_undo_is_left_for_a_person(project, call, work):
    project.write({".env": "old"})
    _, step = work("echo new > .env")

    assert call("undo", step=step, dry_run=False)["notes"] == []
    project.devs("undo", step)

    assert project.read(".env") == "old"


def test_one_agent_takes_over_the_plan_of_another(project, connect):
    first, second = connect("first"), connect("second")
    first("plan", action="new", title="Ship", tasks=["Parse", "Print"])
    first("plan", action="add", title="Test", depends_on=[2])
    first("plan", action="edit", task=2, title="Render")
    first("plan", action="done")
    first("note", text="Keep the old flag", kind="decision")

    text = second("resume")["text"]
    assert "Render" in text and "Keep the old flag" in text
    taken = second.reply("resume", **{"continue": True})
    assert taken["result"]["continued_in"] == taken["session_id"]
    assert [task["status"] for task in second("plan")["tasks"]] == ["done", "running", "pending"]


def test_a_session_that_only_looked_has_nothing_to_resume(call):
    call("status")

    assert call("resume")["found"] is False


def test_a_task_is_undone_and_reopened(project, call, work):
    session, _ = work("touch before.txt")
    call("plan", action="new", title="Ship", tasks=["Parse", "Print"], session_id=session)
    call("plan", action="start", session_id=session)
    work("touch parser.py")
    call("plan", action="done", session_id=session)

    call("undo", task=1, dry_run=False)

    assert set(project.tree()) == {"before.txt"}
    assert call("plan")["tasks"][0]["status"] == "pending"


def test_no_tool_approves_a_persons_draft(project, call):
    project.devs("session", "start")
    project.devs("plan", "new", "Risky", "--task", "Drop the tables")
    [(person,)] = project.sql("SELECT id FROM sessions")

    assert "action" in call.error("plan", action="approve")
    for session in (None, person):
        assert "devs plan approve" in call.error("plan", action="start", session_id=session)
        assert "devs plan approve" in call.error("resume", session_id=session, **{"continue": True})
    assert call("plan")["status"] == "draft"
    project.devs("plan", "approve")
    assert call("plan", action="start")["status"] == "running"


@pytest.mark.parametrize("value", [None, False, "5", {"author": None, "sha256": [None]}])
def test_state_gives_back_the_very_value(call, value):
    call("state", action="set", key="k", value=value)

    assert call("state", action="get", key="k")["value"] == value
    assert call("state", action="list") == [{"scope": "workspace", "key": "k", "value": value}]


def test_bad_arguments_say_what_to_do_and_change_nothing(project, call, work):
    session, _ = work("touch a.txt b.txt")

    assert "did you mean paths?" in call.error("undo", pahts=["a.txt"], session_id=session, dry_run=False)
    assert "step: Field required" in call.error("show")
    assert "limit" in call.error("log", limit=10**30)
    assert "valid Unicode" in call.error("note", text="\ud800")
    assert "needs `key`" in call.error("state", action="get")
    assert "needs `value`" in call.error("state", action="set", key="k")
    assert "use action=new" in call.error("plan", tasks=["forgot the action"])
    assert "add takes one task" in call.error("plan", action="add", tasks=["a", "b"])
    assert "choose from status" in call.error("erase")
    assert set(project.tree()) == {"a.txt", "b.txt"}
    assert call("log", path=None, wait_for_previous=True)


def test_no_path_reaches_outside_the_workspace(project, call, work):
    (project.root.parent / "outside.txt").write_text("not ours")
    _, step = work("ln -s .. up; ln -s ../outside.txt link")

    for path in (
        "../outside.txt",
        str(project.root.parent / "outside.txt"),
        "up/outside.txt",
        ".devs/POLICY.md",
        "a\0b",
    ):
        for tool, arguments in (("show", {"step": step}), ("why", {})):
            call.error(tool, path=path, **arguments)
        call.error("restore", step=step, paths=[path], dry_run=False)
    assert call("show", step=step, path="link")["text"] == "../outside.txt"
    assert "not ours" not in json.dumps([call.reply("why", path="link"), call.reply("diff", step=step - 2)])


def test_sql_only_reads_and_gives_up_in_time(project, call, monkeypatch):
    copy = project.root.parent / "copy.db"
    for query in (
        f"ATTACH '{copy}' AS other",
        f"VACUUM INTO '{copy}'",
        "PRAGMA user_version = 9",
        "PRAGMA wal_checkpoint(TRUNCATE)",
        "DELETE FROM step_rows",
        "CREATE TEMP TABLE t (a)",
        "SELECT 1; DELETE FROM step_rows",
    ):
        call.error("sql", query=query)
    assert not copy.exists()

    monkeypatch.setattr(read, "_SQL_SECONDS", 0.05)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    assert "more than 0.05 s" in call.error("sql", query=endless)


def pages(call, tool, depth="minimal", **arguments):
    """Follow `more` to the end, as an agent would."""
    while True:
        reply = call.reply(tool, depth=depth, **arguments)
        assert len(encode(reply)) <= BUDGETS[depth]
        yield reply["result"]
        if not reply.get("more", "").startswith("Call again with "):
            return
        name, _, number = reply["more"].split()[3].rstrip(".").partition("=")
        arguments[name] = int(number)


def test_pages_join_up_to_the_whole(project, call, work):
    text = "".join(f'línea "{number}" \\ 世界\n' for number in range(600)) + "x" * 9000
    start = call("snapshot")["step"]
    project.write({"long.txt": text})
    step = call("snapshot")["step"]

    assert "".join(page["text"] for page in pages(call, "show", step=step, path="long.txt")) == text
    patch = "".join(page["patch"] for page in pages(call, "diff", step=start, to=step))
    assert patch == project.json("diff", start, step)["patch"]
    lines = [line["number"] for page in pages(call, "why", "standard", path="long.txt") for line in page["lines"]]
    assert lines == list(range(1, 602))
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 450) SELECT i FROM n"
    assert [row[0] for page in pages(call, "sql", query=numbers) for row in page["rows"]] == list(range(1, 451))
    for number in range(25):
        call("note", text=f"note {number}")
    everything = [step for (step,) in project.sql("SELECT id FROM steps WHERE kind != 'tool' ORDER BY id DESC")]
    assert [step["id"] for page in pages(call, "log", limit=20) for step in page[::-1]] == everything
    assert "past the end" in call.error("show", step=step, path="long.txt", offset=10**6)


@pytest.mark.parametrize("depth", ["minimal", "comprehensive"])
def test_no_reply_is_over_its_budget(project, call, work, depth):
    session, step = work("seq 20000; for n in $(seq 250); do seq 30 > a-file-with-a-long-name-$n.txt; done")
    wide = "SELECT " + ", ".join(f"hex(zeroblob(500)) AS column_{n}" for n in range(900))

    for tool, arguments in (
        ("show", {"step": step}),
        ("undo", {"session_id": session}),
        ("note", {"text": "word " * 9000}),
        ("state", {"action": "set", "key": "k", "value": {str(n): n for n in range(4000)}}),
        ("state", {"action": "list"}),
        ("sql", {"query": wide}),
        ("plan", {"action": "new", "title": "Big", "tasks": ["a long task " * 9] * 300}),
    ):
        reply = call.reply(tool, depth=depth, **arguments)
        assert len(encode(reply)) <= BUDGETS[depth], tool
        assert reply.get("more") or len(encode(reply)) > 15_000, tool
