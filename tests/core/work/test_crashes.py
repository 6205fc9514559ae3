"""A crash stays on offer until it is resumed or discarded, or its files are worked on again."""

import pytest

from devs.core import Recorder
from support.quick import QuickAgent


@pytest.fixture
def crash(project):
    with Recorder.open(project.root) as recorder, pytest.raises(KeyboardInterrupt), recorder.session("bot") as session:
        session.prompt("Migrate the users")
        with session.tool("Bash", command="./migrate"):
            project.write({"half.sql": "half"})
            raise KeyboardInterrupt
    return session.id


def later_session(project, name="later", writes=None, ends=True):
    agent = QuickAgent(project, name)
    agent.begin()
    agent.prompt("Something else")
    if writes:
        agent.write(writes, "new")
    agent.stop()
    if ends:
        agent.hook("SessionEnd")


def is_offered(project, crash):
    in_status = project.json("status")["interrupted_session"] == crash
    assert ("Migrate the users" in project.devs("resume", status=None).out) == in_status
    return in_status


@pytest.mark.parametrize(("writes", "ends"), [(None, True), (None, False), ("unrelated", True)])
def test_other_work_does_not_hide_it(project, crash, writes, ends):
    later_session(project, writes=writes, ends=ends)
    assert is_offered(project, crash)


def test_many_sessions_do_not_hide_it(project, crash, monkeypatch):
    monkeypatch.setattr("devs.core.work.briefing.unfinished._MAX_CANDIDATES", 2)
    for number in range(3):
        later_session(project, f"later-{number}")
    assert is_offered(project, crash)


def test_work_on_its_files_ends_the_offer(project, crash):
    later_session(project)
    later_session(project, "third", writes="half.sql")
    assert not is_offered(project, crash)


def test_discarding_ends_the_offer(project, crash):
    later_session(project)
    project.devs("resume", "--discard")
    assert not is_offered(project, crash)
