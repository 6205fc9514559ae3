import html
import json
import os
import shlex
import shutil
from random import Random
from urllib.parse import quote_plus

import pytest

from devs.core import Recorder, diagnostics
from devs.core.erase import scrub
from devs.core.store import contents
from support import Project
from support.quick import QuickAgent
from support.transcripts import ClaudeLines

SECRET = "zebrafishumbrella"
FILLER = "".join(f"line {number} of the settings\n" for number in range(60))


def holders(project, home, text=SECRET):
    """Every file in the recorder's folder and the home folder that has the text's bytes, and every stored version."""
    files = [path for top in (project / ".devs", home) for path in top.rglob("*") if path.is_file()]
    found = [path.name for path in files if text.encode() in path.read_bytes()]
    with Recorder.open(project.root) as recorder:
        return found + [digest for digest, plain in contents.walk(recorder._store) if text.encode() in plain]


def test_an_erased_secret_is_in_no_byte_and_all_else_still_works(project, step, home, tmp_path):
    leaked = step({"config": FILLER + SECRET}, command=f"echo {SECRET} >> config", output={SECRET: [f"is {SECRET}"]})
    later = [step({"config": FILLER + f"clean {number}"}) for number in range(2)]
    project.devs("note", f"the password is {SECRET}, remember")
    assert project.json("search", SECRET)
    diagnostics.report(str(project / ".devs"), "hook_failed", detail=SECRET)
    project.write({".devs/spool/1.json.damaged-1": SECRET, ".devs/memory.lance/chunks/0": SECRET})
    project.devs("export", tmp_path / "audit.sqlite")
    project.devs("backup", tmp_path / "whole.sqlite")
    project.devs("gc")
    head = project.json("verify")["head"]
    assert {"state.sqlite", "backup.sqlite", "devs.log"} <= set(holders(project, home))

    assert "--yes" in project.devs("erase", "--text", SECRET, status=1).err
    assert project.json("erase", "--text", SECRET, "--dry-run")["versions"] == 1
    assert project.devs("show", f"{leaked}:config").out.endswith(SECRET)
    output = project.spawn("erase", "--text", "-", "--yes", input=f"{SECRET}\n".encode()).out

    assert holders(project, home) == []
    assert "audit.sqlite" in output and "whole.sqlite" in output and SECRET not in output
    assert project.json("show", leaked)["command"] == "echo [erased] >> config"
    assert project.json("log")[-1]["kind"] == "erase"
    assert [project.devs("show", f"{one}:config").out[-7:] for one in later] == ["clean 0", "clean 1"]
    assert SECRET not in project.devs("search", SECRET, status=None).out
    assert project.json("search", "password remember")
    project.devs("verify", "--expect", head)


def test_a_secret_is_found_across_pieces_in_utf16_and_escaped(project, step):
    secret = 'pa"ss\\wörd'
    large = Random(1).randbytes((1 << 20) - 3) + secret.encode() + b"tail"
    step({"large": large, "wide": secret.encode("utf-16"), "other": "x"}, output=json.dumps({"found": secret}))
    step({"large": None, "wide": None})
    assert project.json("erase", "--text", secret, "--yes")["paths"] == ["large", "wide"]
    assert project.sql("SELECT size FROM contents") == [(1,)]
    assert project.sql("SELECT output FROM tool_calls")[0] == ('{"found": "[erased]"}',)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_text_may_come_from_a_file_that_windows_saved(project, step, encoding):
    step({"key": "first line é\nsecond line\n"})
    with Recorder.open(project.root) as recorder:
        saved = "first line é\r\nsecond line \r\n\r\n".encode(encoding)
        assert recorder.upkeep.erase(text=saved, dry_run=True).paths == ["key"]


def test_a_file_that_still_holds_it_is_named_and_stays_protected(project, step):
    step({"notes": SECRET})
    project.devs("snapshot")
    assert project.json("erase", "--text", SECRET, "--yes")["still_on_disk"] == ["notes"]
    project.devs("verify")
    step({"notes": None})
    project.devs("undo")
    assert project.read("notes") == SECRET


