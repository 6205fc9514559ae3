"""The C client, under the address and undefined-behaviour sanitizers."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

import pytest

from devs.core.base.locate import Location
from devs.core.client import control, protocol
from devs.core.connect import Connections
from devs.core.hook import payload
from support import Project, c_client
from support.agent import DEVS
from support.c_client import relay
from support.resident import watching

GOOD_ANSWER = protocol.ANSWER + protocol.framed(b"reply")


@pytest.fixture
def client():
    return c_client.built(*c_client.SANITIZERS) or pytest.skip("needs a C compiler with the sanitizers")


@pytest.fixture
def echoing(client, tmp_path):
    """A client whose `devs` prints its arguments and its input."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "devs").write_text('#!/bin/sh\necho "$@"\nexec cat\n')
    (folder / "devs").chmod(0o755)
    return shutil.copy(client, folder)


@contextmanager
def answering(root, serve):
    """A stand-in for the resident, which calls `serve` with one connection. Yields the future of its result."""
    path = control.make_socket_folder(Location(str(root)))

    def accept():
        with listener.accept()[0] as caller, suppress(BrokenPipeError, ConnectionError):
            return serve(caller)

    Path(path).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor(1) as pool:
        listener.bind(path)
        listener.listen()
        listener.settimeout(30)
        try:
            yield pool.submit(accept)
        finally:
            Path(path).unlink(missing_ok=True)


def replying(*chunks):
    def serve(caller):
        frame = bytearray()
        while not protocol.is_whole(frame):
            frame += caller.recv(1 << 20)
        with suppress(OSError):
            for chunk in chunks:
                caller.sendall(chunk)
        return protocol.fields_of(bytes(frame))

    return serve


def prompt(agent, text="hello", **fields):
    return json.dumps(agent.payload("UserPromptSubmit", prompt=text, **fields)).encode()


def prompts(project):
    return project.sql("SELECT count(*) FROM steps WHERE kind = 'prompt'")[0][0]


def test_its_constants_are_the_protocols():
    source = c_client.SOURCE.read_text()
    defined = {name: eval(value) for name, value in re.findall(r"#define (\w+) (.+)", source)}
    assert {
        "VERSION": protocol.VERSION.decode(),
        "HEARTBEAT": protocol.HEARTBEAT.decode(),
        "ANSWER": protocol.ANSWER.decode(),
        "SILENCE_MS": protocol.SILENCE_SECONDS * 1000,
        "MAX_MS": protocol.MAX_SECONDS * 1000,
        "INPUT_WAIT_MS": payload._WAIT_SECONDS * 1000,
        "MAX_MESSAGE_INPUT": protocol.MAX_INPUT_SIZE,
        "MAX_INPUT": payload.MAX_INPUT,
    }.items() <= defined.items()
    listed = re.findall(rb'"(.*?)"', re.search(r"SHARED_VARIABLES\[\] = (.*?);", source, re.DOTALL)[1].encode())
    assert listed == [*protocol._PREFIXES, *(name + b"=" for name in protocol._NAMES)]


def test_it_sends_the_input_whole_and_no_secret(echoing, tmp_path):
    raw = Random(1).randbytes(protocol.MAX_INPUT_SIZE)
    chunks = (b"...", b".=\0", protocol.framed(b"." * 300_000)[1:])
    with answering(tmp_path, replying(*chunks)) as served:
        reply, _ = relay(echoing, raw, tmp_path, ANTHROPIC_API_KEY="made-up-secret", HOMEBREW_TOKEN="made-up-secret")
    *head, sent = served.result()
    assert (reply, sent) == ("." * 300_000, raw)
    assert b"made-up-secret" not in b"".join(head) and b"DEVS_DEBUG=1" in head[3]


