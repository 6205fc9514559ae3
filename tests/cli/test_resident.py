"""The resident recorder as a process: how it starts and ends, and what hooks do when it fails."""

import json
import mmap
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from devs.core import DevsError, Recorder, Resident
from devs.core.base.locate import Location
from devs.core.base.settings import Settings
from devs.core.client import control, launch, protocol
from devs.core.client.delivery import Delivery
from devs.core.hook.handle import handle_alone
from devs.core.platform import processes
from devs.core.resident import server
from support import DEVS, Project
from support.locks import write_lock
from support.resident import DirectAgent, eventually, watching

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these look at processes through /proc")
CHANGES = "SELECT kind, path, certain FROM file_changes JOIN steps ON id = step_id ORDER BY event_id"


def pid_of(project):
    return control.running(Location(str(project.root)))


def is_serving(project):
    return pid_of(project) and os.path.exists(protocol.socket_path(Location(str(project.root))))


@pytest.fixture
def self_starting(monkeypatch):
    monkeypatch.delenv("DEVS_WATCH")


def test_a_hook_starts_one_that_keeps_nothing_of_the_agents(project, agent, self_starting, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-secret")
    project.write({"devs/__init__.py": "raise SystemExit", "select.py": "raise SystemExit"})
    ours, theirs = os.pipe()
    payload = json.dumps(agent.payload("UserPromptSubmit", prompt="hello")).encode()
    project.spawn("hook", "claude", input=payload, pass_fds=[theirs])
    os.close(theirs)
    with open(ours, "rb") as pipe:
        assert pipe.read() == b""
    eventually(lambda: is_serving(project))
    pid = pid_of(project)
    assert os.readlink(f"/proc/{pid}/cwd") == "/" and os.getsid(pid) != os.getsid(0)
    assert b"made-up-secret" not in Path(f"/proc/{pid}/environ").read_bytes()
    assert os.stat(protocol.socket_folder()).st_mode & 0o777 == 0o700
    status = project.json("status")
    assert status["resident"] and status["recording"]
    assert "Stopped" in project.devs("watch", "--stop").out
    assert not project.json("status")["resident"]
    assert "No resident" in project.devs("watch", "--stop").out


def test_none_starts_when_turned_off_or_on_a_shared_mount(project, agent, monkeypatch):
    agent.prompt("hello")
    assert pid_of(project) is None
    monkeypatch.delenv("DEVS_WATCH")
    monkeypatch.setattr(control, "shared_file_system", lambda path: "nfs4")
    with Recorder.open(project.root) as recorder:
        assert not launch.start(recorder._store)
    assert "shared mount (nfs4)" in project.devs("watch", status=1).err


def test_a_socket_folder_that_others_can_enter_is_not_used(project, tmp_path, monkeypatch):
    (tmp_path / "sockets").mkdir()
    (tmp_path / "sockets").chmod(0o755)
    monkeypatch.setattr(protocol, "socket_folder", lambda: str(tmp_path / "sockets"))
    assert "not a private folder" in project.devs("watch", status=1).err


def test_it_serves_a_long_path_and_not_a_copy_of_it(tmp_path):
    project = Project(tmp_path.resolve() / ("long" * 40) / ("é" * 100)).init()
    with watching(project.root):
        DirectAgent(project, "s").write("a", "1")
        copy = Project(shutil.copytree(project.root, tmp_path / "copy"))
        copy.agent().write("b", "1")
        assert pid_of(copy) is None
    assert project.sql(CHANGES) == [("tool", "a", 1)]
    assert copy.sql(CHANGES) == [("tool", "a", 1), ("tool", "b", 1)]


def test_watch_alone_records_settled_edits_and_log_follows_them(project):
    command = [DEVS, "log", "--follow", "--json"]
    with watching(project.root), subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) as follower:
        try:
            assert json.loads(follower.stdout.readline())["kind"] == "snapshot"
            for draft in range(5):
                project.write({"notes": f"draft {draft}"})
            assert [change["path"] for change in project.json("status")["changes"]] == ["notes"]
            step = json.loads(follower.stdout.readline())
            follower.stdout.close()
            assert follower.wait(30) == 0
        finally:
            follower.kill()
    assert (step["kind"], project.devs("show", f"{step['id']}:notes").out) == ("outside", "draft 4")
    assert project.sql("SELECT origin FROM events WHERE kind = 'outside'") == [("watch",)]


