"""The commands that set up, report and query."""

import json
import re
import stat
import subprocess

import pytest

from devs.core import Recorder
from support import DEVS


def without_times(text):
    return re.sub(r"(?m)^\w{3} \d\d \w{3} \d{4}$", "DAY", re.sub(r"\d\d:\d\d", "HH:MM", text))


def test_init_is_safe_to_repeat_and_nothing_of_the_recorder_is_offered_to_git(bare):
    bare.write({"src/a": "1"})
    bare.commit()
    assert json.loads(bare.devs("init", "--agent", "claude", "--json", cwd=bare / "src").out)["root"] == str(bare.root)
    events = bare.sql("SELECT count(*) FROM events")
    assert bare.json("init", "--agent", "claude")["created"] is False
    assert bare.sql("SELECT count(*) FROM events") == events
    assert bare.git("status", "--porcelain", "-uall") == ""
    assert stat.S_IMODE(bare.state.stat().st_mode) == 0o600
    assert bare.json("status")["recording"] is True
    bare.devs("disconnect")
    assert sorted(bare.tree()) == ["src", "src/a"]


def test_init_refuses_invalid_agent_settings_and_changes_nothing(bare):
    bare.write({".claude/settings.local.json": "{oops"})
    assert "settings.local.json" in bare.devs("init", "--agent", "claude", status=1).err
    assert not (bare / ".devs").exists()


def test_log_groups_steps_under_their_prompt(bare):
    project = bare.init({"a.py": "1\n2\n"})
    agent = project.agent()
    agent.prompt("Change a")
    edit = agent.write("a.py", "1\n3\n4\n")
    failed = agent.shell("mkdir d; echo x > d/b; false")
    agent.stop("Changed.")
    undo = project.json("undo")["step"]
    prompt, reply = project.last_step("prompt"), project.last_step("message")
    ((session,),) = project.sql("SELECT substr(id, 1, 8) FROM sessions")
    assert without_times(project.devs("log").out).splitlines() == [
        "DAY",
        "   2 HH:MM  first snapshot",
        "              1 file",
        "",
        f"{prompt:>4} HH:MM  ❯ Change a  claude {session}",
        f"{edit:>4} HH:MM    Write a.py",
        "                M a.py  +2 -1",
        f"{failed:>4} HH:MM    Bash mkdir d; echo x > d/b; false  [error]  [undone]",
        "                A d/b  +1",
        f"{reply:>4} HH:MM    “Changed.”",
        "",
        f"{undo:>4} HH:MM  undo step {failed}",
        "              D d/b  -1",
    ]
    filters = {
        ("d",): [failed, undo],
        ("-n", "1"): [undo],
        ("--kind", "tool"): [edit, failed],
        ("--since", str(failed)): [reply, undo],
        ("--session", "session-", "--agent", "claude"): [prompt, edit, failed, reply],
        ("--since", "2999-01-01"): [],
    }
    assert {given: [step["id"] for step in project.json("log", *given)] for given in filters} == filters


def test_a_step_is_a_number_a_snapshot_or_a_time(bare):
    project = bare.init({"a": "1"})
    step = project.json("snapshot", "good", "-m", "it works")["step"]
    ((at,),) = project.sql(f"SELECT at FROM snapshots WHERE step_id = {step}")
    project.write({"a": "2"})
    project.devs("snapshot")
    assert [project.devs("show", f"{ref}:a").out for ref in (step, "good", at, "now")] == ["1", "1", "1", "2"]
    assert project.json("files", "good")["hash"] == project.json("files", "2")["hash"] != project.json("files")["hash"]


@pytest.mark.parametrize(
    "command",
    [
        *(["snapshot", name] for name in ("12", "a:b", "yesterday", "2026-01-01", "")),
        *(["show", ref] for ref in ("999", "9" * 40, "nothing", "3 years ago", "2:missing", "2:../outside")),
        *(["sql", query] for query in ("DELETE FROM contents", "ATTACH 'x' AS x", "VACUUM INTO 'x'", "nonsense", "")),
        ["restore", "2", "--before"],
        ["restore", "2", "missing"],
        ["undo", "2"],
        ["undo", "--session", "nobody"],
        ["undo", "--turn"],
        ["log", "--workspace", "nowhere"],
        ["config", "set", "max_files", "many"],
        ["connect", "nobody"],
    ],
    ids=" ".join,
)
def test_bad_input_gets_a_cause_and_a_hint_and_changes_nothing(bare, command):
    before = bare.init({"a": "1"}).tree()
    assert re.fullmatch(r"error: .+\nhint: .+\n", bare.devs(*command, status=1).err)
    assert (bare.tree(), bare.sql("SELECT count(*) FROM steps")) == (before, [(1,)])


