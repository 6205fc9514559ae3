"""The hook: bad input, repeats, secrets and the guard."""

import json
import os
import subprocess
import sys

import pytest

from devs.core import Recorder
from support import DEVS, SHARED_DATA

TOKEN = "ghp_" + "aB3d" * 9
COMMIT = "3f9a1c0d5e7b2a4c6e8f0a1b3c5d7e9f01234567"
UUID = "0d96f644-1431-42c4-8a3a-df5e45de0ab6"


def stored_bytes(project):
    """Read by another process: opening the database here would drop this one's locks."""
    return subprocess.run("find .devs -type f -exec cat {} +", shell=True, cwd=project.root, capture_output=True).stdout


@pytest.mark.parametrize("raw", [b"", b'{"session_id": "s", "hook_ev', b"\xff\xfe\x00", b"[1]", b"{}"])
def test_unreadable_input_is_a_failure_in_status_and_the_files_are_still_scanned(project, agent, raw):
    project.write({"a": "1"})
    assert agent.send(raw) == ""
    assert project.json("status")["failure_count"] == 1
    assert project.sql("SELECT path FROM file_changes") == [("a",)]


def test_an_unknown_agent_event_or_field_is_harmless(project, agent):
    assert agent.send(json.dumps(agent.payload("Stop")).encode(), name="nobody") == ""
    assert agent.hook("SomethingNew") == agent.hook("UserPromptSubmit", prompt="hi", novelty=[1]) == ""
    assert project.sql("SELECT text FROM messages") == [("hi",)]
    assert "unknown agent" in project.devs("status").out
    assert project.spawn("hook", input=b"").data == b""


@pytest.mark.parametrize(
    ("output", "kept"),
    [
        (b'"caf\xe9 \\ud800"', "caf"),
        (b"[" * 100_000 + b"]" * 100_000, "deep"),
        (b'"' + b"long text " * 5_000_000 + b'"', "cut"),
    ],
    ids=["not-utf-8", "deep", "50-mb"],
)
def test_odd_output_is_cut_or_mended_and_its_step_is_recorded(project, agent, output, kept):
    call = agent.start("Bash", command="work")
    project.write({"a": "1"})
    raw = json.dumps(agent.payload("PostToolUse", **call, tool_response="HERE")).encode().replace(b'"HERE"', output)
    assert agent.send(raw) == ""
    ((status, stored),) = project.sql("SELECT status, output FROM tool_calls")
    assert status == "ok" and kept in stored and len(stored) < 300_000
    assert project.sql("SELECT step_id FROM file_changes") == [(project.last_step(),)]


@pytest.mark.parametrize("harm", ["damaged", "emptied", "newer"])
def test_the_agent_carries_on_beside_a_recorder_that_cannot_be_used(project, agent, harm):
    project.sound = False
    scripts = {
        "damaged": "yes | head -c 8192 > $0",
        "emptied": ": > $0",
        "newer": "sqlite3 $0 'PRAGMA user_version = 99'",
    }
    subprocess.run(["sh", "-c", scripts[harm], project.state], check=True)
    before = project.sh("cksum .devs/state.sqlite")
    assert "recording has stopped" in json.loads(agent.prompt("hello"))["hookSpecificOutput"]["additionalContext"]
    assert project.sh("cksum .devs/state.sqlite") == before
    assert len(os.listdir(project / ".devs/spool")) == 1
    assert ("upgrade" if harm == "newer" else "devs recover") in project.devs("log", status=1).err


def test_the_installed_command_records_and_is_harmless_once_devs_is_gone(project, agent):
    project.spawn("connect", "claude")
    settings = json.loads(project.read(".claude/settings.local.json"))
    command = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    payload = json.dumps(agent.payload("UserPromptSubmit", prompt="hi")).encode()
    for line in (command, command.replace(DEVS, "/nowhere/devs")):
        done = subprocess.run(["/bin/sh", "-c", line], input=payload, capture_output=True, check=False)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert project.sql("SELECT text FROM messages") == [("hi",)]


def test_a_hook_does_nothing_without_a_recorder_or_when_disabled(bare, monkeypatch):
    bare.agent().prompt("one")
    assert os.listdir(bare.root) == []
    bare.init()
    monkeypatch.setenv("DEVS_DISABLE", "1")
    bare.agent().prompt("two")
    assert bare.sql("SELECT count(*) FROM sessions") == [(0,)]


def test_a_hook_finds_the_project_after_the_agent_has_left_it(project, agent, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.root))
    agent.hook("UserPromptSubmit", prompt="hi", cwd=str(tmp_path))
    assert project.sql("SELECT text FROM messages") == [("hi",)]