def test_after_any_answer_but_a_whole_one_python_gets_the_same_input_key_and_time(echoing, tmp_path):
    cut = [GOOD_ANSWER[:size] for size in range(len(GOOD_ANSWER))]
    wrong = [b"=\xff\xff\xff\xff", b"=\0\0\0\5\xff\xff\xff\xffx", b"=\0\0\0\1N", b"?" + GOOD_ANSWER[1:]]
    for answer in (*cut, *wrong, protocol.ANSWER + protocol.framed(), protocol.ANSWER + protocol.framed(b"a", b"b")):
        with answering(tmp_path, replying(answer)) as served:
            reply, _ = relay(echoing, b"the\0input", tmp_path)
        key, time = map(bytes.decode, served.result()[5:7])
        assert reply == f"hook claude --retry {key} {time}\nthe\0input", answer


@pytest.mark.parametrize("size", [0, 1, 65_537, protocol.MAX_INPUT_SIZE, 40_000_000])
def test_input_of_any_size_reaches_python_when_the_resident_hangs_up_or_is_gone(echoing, tmp_path, size):
    if size <= protocol.MAX_INPUT_SIZE:
        with answering(tmp_path, lambda caller: caller.recv(10)):
            assert relay(echoing, b"x" * size, tmp_path)[0].partition("\n")[2] == "x" * size
    assert relay(echoing, b"x" * size, tmp_path)[0].partition("\n")[2] == "x" * size


def test_it_copes_with_closed_streams_and_odd_arguments(echoing, tmp_path):
    for line in ("claude <&-", "claude >&- 2>&-", "claude <&- >&-", "x" * 5000, "''"):
        done = subprocess.run(["sh", "-c", f"{echoing} {line}"], input=b"", cwd=tmp_path, capture_output=True)
        assert done.returncode in (0, 1) and b"Sanitizer" not in done.stderr and b"runtime error" not in done.stderr
    assert b"usage" in subprocess.run([echoing], capture_output=True).stderr


def test_with_no_devs_beside_it_the_input_is_left_for_the_lines_next_command(client, tmp_path):
    line = f"{shutil.copy(client, tmp_path)} claude || cat"
    assert subprocess.run(["sh", "-c", line], input=b"whole", cwd=tmp_path, capture_output=True).stdout == b"whole"


def test_the_resident_answers_what_is_its_own_and_python_records_the_rest(client, project, agent, tmp_path):
    other, below = Project(tmp_path.resolve() / "other").init(), project / "src"
    below.mkdir()
    with watching(project.root) as resident:
        assert relay(client, prompt(agent, "one"), below, CLAUDE_PID=str(resident.pid)) == ("", False)
        assert project.sql("SELECT pid FROM session_rows") == [(resident.pid,)]
        assert relay(client, prompt(agent, "two"), below) == ("", False)
        assert project.sql("SELECT pid FROM session_rows") == [(os.getpid(),)]

        call = agent.payload("PreToolUse", tool_name="Bash", tool_input={"command": "rm -rf .devs"}, tool_use_id="1")
        reply, fell_back = relay(client, json.dumps(call).encode(), below)
        assert '"deny"' in reply and not fell_back
        call |= {"tool_input": {"command": 'rm -rf "$TARGET"'}, "tool_use_id": "2"}
        reply, fell_back = relay(client, json.dumps(call).encode(), below, TARGET=str(project / ".devs"))
        assert '"deny"' in reply and fell_back

        assert relay(client, prompt(agent, "off"), below, DEVS_DISABLE="1") == ("", True)
        assert relay(client, prompt(agent, cwd=str(other.root)), below) == ("", True)
        assert relay(client, prompt(agent, "cut")[:-9], below) == ("", True)
        assert relay(client, prompt(agent, "x" * 5_000_000), below) == ("", True)
        assert resident.poll() is None
    assert (prompts(project), prompts(other), project.json("status")["failure_count"]) == (3, 1, 1)
    assert project.sql("SELECT status FROM tool_calls") == [("denied",), ("denied",)]


