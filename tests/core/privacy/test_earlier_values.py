"""A value that an env file once held is masked on every surface, in any later process."""

import json

import pytest

from devs.cli.ui.answers import Answers
from devs.core.store.known_values import _VERSIONS
from support.quick import QuickAgent

OLD = "quiet-orange-badger"


@pytest.fixture
def leaked(bare):
    """The step that copied the value into an ordinary file, before it was replaced in `.env`."""
    bare.init({".gitignore": ".env\n", ".env": f"DOOR={OLD}\n"})
    agent = QuickAgent(bare)
    step = agent.shell("python3 -c \"print('door', open('.' + 'env').read()[5:])\" > settings.txt")
    bare.write({".env": "DOOR=another-long-value\n"})
    agent.prompt("go on")
    return step


def test_the_page_masks_it(bare, leaked):
    answers = Answers(str(bare.root))
    for question, query in (
        ("step", {"step": str(leaked)}),
        ("file", {"path": "settings.txt"}),
        ("search", {"q": "door"}),
    ):
        shown = json.dumps(answers.ask(question, query))
        assert "door [masked]" in shown and OLD not in shown, question


def test_the_record_masks_it(bare, leaked):
    QuickAgent(bare).prompt(f"it used to be {OLD}")
    assert bare.sql("SELECT text FROM messages")[-1] == ("it used to be [masked]",)


def test_the_page_masks_text_that_was_recorded_before_it_became_a_secret(project):
    QuickAgent(project).prompt(f"use {OLD} for the door")
    project.write({".env": f"DOOR={OLD}\n"})
    assert "use [masked] for the door" in json.dumps(Answers(str(project.root)).ask("steps", {}))


def test_finding_the_versions_does_not_read_the_whole_history(project):
    assert "env_versions" in project.sh(f'sqlite3 .devs/state.sqlite "EXPLAIN QUERY PLAN {_VERSIONS}"')


def test_what_goes_to_another_model_or_to_git_masks_it_too(bare):
    bare.write({".gitignore": ".env\n"})
    bare.commit()
    agent = QuickAgent(bare.init())
    agent.prompt(f"use {OLD} for the door")
    agent.shell(f"touch a # {OLD}")
    bare.write({".env": f"DOOR={OLD}\n"})
    briefing = bare.devs("resume").out
    bare.devs("git", "export")
    for text in (briefing, bare.git("log", "--branches")):
        assert "use [masked] for the door" in text and OLD not in text