def test_a_command_outside_a_project_suggests_init_and_a_misspelt_one_is_a_usage_error(bare):
    assert "hint: devs init" in bare.devs("log", status=1).err
    assert "did you mean 'undo'" in bare.devs("undi", status=2).err


def test_the_directory_option_works_on_either_side_of_the_command(bare, home):
    project = bare.init({"d/a": "1"})
    assert project.devs("-C", project / "d", "show", "2:a", cwd=home).out == "1"
    assert project.devs("show", "2:a", "-C", project / "d", cwd=home).out == "1"


def test_status_and_diff_show_unrecorded_changes_without_recording_them(bare):
    project = bare.init({"a": "1\n", "b": "1\n"})
    project.write({"a": "2\n", "b": "2\n"})
    assert [change["path"] for change in project.json("status")["changes"]] == ["a", "b"]
    assert project.devs("diff", "--", "a").out.endswith("--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\n")
    assert project.devs("diff", "2", "--stat").out == "M a  +1 -1\nM b  +1 -1\n2 files changed +2 -2\n"
    assert project.sql("SELECT count(*) FROM steps") == [(1,)]


def test_run_records_a_command_and_passes_on_its_streams_and_status(project):
    ran = project.spawn("run", "--", "sh", "-c", "cat > made; echo out; exit 7", input=b"in", status=7)
    assert (ran.out, project.read("made")) == ("out\n", "in")
    assert project.sql("SELECT status, path, certain FROM tool_calls JOIN file_changes USING (step_id)") == [
        ("error", "made", 1)
    ]
    assert "cannot run" in project.spawn("run", "--", "/no/such/program", status=127).err
    project.devs("undo")
    assert project.tree() == {}


def test_the_author_comes_from_the_project_then_the_user_then_git(project, home):
    (home / ".gitconfig").write_text("[user]\nname = Git\nemail = git@example.com\n")
    authors = [project.json("snapshot")["author"]]
    for scope in (["Global", "--global"], ["Project"]):
        project.devs("config", "set", "author_name", *scope)
        authors.append(project.json("snapshot")["author"])
    assert authors == [f"{name} <git@example.com>" for name in ("Git", "Global", "Project")]


def test_stock_sqlite3_reads_every_table_and_view_while_a_call_is_open(project, agent):
    agent.prompt("hi")
    agent.write("a", "1")
    agent.start("Bash", command="work")
    names = [row[0] for row in project.sql("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")]
    script = "".join(f"SELECT * FROM {name};" for name in names) + "SELECT 'end', tool, status FROM tool_calls"
    shown = subprocess.run(["sqlite3", project.state, script], capture_output=True, check=True).stdout
    assert shown.endswith(b"end|Write|ok\nend|Bash|running\n")


def test_a_closed_pipe_is_no_error(bare):
    project = bare.init({"big": "line\n" * 200_000})
    done = subprocess.run(f"{DEVS} show 2:big | head -n 1", shell=True, cwd=project.root, capture_output=True)
    assert (done.stdout, done.stderr) == (b"line\n", b"")


def test_the_demo_takes_the_damage_back(bare):
    assert "every byte is back" in bare.spawn("demo").out
    assert bare.tree() == {}


def test_status_finds_a_connected_agents_last_report_however_many_sessions_followed(project, monkeypatch):
    monkeypatch.setattr("devs.core.status._RECENT_SESSIONS", 2)
    project.devs("connect", "claude")
    with Recorder.open(project.root) as recorder:
        for name in ("claude", "forgotten", "script", "script"):
            recorder.session(name).end()
    assert [agent["name"] for agent in project.json("status")["agents"] if agent["last_report"]] == ["claude", "script"]