@pytest.mark.parametrize("watch", ["0", "1"])
def test_a_long_command_is_recorded_as_it_goes(project, self_starting, monkeypatch, watch):
    monkeypatch.setenv("DEVS_WATCH", watch)
    command = [DEVS, "run", "sh", "-c", "echo 1 > a; read line; echo 2 > b"]
    with subprocess.Popen(command, cwd=project.root, stdin=subprocess.PIPE) as running:
        assert eventually(lambda: project.sql(CHANGES)) == [("tool", "a", 1)]
        assert (pid_of(project) is not None) == (watch == "1")
        running.communicate(b"\n")
    assert project.sql(CHANGES) == [("tool", "a", 1), ("tool", "b", 1)]


def test_each_hook_gets_the_settings_and_env_files_of_its_moment(project, monkeypatch):
    agent = DirectAgent(project, "s")
    with watching(project.root):
        agent.prompt("before")
        project.write({".env": "COLOUR=ultramarine-blue-77"})
        with agent.call("Grep", pattern="ultramarine-blue-77"):
            project.devs("config", "set", "max_file_size", "1KB")
        agent.write("large", "x" * 2000)
        monkeypatch.setenv("DEVS_AUTHOR_NAME", "Test")
        agent.prompt("after")
    assert project.sql("SELECT count(*) FROM events WHERE payload LIKE '%ultramarine%'") == [(0,)]
    assert project.sql("SELECT change FROM file_changes WHERE path = 'large'") == [("skipped",)]
    assert project.sql("SELECT author FROM steps WHERE kind = 'prompt'") == [(None,), ("Test",)]


@pytest.mark.parametrize("watcher", ["inotify", "watchfiles"])
def test_a_change_lost_to_a_full_queue_or_made_through_mmap_is_not_missed(bare, watcher):
    bare.init({"busy/a": "1", "busy/b": "1", "quiet/old": "1", "mapped/file": "1"})
    agent, queue = DirectAgent(bare, "s"), int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    with watching(bare.root, DEVS_WATCHER=watcher) as resident:
        with agent.call():
            resident.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, resident.pid, os.WSTOPPED)
            for number in range(queue + 100):  # in turn, or the kernel would merge them
                os.utime(bare / "busy" / "ab"[number % 2])
            bare.write({"quiet/new": "1"})
            resident.send_signal(signal.SIGCONT)
            time.sleep(0.3)  # with room in the queue again, nothing else is lost that could give it away
        assert bare.sql(CHANGES)[-1] == ("tool", "quiet/new", 1)
        with open(bare / "mapped/file", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            agent.prompt("go on")
            mapped[:] = b"2"
            agent.stop()
            assert bare.sql(CHANGES)[-1] == ("outside", "mapped/file", 1)


@pytest.mark.parametrize("what", [".", ".devs"])
def test_it_ends_when_its_project_or_recorder_is_deleted(project, what):
    with watching(project.root) as resident:
        DirectAgent(project, "s").prompt("hello")
        shutil.rmtree(project / what)
        assert resident.wait(30) == 0
        assert "deleted" in resident.stderr.read()
    assert not (project / what).exists()


def test_it_steps_aside_for_a_replaced_database(project, agent):
    with watching(project.root) as resident:
        DirectAgent(project, "s").prompt("lost with the old file")
        for file in (project / ".devs").glob("state.sqlite*"):
            file.unlink()
        project.init()
        agent.prompt("kept")
        assert resident.wait(30) == 0
    assert project.sql("SELECT text FROM messages") == [("kept",)]


def test_it_steps_aside_for_another_installation(project, monkeypatch):
    with watching(project.root) as resident:
        monkeypatch.setattr(protocol, "installation", lambda: ("elsewhere", 1, 1))
        assert protocol.ask(Location(str(project.root)), "hook") is None
        assert resident.wait(30) == 0
        assert "upgraded" in resident.stderr.read()


def test_one_that_started_by_itself_ends_when_idle(project, monkeypatch):
    monkeypatch.delenv("DEVS_WATCH")
    location = Location(str(project.root))
    monkeypatch.setattr(server, "_CHECK_SECONDS", 0.05)
    monkeypatch.setattr(server, "load_settings", lambda _: Settings(watch_idle_minutes=0.002))
    lock = control.claim(location)
    try:
        assert server.serve(location, lock, by_hand=False) == "it was idle"
    finally:
        control.release(lock)


def test_a_hook_ends_a_stuck_resident_and_records_its_event_once(project, agent):
    with watching(project.root) as resident:
        DirectAgent(project, agent.session).prompt("first")
        resident.send_signal(signal.SIGSTOP)
        agent.write("a", "1")
        assert resident.wait(30) == -signal.SIGKILL
    assert project.sql("SELECT tool, status FROM tool_calls") == [("Write", "ok")]
    assert project.sql(CHANGES) == [("tool", "a", 1)]


def test_a_resident_that_dies_between_commit_and_answer_doubles_nothing(project, agent):
    location, call = Location(str(project.root)), {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    with watching(project.root):
        for event in ("SessionStart", "PreToolUse", "PostToolUse", "PostToolUse", "Stop", "SessionEnd"):
            payload = agent.payload(event, **call)  # no ids, so only the hook's own key tells a repeat
            delivery = Delivery("claude", os.urandom(16).hex(), time.time(), None, json.dumps(payload).encode())
            assert protocol.deliver(location, delivery) is not None
            stored = project.sql("SELECT id, kind FROM events")
            handle_alone(location, delivery, payload)
            assert project.sql("SELECT id, kind FROM events") == stored, event
    assert project.sql("SELECT status FROM tool_calls") == [("ok",), ("ok",)]


def test_hooks_that_queue_behind_a_locked_database_wait_once_and_their_steps_appear(project):
    agents = [DirectAgent(project, f"s{number}") for number in range(16)]
    with watching(project.root):
        with write_lock(project), ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda agent: agent.prompt("hello"), agents))
            spooled = sorted(int(path.name[:20]) / 1e9 for path in (project / ".devs/spool").iterdir())
        # Each waiting in turn for even the least patience would spread them over nearly four seconds.
        assert len(spooled) == 16 and spooled[-1] - spooled[0] < 3
        agents[0].prompt("again")
        assert not list((project / ".devs/spool").iterdir())
    assert project.sql("SELECT count(*) FROM messages") == [(17,)]