def test_an_event_that_arrives_twice_is_stored_once(project, agent):
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "toolu_1"}
    for event, fields in (
        ("SessionStart", {"source": "startup"}),
        ("UserPromptSubmit", {"prompt": "hi", "prompt_id": "p"}),
        ("PreToolUse", call),
        ("PostToolUse", call),
        ("Stop", {"last_assistant_message": "bye", "prompt_id": "p"}),
        ("SessionEnd", {}),
    ):
        agent.hook(event, **fields)
        count = project.sql("SELECT count(*) FROM events")
        agent.hook(event, **fields)
        assert project.sql("SELECT count(*) FROM events") == count, event
    assert project.sql("SELECT seq, kind FROM steps WHERE seq") == [(1, "prompt"), (2, "tool"), (3, "message")]


def test_secrets_are_masked_and_hashes_are_not(project, agent):
    text = f"{TOKEN} postgres://app:s3cretPassw0rd@db/app {COMMIT} {UUID}"
    agent.prompt(text)
    agent.end(agent.start("Bash", command=f"echo {text}"), {"nested": [{"deep": text}]})
    agent.send(b"{" + text.encode())
    assert project.json("search", COMMIT, "--mode", "keyword")
    project.devs("export", "../export.jsonl")
    stored = stored_bytes(project) + (project / "../export.jsonl").read_bytes()
    assert TOKEN.encode() not in stored and b"s3cretPassw0rd" not in stored
    assert all(COMMIT in row[0] and UUID in row[0] for row in project.sql("SELECT output FROM tool_calls"))


def test_the_values_of_an_env_file_reach_no_payload(bare):
    project = bare.init({".gitignore": ".env\n", "api/.env": "PIN=7431\nGREETING=correct-horse-battery\n"})
    agent = project.agent()
    agent.shell("cat api/.env")
    agent.shell("sh -c 'cat api/.env'")
    agent.shell("grep -rh GREETING api")
    agent.shell("echo PIN=8642 > .env")
    agent.write(".env.local", "PIN=9753\n")
    agent.end(agent.start("Read", file_path=str(project / ".env")), {"content": "PIN=8642"})
    agent.stop("It says correct-horse-battery.")
    texts = str(project.sql("SELECT payload FROM events") + project.sql("SELECT summary FROM steps"))
    assert not any(value in texts for value in ("PIN=7431", "PIN=8642", "PIN=9753", "correct-horse-battery"))
    assert "cat api/.env" in texts
    assert "PIN" not in project.devs("diff", "2").out
    assert "+PIN=8642" in project.devs("diff", "2", "--private").out


def test_writes_to_the_recorder_are_denied_and_recorded(project, agent):
    (project / "link").symlink_to(".devs")
    attempts = [
        ("Write", {"file_path": str(project / "src/../.devs/POLICY.md")}),
        ("Edit", {"file_path": str(project / "link/state.sqlite")}),
        ("Bash", {"command": "rm -rf .devs"}),
        ("Bash", {"command": "sqlite3 .devs/state.sqlite 'select * from steps'"}),
    ]
    replies = [
        agent.hook("PreToolUse", tool_name=tool, tool_input=given, tool_use_id=str(number))
        for number, (tool, given) in enumerate(attempts)
    ]
    assert [json.loads(reply)["hookSpecificOutput"]["permissionDecision"] for reply in replies[:3]] == ["deny"] * 3
    assert replies[3] == ""
    assert project.sql("SELECT status FROM tool_calls") == [("denied",)] * 3 + [("running",)]


def test_a_hand_edit_while_a_call_waits_to_be_refused_is_not_the_agents(project, agent):
    call = agent.start("Bash", command="rm -r src")
    project.write({"mine": "1"})
    agent.hook("PostToolBatch", tool_calls=[{**call, "tool_response": "The user doesn't want to proceed"}])
    assert project.sql("SELECT status FROM tool_calls") == [("denied",)]
    assert project.sql("SELECT kind FROM file_changes JOIN steps ON id = step_id") == [("outside",)]


def test_terminal_escapes_and_formulas_are_shown_as_text(project, agent):
    nasty = "\x1b]0;title\x07\x1b[2J\x9b\u202e"
    agent.prompt(f"=cmd|{nasty}")
    call = agent.start("Bash", command=nasty)
    project.write({f"file{nasty}": nasty})
    agent.end(call, nasty)
    step = agent.step_of(call)
    for command in (
        ["log"],
        ["show", step],
        ["files"],
        ["status"],
        ["undo"],
        ["sql", "SELECT * FROM messages"],
        ["show", nasty],
    ):
        text = project.devs(*command, status=None).text
        assert not set(text) & set("\x1b\x07\x9b\u202e"), command
    cell = project.devs("sql", "SELECT text FROM messages", "--csv").out.split("\n")[1]
    assert cell.startswith("'=cmd|") and "\x1b" not in cell