def test_sessions_plans_and_snapshots_keep_all_but_the_text(project, home):
    with Recorder.open(project.root) as recorder:
        session = recorder.session("claude", "theirs", name=f"about {SECRET}")
        project.devs("plan", "new", f"Rotate {SECRET}", "--task", f"Revoke {SECRET}", "--task", "Tell the team")
        project.devs("snapshot", "safe", "-m", f"with {SECRET}")
        project.devs("state", "set", "token", json.dumps({"value": SECRET}))
        with session.tool("Write", {"content": SECRET}, effect="edit", paths=["a"]) as call:
            project.devs("erase", "--text", SECRET, "--yes")
            project.write({"a": "written afterwards"})
    assert holders(project, home) == []
    assert project.sql("SELECT agent, external_id, name FROM sessions") == [("claude", "theirs", "about [erased]")]
    assert project.sql("SELECT title FROM tasks") == [("Revoke [erased]",), ("Tell the team",)]
    assert project.sql("SELECT step_id FROM file_changes WHERE path = 'a'") == [(call.step,)]
    project.devs("erase", "--text", "Revoke", "--yes")
    project.devs("plan", "start")
    project.devs("restore", "safe")


def test_a_redacted_payload_is_still_proved_and_comes_through_a_salvage(project, step, sqlite):
    number = step({}, command=f"echo {SECRET}")
    project.devs("erase", "--text", SECRET, "--yes")
    sqlite(f"UPDATE event_payloads SET body = replace(body, 'echo', 'true') WHERE event_id = {number}", tamper=True)
    assert project.json("verify", status=1)["problems"][0]["step"] == number
    project.devs("recover")
    assert project.json("show", number)["command"] == "echo [erased]"


def test_erasing_a_path_takes_its_versions_and_the_calls_that_name_it(project, step, home):
    step({"data/dump.sql": SECRET, "other": "kept"}, command=f"echo {SECRET} > data/dump.sql")
    step({}, command="cat ./data/dump.sql", output=SECRET)
    kept = step({"data/dump.sql": None}, command="rm metadata", output="kept")
    assert project.json("erase", "--path", "data", "--yes")["paths"] == ["data/dump.sql"]
    assert holders(project, home) == []
    assert project.json("show", kept)["output"] == project.devs("show", f"{kept}:other").out == "kept"


def test_erasing_a_session_leaves_other_sessions_and_its_undo(project, step, home):
    step({"a": "1"}, session="other", command="stays")
    step({"a": "2"}, session="private", command=SECRET, output=SECRET)
    project.devs("erase", "--session", "private", "--yes")
    assert holders(project, home) == []
    assert project.sql("SELECT command FROM tool_calls") == [("stays",), (None,)]
    step({"b": "1"}, session="private")
    project.devs("undo", "--session", "private")
    assert project.tree().keys() == {"a"} and project.read("a") == "1"


def test_a_reader_that_holds_the_wal_makes_it_partial_until_a_rerun(project, step, home, reader_open, monkeypatch):
    monkeypatch.setattr(scrub, "READER_SECONDS", 0.05)
    with reader_open():
        step({}, command=SECRET)
        assert "again" in project.devs("erase", "--text", SECRET, "--yes", status=3).out
    project.devs("erase", "--text", SECRET, "--yes")
    assert holders(project, home) == []


def test_a_hook_during_the_vacuum_is_kept(project, step, agent):
    step({}, command=SECRET)
    with Recorder.open(project.root) as recorder:
        sent = []

        def send_once():
            if not sent and os.path.exists(project.state) and recorder._store.db.txn_state() == 2:
                sent.append(agent.prompt("typed meanwhile"))
            return False

        recorder._store.db.set_progress_handler(send_once, 10)
        recorder.upkeep.erase(text=SECRET)
    assert sent and project.sql("SELECT text FROM messages") == [("typed meanwhile",)]


def test_text_in_a_file_name_is_owned_up_to(project, step):
    step({SECRET: "x"})
    assert "name of a file" in project.devs("erase", "--text", SECRET, "--yes", status=3).out


@pytest.mark.parametrize("arguments", [("--text", ""), ("--text", "ab"), ("--path", "."), ("--session", "nobody")])
def test_a_target_that_is_too_wide_or_unknown_is_refused(project, arguments):
    head = project.json("verify")["head"]
    project.devs("erase", *arguments, "--yes", status=1)
    assert project.json("verify")["head"] == head


