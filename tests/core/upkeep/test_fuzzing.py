"""Every reader of outside input, given sound samples with parts changed. FUZZ_ROUNDS=50 goes on fifty times as long."""

import json
import os
import shutil
import time
from contextlib import suppress
from hashlib import sha256
from random import Random

import pytest

from devs.core import DevsError, Recorder, diagnostics, recover
from devs.core.agents import NAMES
from devs.core.capture import spool
from devs.core.client.delivery import Delivery
from devs.core.files.ignore import Rules
from devs.core.hook.handle import handle
from devs.core.hook.payload import parse
from devs.core.store import contents
from support.transcripts import ClaudeLines, CodexLines, GeminiLines

ODD_VALUES = [
    None,
    True,
    -1,
    2**70,
    1e400,
    "",
    "\0",
    "\ud800",
    "../..",
    "/",
    "x" * 5000,
    [],
    [None],
    [[]],
    {},
    {"": {}},
]
ODD_BYTES = [b"", b"\0", b"\xff", b"\n", b"\r", b"\\", b"[", b"]", b"*", b"**/", b"!", b'"', b"{", b"[[:", b"-", b" "]
HOOK_EVENTS = {
    "claude": "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop SubagentStop SessionEnd",
    "codex": "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop",
    "gemini": "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent SessionEnd",
    "cursor": "sessionStart beforeSubmitPrompt preToolUse postToolUse afterFileEdit stop",
    "copilot": "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop SessionEnd",
    "pi": "session_start before_agent_start tool_call tool_result tool_execution_end agent_end session_shutdown",
    "cline": "agent_start tool_call tool_result agent_end agent_abort agent_error",
    **dict.fromkeys(
        ("opencode", "kilo"), "resume chat.message tool.execute.before tool.execute.after event:session.idle"
    ),
    **dict.fromkeys(("qwen", "droid", "vscode"), "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop"),
    "generic": "session_start prompt call_start call_end tool_start tool_end turn_end",
}


@pytest.fixture(params=range(int(os.environ.get("FUZZ_ROUNDS", "1"))))
def random(request):
    return Random(request.param)


def with_odd_values(random, value, share):
    if random.random() < share:
        return random.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: with_odd_values(random, item, share) for key, item in value.items() if random.random() > share / 2}
    return [with_odd_values(random, item, share) for item in value] if isinstance(value, list) else value


def with_odd_bytes(random, data):
    data = bytearray(data)
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(data) + 1)
        data[at : at + random.choice((0, 1, 1, 9))] = random.choice([*ODD_BYTES, random.randbytes(1)])
    return bytes(data)