def test_init_refuses_the_home_directory(bare, home):
    assert "too wide" in bare.devs("init", cwd=home, status=1).err
    assert not (home / ".devs").exists()


def test_init_refuses_a_tree_past_the_file_limit_and_says_what_to_ignore(bare, monkeypatch):
    monkeypatch.setenv("DEVS_MAX_FILES", "50")
    bare.write({f"vendor/{number}": "" for number in range(60)})
    refusal = bare.devs("init", "--agent", "claude", status=1).err
    assert all(word in refusal for word in ("vendor/", ".devsignore", "max_files"))
    assert os.listdir(bare.root) == ["vendor"]
    bare.init({".devsignore": "vendor\n"})


def test_a_hook_does_no_more_database_work_after_many_steps(project, agent):
    counting = (
        "import apsw; from devs.core.hook.entry import run; ticks = [];"
        "apsw.connection_hooks.append(lambda db: db.set_progress_handler(lambda: bool(ticks.append(1)), 1));"
        "run('claude'); print(len(ticks))"
    )

    def instructions(name):
        call = agent.start("Bash", command=name)
        project.write({name: "1"})
        payload = json.dumps(agent.payload("PostToolUse", **call)).encode()
        return int(subprocess.check_output([sys.executable, "-c", counting], input=payload))

    early = instructions("a")
    with Recorder.open(project.root) as recorder, recorder.session("other") as session:
        for number in range(300):
            session.reply(f"reply {number}")
    assert 0 < instructions("b") < early + 600  # reading each earlier row once would take 900 or more


def test_connecting_twice_and_disconnecting_keep_the_users_settings(bare):
    own = '{\n  // mine\n  "hooks": {"AfterTool": [{"hooks": [{"type": "command", "command": "lint"}]}]},\n'
    project = bare.init({".gemini/settings.json": own + '  "mcpServers": {"db": {"command": "db"}}\n}\n'})
    before = project.tree()
    project.devs("connect", "gemini")
    connected = project.tree()
    assert all(kept in project.read(".gemini/settings.json") for kept in ("// mine", '"lint"', '"db"', "hook gemini"))
    assert "Already connected" in project.devs("connect", "gemini").out
    assert project.tree() == connected
    project.devs("disconnect")
    assert project.tree() == before


def test_a_hook_reads_only_the_file_that_changed(bare, monkeypatch):
    monkeypatch.setenv("DEVS_WATCH", "0")
    project = bare.init({f"data/{number}.bin": os.urandom(50_000) for number in range(500)})
    agent = project.agent()
    call = agent.start("Bash", command="work")
    project.write({"data/7.bin": "changed"})
    counting = (
        "import os, sys; from devs.core.hook.entry import run;"
        "sys.addaudithook(lambda e, a: e == 'open' and '.bin' in str(a[0]) and print(os.fsdecode(a[0])[-6:]));"
        "run('claude')"
    )
    payload = json.dumps(agent.payload("PostToolUse", **call))
    opened = subprocess.run([sys.executable, "-c", counting], input=payload, capture_output=True, text=True, check=True)
    assert opened.stdout.split() == ["/7.bin"]


def replay(project, capture):
    path = SHARED_DATA / "hooks" / capture / "hooks.jsonl"
    if not path.exists():
        pytest.skip("the captures from the real client are not here")
    for line in path.read_text().splitlines():
        project.agent().send(line.replace('"/project', f'"{project.root}').encode())


def test_a_capture_from_claude_code_replays_into_the_right_rows(project):
    replay(project, "claude")
    assert project.sql("SELECT tool, status FROM tool_calls") == [
        *(("Write", "ok"), ("Edit", "ok"), ("Bash", "ok"), ("Bash", "error"), ("Read", "ok"), ("Bash", "ok")),
        *(
            ("TaskCreate", "ok"),
            ("TaskUpdate", "ok"),
            ("Write", "denied"),
            ("Edit", "error"),
            ("mcp__devs__ping", "ok"),
        ),
    ]
    assert [row[0] for row in project.sql("SELECT role FROM messages")] == ["user", "assistant"]
    assert project.sql("SELECT agent, external_id, status FROM sessions") == [("claude", UUID, "completed")]


def test_a_captured_subagent_is_a_session_under_its_parent(project):
    replay(project, "claude/subagent")
    assert project.sql(
        "SELECT tool, c.status, parent_id IS NOT NULL, s.status FROM tool_calls c JOIN sessions s ON s.id = session_id"
        " ORDER BY step_id"
    ) == [("Agent", "ok", 0, "completed"), ("Bash", "ok", 1, "completed"), ("mcp__devs__ping", "ok", 1, "completed")]