@pytest.mark.parametrize(
    "write",
    [
        lambda text: json.dumps(json.dumps(text)),
        lambda text: json.dumps(text).replace("/", "\\/").replace("&", "\\u0026").replace("00f6", "00F6"),
        quote_plus,
        html.escape,
        shlex.quote,
        lambda text: text.replace(" ", "\r\n    "),
    ],
    ids=["nested JSON", "other JSON", "URL", "HTML", "shell", "indented"],
)
def test_a_secret_is_found_however_it_was_escaped(project, step, home, write):
    secret = f"{SECRET}/&'\"\\ö 😀tail"
    step({"held": f"a {write(secret)} b", "unlike": write(secret.replace("z", "Z"))}, output=f"a {write(secret)} b")
    step({"held": None})
    assert project.json("erase", "--text", secret, "--yes")["paths"] == ["held"]
    assert holders(project, home) == []


def test_what_devs_cut_short_wrote_to_todo_or_saved_as_a_query_goes_too(project, home):
    agent = QuickAgent(project)
    agent.prompt(f"{'x' * 70} {SECRET} is cut in the plan's title")
    agent.todos(first="pending")
    project.devs("plan", "todo")
    agent.todos(first="completed", **{f"revoke {SECRET}": "pending"})
    project.devs("config", "set", "max_text_size", "1064")
    agent.use("Bash", output=f"{'.' * 492}{SECRET}{'.' * 999}{SECRET}{'.' * 492}", command="cat log")
    project.devs("search", SECRET.upper())
    assert project.json("erase", "--text", SECRET, "--dry-run")["still_on_disk"] == []
    assert SECRET in project.read("TODO.md")

    assert project.json("erase", "--text", SECRET, "--yes")["still_on_disk"] == []
    for part in (SECRET[:8], SECRET[-8:], SECRET.upper()):
        assert holders(project, home, part) == []
    project.devs("plan", "done", "2")
    assert "[x] 2. revoke [erased]" in project.read("TODO.md")


def test_erasing_a_session_takes_the_plan_that_followed_its_todo_list(project, home):
    project.devs("plan", "new", "The project's own", "--task", "stays")
    agent = QuickAgent(project, "private")
    agent.prompt(f"about {SECRET}")
    agent.todos(**{f"revoke {SECRET}": "pending", "other": "pending"})
    project.devs("plan", "todo")
    project.devs("plan", "done", "1")
    project.devs("erase", "--session", "private", "--yes")
    assert holders(project, home) == [] and SECRET not in project.read("TODO.md")
    tasks = [("stays", "pending"), ("[erased]", "done"), ("[erased]", "pending")]
    assert project.sql("SELECT title, status FROM tasks") == tasks


def test_the_survivor_that_a_move_to_another_disk_left_behind_is_named(project, step, survivor, tmp_path):
    step({}, command=SECRET)
    left, moved = survivor(), Project(shutil.copytree(project.root, tmp_path / "moved"))
    shutil.rmtree(project.root)
    assert moved.json("erase", "--text", SECRET, "--yes")["copies"] == [str(left)]
    assert str(left) in moved.devs("uninstall", "--purge").out and left.exists()


@pytest.mark.parametrize("target", [("--text", SECRET), ("--session", "claude-1")])
def test_importing_a_transcript_again_brings_nothing_back(project, home, tmp_path, target):
    lines = ClaudeLines().turn(SECRET, "first", reply=SECRET).record("custom-title", customTitle=SECRET)
    lines.call("list", "TodoWrite", {"todos": [{"content": SECRET, "status": "pending"}]}).result("list", SECRET)
    lines.call("open", tool_input={"command": SECRET}).call("failing", tool_input={"command": SECRET})
    project.devs("import", lines.write(tmp_path / "session.jsonl"))
    project.devs("erase", *target, "--yes")
    lines.result("open", SECRET).result("failing", SECRET, is_error=True)
    project.devs("import", lines.user("more").write(tmp_path / "session.jsonl"))
    assert holders(project, home) == []