def test_the_hook_records_a_payload_or_says_that_it_cannot_read_it(project, random):
    with Recorder.open(project.root, origin="hook") as recorder:
        store = recorder._store
        for number in range(400):
            agent = random.choice(NAMES)
            event, tool = random.choice(HOOK_EVENTS[agent].split()), random.choice(("Bash", "Write", "apply_patch"))
            sample = {
                **dict.fromkeys(("hook_event_name", "event", "hookName"), event),
                **dict.fromkeys(("session_id", "sessionId", "conversation_id", "turn_id", "model", "source"), "one"),
                **dict.fromkeys(("prompt", "text", "last_assistant_message", "error", "reason"), "words"),
                **dict.fromkeys(("tool_input", "input"), {"command": "ls", "file_path": "a"}),  # noqa: RUF024
                **dict.fromkeys(("tool_name", "tool"), tool),
                "tool_use_id": str(number // 2),
                "tool_response": {"stdout": "out"},
                "timestamp": "2026-03-01T10:00:00Z",
                "cwd": str(project.root),
            }
            raw = json.dumps(with_odd_values(random, sample, 0.1)).encode()
            raw = with_odd_bytes(random, raw) if number % 5 == 0 else raw
            delivery = Delivery(agent, str(number), time.time(), None, raw)
            reply = handle(store.location, delivery, parse(raw), lambda: store)
            assert not reply or isinstance(json.loads(reply), dict)
            assert spool.waiting(store.location) == [], raw
        assert store.value("SELECT count(*) FROM steps") > 50
    errors = {entry["error"] for entry in diagnostics.recent(str(project / ".devs"))}
    assert [error for error in errors if not error.startswith("ValueError")] == []


def test_a_transcript_is_imported_in_part_or_refused(project, random, tmp_path):
    for number in range(60):
        name, path = f"s{number}", tmp_path / f"{number}.jsonl"
        sample = [
            ClaudeLines(name).turn("ask", f"{name}a").turn("again", f"{name}b"),
            CodexLines(name).prompt("ask").command(f"{name}a").tokens(9, 9).message("assistant", "done"),
            GeminiLines(name).prompt("ask").command(f"{name}a").reply("done"),
        ][number % 3]
        data = "".join(json.dumps(with_odd_values(random, record, 0.06)) + "\n" for record in sample.records).encode()
        path.write_bytes(with_odd_bytes(random, data) if number % 4 == 0 else data)
        with Recorder.open(project.root) as recorder, suppress(DevsError):
            recorder.imports.add([str(path)])
    assert project.sql("SELECT count(*) FROM tool_calls")[0][0] > 10


def test_no_ignore_file_or_index_stops_a_scan_or_brings_the_recorder_into_view(bare, random):
    bare.write({"src/a.py": "", "b.log": ""})
    bare.commit()
    index, rules = (bare / ".git/index").read_bytes(), b"*.log\n!keep.log\n/build/\n**/a/**/b\n[a-c]?.[!o]\n\\#x\\ \n"
    for _ in range(200):
        bare.write({random.choice((".gitignore", "src/.gitignore", ".devsignore")): with_odd_bytes(random, rules)})
        bare.write({".git/index": with_odd_bytes(random, index)})
        found = Rules(os.fsencode(bare.root))
        for path in (b"src/a.py", b"b.log", b"a/" * 30 + b"c", b"\xff[", b"build/x"):
            found.verdict(path, random.random() < 0.3)
        assert not found.in_view(b".devs", True) and not found.in_view(b".git", True)


def test_a_damaged_delta_is_never_read_as_a_version(project, random):
    base = b"".join(b"line %d\n" % number for number in range(500))
    versions = {sha256(data).digest(): data for data in (base, base + b"more", base[9:] + b"more")}
    with Recorder.open(project.root) as recorder:
        store, previous, refused = recorder._store, None, 0
        for data in versions.values():
            previous = (writer := contents.Writer(store)).put(data, previous)
            writer.flush()
        store.db.pragma("foreign_keys", False)
        for _ in range(600):
            store.db.execute("BEGIN")
            row, data = random.choice(store.rows("SELECT id, data FROM contents"))
            column, value = random.choice(
                [("data", with_odd_bytes(random, data))] * 5
                + [
                    (name, odd)
                    for name in ("data", "codec", "size", "base_id")
                    for odd in (random.choice([-1, 3, "x"]),)
                ]
            )
            store.db.execute(f"UPDATE contents SET {column} = ? WHERE id = ?", (value, row))
            sound = {}
            for digest in versions:
                with suppress(DevsError):
                    sound[digest] = contents.read(store, digest)
            assert sound.items() <= versions.items()
            assert {digest for digest, plain in contents.walk(store) if plain} >= sound.keys()
            refused += len(versions) - len(sound)
            store.db.execute("ROLLBACK")
    assert refused > 300


def test_recover_leaves_any_damaged_file_sound(project, step, random, home):
    for number in range(12):
        step({f"f{number % 3}": f"{number}\n" + "text\n" * 60})
    whole = project.state.read_bytes()
    for _ in range(4):
        damaged = bytearray(whole)
        for _ in range(random.choice((3, 300))):
            at, size = random.randrange(len(whole)), random.choice((1, 1, 1, 40, 900))
            damaged[at : at + size] = random.randbytes(size)
        shutil.rmtree(home / ".local")
        project.state.write_bytes(damaged)
        recover(project.root)
        with Recorder.open(project.root) as recorder:
            recorder.history.snapshot()
            assert recorder.timeline.log() and recorder.upkeep.verify().problems == []
