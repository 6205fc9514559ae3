"""The story of git commits: `review RANGE` and `show COMMIT`."""

import pytest

from support import Project
from support.quick import QuickAgent

OLD = "".join(f"line {number}\n" for number in range(1, 31))
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


@pytest.fixture
def agent(bare):
    """On the branch `work` it has made two commits, each for a prompt. Its pull brought one of upstream's."""
    bare.write({"app.py": OLD})
    bare.commit("base")
    bare.sh("git config user.name T; git config user.email t@example.com; git checkout -qb upstream")
    bare.write({"theirs.py": "their code\n"})
    bare.commit("Upstream's work")
    bare.git("checkout", "-qb", "work", "main")
    agent = QuickAgent(bare.init())
    agent.prompt("Shout line three")
    agent.first = agent.write("app.py", OLD.replace("line 3\n", "LINE THREE\n"))
    agent.shell("git commit -qam Shout")
    agent.prompt("Try something")
    agent.write("attempt.py", "never committed\n")
    agent.shell("rm attempt.py")
    agent.prompt(f"Add a helper\n```\n@everyone <img src=x> {TOKEN}")
    agent.second = agent.write("helper.py", "def helper(): pass\n")
    agent.shell("git add helper.py && git commit -qm 'Add `helper` @someone'")
    return agent


def asked(project, *command):
    return [prompt["text"].splitlines()[0] for prompt in project.json(*command)["prompts"]]


@pytest.mark.parametrize(
    "rewrite",
    [
        "true",
        "git commit -q --amend -m Reworded",
        "git rebase -q upstream",
        "git merge -q --no-edit upstream",
        "git reset -q --soft main && git commit -qm Squashed",
    ],
)
@pytest.mark.parametrize("by_agent", [False, True])
def test_the_story_outlives_a_rewrite_and_leaves_out_upstream(bare, agent, rewrite, by_agent):
    agent.prompt("Tidy the branch")
    (agent.shell if by_agent else bare.sh)(rewrite)
    found = bare.json("review", "main..HEAD")
    assert [file["path"] for file in found["files"]] == ["app.py", "helper.py"]
    assert {agent.first, agent.second} <= set(found["steps"])
    assert asked(bare, "review", "main..HEAD")[:2] == ["Shout line three", "Add a helper"]
    assert "Upstream" not in bare.devs("review", "main..HEAD", "--markdown").out


def test_show_gives_the_steps_and_prompts_behind_a_commit(bare, agent):
    bare.git("rebase", "-q", "upstream")
    assert asked(bare, "show", bare.git("rev-parse", "--short", "HEAD~").strip()) == ["Shout line three"]
    assert "Write helper.py" in bare.devs("show", "HEAD").out
    assert bare.json("show", "upstream")["steps"] == []
    assert "hint: " in bare.devs("show", "nothing", status=1).err


def test_an_edit_is_followed_into_a_file_that_upstream_renamed(bare, agent):
    bare.sh("git checkout -q upstream && git mv app.py main.py && git commit -qm Move && git rebase -q upstream work")
    assert asked(bare, "review", "upstream..work") == ["Shout line three", "Add a helper"]


def test_an_edit_is_followed_through_a_formatter(bare, agent):
    step = agent.write("page.js", "greet( 'you' )\n")
    bare.write({"page.js": 'greet("you");\n'})
    bare.commit("Greet")
    assert bare.json("show", "HEAD")["steps"] == [step]


def test_the_persons_own_commit_is_left_out(bare, agent):
    bare.write({"app.py": bare.read("app.py") + "written by hand\n"})
    bare.commit("Mine")
    found = bare.json("review", "main..HEAD")
    assert (len(found["commits"]), len(found["other_commits"]), found["files"][0]["added"]) == (2, 1, 1)


def test_a_line_that_others_happen_to_write_too_does_not_make_their_commit_the_agents(bare, agent, tmp_path):
    bare.write({"helper.py": bare.read("helper.py") * 2})
    bare.commit("The same line again")
    bare.devs("snapshot")
    bare.git("clone", "-q", "-b", "main", ".", str(tmp_path / "theirs"))
    theirs = Project(tmp_path / "theirs")
    theirs.write({"helper.py": "def helper(): pass\nimport first\nimport second\n"})
    theirs.commit("Their helper")
    bare.git("fetch", "-q", str(theirs.root), "main")
    assert bare.json("show", "HEAD")["steps"] == bare.json("show", "FETCH_HEAD")["steps"] == []


def test_a_commit_with_a_false_date_keeps_its_steps(bare, agent):
    step = agent.write("late.py", "written late\n")
    agent.shell("git add late.py && GIT_COMMITTER_DATE=2001-01-01T00:00:00 git commit -qm Late")
    assert step in bare.json("show", "HEAD")["steps"]


def test_markdown_masks_secrets_and_keeps_recorded_text_in_code(bare, agent):
    text = bare.devs("review", "main..HEAD", "--markdown").out
    assert TOKEN not in text
    assert "````text\nAdd a helper\n```\n@everyone <img src=x>" in text and "`` Add `helper` @someone ``" in text
