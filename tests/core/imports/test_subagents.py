"""A Gemini CLI subagent's file does not name its parent. The parent's call names the subagent."""

from itertools import permutations

import pytest

from support.transcripts import GeminiLines

FAMILY = "SELECT c.external_id, p.external_id FROM sessions c LEFT JOIN sessions p ON p.id = c.parent_id ORDER BY 1"
UNDER = "SELECT s.summary, p.summary FROM steps s JOIN steps p ON p.id = s.prompt_id WHERE s.kind = 'message'"


def child():
    return GeminiLines("child", kind="subagent").prompt("Count").reply("Counted")


@pytest.mark.parametrize(
    "order",
    [*permutations(["parent", "loose"]), *permutations(["parent", "loose", "chats/parent/child"])],
    ids=" ".join,
)
def test_a_subagent_is_linked_and_stored_once_in_any_order(project, tmp_path, order):
    parent = GeminiLines("parent").prompt("One").delegate("child").prompt("Two")
    for name in order * 2:
        project.devs("import", (parent if name == "parent" else child()).write(tmp_path / f"{name}.jsonl"))
    assert project.sql(FAMILY) == [("child", "parent"), ("parent", None)]
    assert project.sql("SELECT external_id FROM session_rows WHERE is_subagent") == [("child",)]
    assert project.sql("SELECT DISTINCT status FROM sessions") == [("completed",)]
    assert project.sql("SELECT count(*) FROM messages WHERE text = 'Counted'") == [(1,)]
    assert project.sql(UNDER) == [("Count", "One"), ("Counted", "One")]


def test_a_call_links_only_the_subagent_that_it_names_and_makes_up_none(project, tmp_path):
    parent = GeminiLines("parent").prompt("One").delegate("absent").delegate("parent")
    project.devs("import", child().write(tmp_path / "child.jsonl"), parent.write(tmp_path / "parent.jsonl"))
    assert project.sql(FAMILY) == [("child", None), ("parent", None)]


def test_an_erased_subagent_does_not_come_back(project, tmp_path):
    parent = GeminiLines("parent").prompt("One").delegate("child").write(tmp_path / "parent.jsonl")
    project.devs("import", parent, child().write(tmp_path / "child.jsonl"))
    project.devs("erase", "--session", "parent", "--yes")
    project.devs("import", child().write(tmp_path / "copy.jsonl"))
    assert project.sql("SELECT count(*) FROM messages WHERE text = 'Counted'") == [(0,)]