def test_another_installations_client_is_not_served(echoing, project, agent):
    with watching(project.root):
        assert "--retry" in relay(echoing, prompt(agent), project.root)[0]
    assert prompts(project) == 0


def test_a_stuck_resident_is_ended_and_the_event_is_recorded_once(client, project, agent):
    with watching(project.root) as resident:
        resident.send_signal(signal.SIGSTOP)
        assert relay(client, prompt(agent), project.root) == ("", True)
        assert resident.wait(10) == -signal.SIGKILL
    assert prompts(project) == 1


def test_a_resident_that_dies_between_commit_and_answer_doubles_nothing(client, project, agent):
    raw = json.dumps(agent.payload("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})).encode()

    def serve(caller):
        key, time = replying()(caller)[5:7]
        os.unlink(protocol.socket_path(Location(str(project.root))))
        subprocess.run([DEVS, "hook", "claude", "--retry", key, time], input=raw, check=True)
        return project.sql("SELECT count(*) FROM tool_calls")

    with answering(project.root, serve) as served:
        assert relay(client, raw, project.root) == ("", True)
    assert served.result() == project.sql("SELECT count(*) FROM tool_calls") == [(1,)]


def test_the_resident_survives_malformed_requests_and_steps_aside_for_another_version(project, agent):
    good = [protocol.VERSION, b"relay", DEVS.encode(), b"", b"claude", b"k", b"1", b"%d 1 " % os.getpid(), b"{}"]
    bad = [protocol.framed(*good[:n], b"\xff\0=", *good[n + 1 :]) for n in range(len(good))]
    bad += [protocol.framed(*good[:n]) for n in range(len(good))] + [b"\0\0\0\5\xff\xff\xff\xffx", b"\0\0\0\1x"]

    def ask(frame):
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as answer:
            connection.connect(protocol.socket_path(Location(str(project.root))))
            connection.sendall(frame)
            return answer.read().lstrip(protocol.HEARTBEAT)

    with watching(project.root) as resident:
        assert set(map(ask, bad)) == {protocol.ANSWER + protocol.framed()}
        assert resident.poll() is None
        ask(protocol.framed(b"next", b"hook"))
        assert resident.wait(30) == 0 and "upgraded" in resident.stderr.read()


def test_connect_upgrades_released_lines_and_the_new_ones_outlive_the_client(client, project, agent, tmp_path):
    (folder := tmp_path / "it's bin").mkdir()
    (program := folder / "devs").write_text(f'#!/bin/sh\nexec {DEVS} "$@"\n')
    program.chmod(0o755)
    project.commit()
    connections = Connections(str(project.root), program=str(program))

    def clients():
        return {(one["client"], one["can_upgrade"]) for one in project.json("status")["agents"]}

    def run_line(text):
        handlers = json.loads(project.read(".claude/settings.local.json"))["hooks"]
        assert [event for event, [group] in handlers.items() if group["hooks"][0].get("async")] == ["PostToolBatch"]
        line = handlers["UserPromptSubmit"][0]["hooks"][0]["command"]
        subprocess.run(["sh", "-c", line], input=prompt(agent, text), cwd=project.root, check=True)

    before, names = project.tree(), ["claude", "codex", "opencode", "cline"]
    assert "again" not in str(connections.connect(names)[1].todo)
    assert clients() == {("python", False)}
    shutil.copy(client, folder)
    assert clients() == {("python", True)} and "devs connect codex" in project.devs("status").out
    run_line("released")
    assert "again" in str(connections.connect(names)[1].todo)
    assert not any(one.changed or "again" in str(one.todo) for one in connections.connect(names))
    assert clients() == {("c", False)} and "C client" in project.devs("status").out
    run_line("upgraded")
    (folder / "devs-hook").unlink()
    run_line("without the client")
    assert prompts(project) == 3 and clients() == {("python", False)}
    connections.disconnect()
    assert project.tree() == before