def test_writers_and_readers_at_once_with_random_kills_lose_and_double_nothing(project, self_starting):
    chance, done, returned, killed = random.Random(1), threading.Event(), [], []

    def write(number):
        agent = project.agent(f"writer-{number}")
        for turn in range(4):
            project.write({f"{number}/{turn}": "1"})
            # Without an id or a turn, only the hook's own key keeps a second attempt from being a second call.
            text, hook = f"echo {number} {turn}", [DEVS, "hook", "claude"]
            payload = agent.payload("PostToolUse", tool_name="Bash", tool_input={"command": text})
            with subprocess.Popen(hook, stdin=subprocess.PIPE) as process:
                process.stdin.write(json.dumps(payload).encode())
                process.stdin.close()
                if chance.random() < 0.2:
                    time.sleep(chance.random() * 0.3)
                    process.kill()
            returned.extend([text] if process.returncode == 0 else [])

    def read():
        while not done.wait(0.1):
            with Recorder.open(project.root) as recorder:
                assert recorder.timeline.log(limit=5)

    def kill_residents():
        while not done.wait(0.1 + chance.random() * 0.3):
            if is_serving(project) and (pid := pid_of(project)):
                time.sleep(chance.random() * 0.1)
                killed.append(pid)
                control.kill(Location(str(project.root)))

    project.agent().prompt("begin")
    eventually(lambda: is_serving(project))
    with ThreadPoolExecutor(21) as pool:
        others = [pool.submit(work) for work in (read, read, read, read, kill_residents)]
        try:
            list(pool.map(write, range(16)))
        finally:
            done.set()
    assert [other.result() for other in others] and killed and len(returned) > 32
    Resident(project.root).stop()
    stored = [command for (command,) in project.sql("SELECT command FROM tool_calls")]
    assert len(stored) == len(set(stored)) and set(stored) >= set(returned)
    eventually(lambda: not any(map(processes.identify, killed)))


def test_following_gives_each_step_as_it_begins_and_grows_and_can_be_resumed(project):
    with Recorder.open(project.root) as reader, Recorder.open(project.root) as writer, writer.session("a") as session:
        follower, tools = reader.follow(), reader.follow(kind="tool", timeout=0)
        assert follower.poll() == []
        prompt = session.prompt("hello")
        with session.tool("work") as call:
            assert [(step.id, step.status) for step in follower.poll()] == [(prompt, None), (call.step, "running")]
            project.write({"a": "1"})
        [ended] = reader.follow(follower.position, timeout=0)
        assert (ended.id, ended.status, ended.files[0].path) == (call.step, "ok", "a")
        assert list(tools) == [ended]
        replies = [session.reply(str(number)) for number in range(600)]
        assert [step.id for step in reader.follow(str(call.step), timeout=0)] == replies
        with pytest.raises(DevsError):
            reader.follow(session="no-such-session")
