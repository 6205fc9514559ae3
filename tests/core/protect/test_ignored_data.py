"""Ignored data comes back, and what a tool can make again is left out."""

import os

import pytest

from devs.core.files.rebuildable import lies_in_rebuildable
from devs.core.protect import data, survey
from support.vaults import effects, holders, started, vault_of

FILES = {
    ".gitignore": "data/\n*.csv\n*.log\ndist/\n",
    "package.json": "{}",
    "data/a.txt": "alpha\n",
    "data/deep/b.txt": "beta\n",
    "src/results.csv": "1,2\n",
    "src/app.py": "pass\n",
}


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf data",
        "git clean -fdx -e .devs",
        "rm -rf src data .gitignore",
        "echo other > data/deep/b.txt; : > src/results.csv",
        "cp -p data/a.txt /dev/null; printf 'ALPHA\\n' > x; touch -r data/a.txt x; cp -p x data/a.txt; rm x",
        "rm -r data/deep; echo file > data/deep",
    ],
)
def test_one_undo_brings_back_what_a_call_destroyed(both_ways, bare, command):
    bare.write(FILES)
    (bare / "data/link").symlink_to("a.txt")
    (bare / "data/empty").mkdir(0o750)
    (bare / "data/a.txt").chmod(0o640)
    bare.commit()
    agent = started(bare, {})
    before = bare.tree()
    agent.shell(command)
    after = bare.tree()
    assert after != before

    bare.devs("undo", "--dry-run")
    assert bare.tree() == after
    bare.devs("undo")
    assert bare.tree() == before
    bare.devs("redo")
    assert bare.tree() == after


def test_what_a_person_changed_between_calls_is_what_comes_back(both_ways, bare):
    agent = started(bare, FILES)
    agent.shell("true")
    steps = bare.sql("SELECT count(*) FROM steps")[0][0]
    bare.write({"data/deep/b.txt": "edited by hand\n", "data/new/c.txt": "gamma\n"})
    before = bare.tree()
    step = agent.shell("rm -rf data")

    assert bare.sql("SELECT count(*) FROM steps")[0][0] == steps + 1
    assert effects(bare, step) == [("ignored", "data", "deleted", 1)]
    bare.devs("undo")
    assert bare.tree() == before


def test_logs_builds_and_new_data_are_no_side_effect(bare):
    agent = started(bare, {**FILES, "dist/app.js": "built", "run.log": "old", "node_modules/x/index.js": "x"})
    edit = agent.write("src/app.py", "edited\n")
    agent.shell("rm -r dist node_modules; echo > run.log; echo > data/c; echo 3,4 >> src/results.csv; touch data/*")

    assert bare.sql("SELECT * FROM side_effects") == []
    result = bare.json("undo")
    assert (result["steps"], result["notes"]) == ([edit], [])
    assert bare.read("src/results.csv") == "1,2\n3,4\n"
    assert holders(bare, b"built") == []


def test_data_that_changed_since_is_left_until_forced(bare):
    agent = started(bare, FILES)
    step = agent.shell("rm -rf data")
    bare.write({"data/a.txt": "mine\n"})

    assert f"devs undo {step} --force" in bare.devs("undo", status=3).out
    assert (bare.read("data/a.txt"), bare.read("data/deep/b.txt")) == ("mine\n", "beta\n")
    bare.devs("undo", step, "--force")
    assert bare.read("data/a.txt") == "alpha\n"
    bare.devs("redo")
    assert bare.read("data/a.txt") == "mine\n"


def test_a_turn_that_deleted_data_and_made_it_anew_is_undone_whole(bare):
    agent = started(bare, FILES)
    agent.shell("rm -rf data")
    agent.shell("sleep 0.02; mkdir data; echo generated > data/a.txt")
    bare.devs("undo", "--turn")
    assert bare.read("data/a.txt") == "alpha\n"


def test_a_file_too_large_for_the_record_comes_back(bare, monkeypatch):
    monkeypatch.setenv("DEVS_MAX_FILE_SIZE", "2KB")
    agent = started(bare, {"model.bin": "w" * 5000})
    agent.shell("echo > model.bin")
    bare.devs("undo")
    assert bare.read("model.bin") == "w" * 5000
    bare.devs("redo")
    assert bare.read("model.bin") == "\n"


def test_the_smallest_files_get_the_budget_and_undo_names_the_rest(bare, monkeypatch):
    monkeypatch.setenv("DEVS_PROTECT_SIZE", "10KB")
    agent = started(bare, {".gitignore": "data/\n", "data/large": "l" * 8000})
    bare.write({"data/small": "s" * 4000})
    with agent.call():
        bare.sh("rm -r data")

    assert "data/large: it was not protected" in bare.devs("undo", status=3).out
    assert os.listdir(bare / "data") == ["small"]


def test_an_older_copy_is_never_restored_for_one_that_was_not_made_in_time(bare, monkeypatch):
    agent = started(bare, FILES)
    bare.write({"data/a.txt": "newer\n"})
    monkeypatch.setattr(data, "COPY_SECONDS", -1)
    monkeypatch.setattr(data.copier, "start_in_background", lambda *_, **__: None)
    with agent.call():
        bare.sh("rm data/a.txt")

    assert "no time to copy it" in bare.devs("undo", status=3).out
    assert not (bare / "data/a.txt").exists()


def test_a_tree_of_too_many_files_is_named_as_not_protected(bare, monkeypatch):
    monkeypatch.setattr(survey, "MAX_TREE_ENTRIES", 110)
    agent = started(bare, {".gitignore": "data/\n", **{f"data/{n}": "x" for n in range(120)}})
    with agent.call():
        bare.sh("rm -r data")
    assert "too many files" in bare.devs("undo", status=3).out


def test_a_file_that_a_process_is_writing_is_not_replaced(bare):
    agent = started(bare, FILES)
    agent.shell("echo x > data/a.txt")
    with open(bare / "data/a.txt", "a"):
        assert "open for writing" in bare.devs("undo", status=3).out
    assert bare.read("data/a.txt") == "x\n"


def test_what_is_excluded_or_turned_off_is_not_copied(bare):
    agent = started(bare, {**FILES, ".devsignore": "data/deep/\n"})
    assert holders(bare, b"alpha") and not holders(bare, b"beta")
    assert vault_of(bare).stat().st_mode & 0o777 == 0o700
    bare.devs("config", "set", "protect", "false")
    assert effects(bare, agent.shell("rm -rf data")) == []


def test_a_vault_that_cannot_be_written_stops_nothing_and_undo_says_so(bare):
    vault_of(bare).parent.mkdir(parents=True)
    vault_of(bare).write_text("in the way")
    agent = started(bare, FILES)
    with agent.call():
        bare.sh("rm -r data src/app.py")
    assert "not protected" in bare.devs("undo", status=3).out
    assert bare.read("src/app.py") == "pass\n"


@pytest.mark.parametrize(
    ("path", "beside", "expected"),
    [
        ("dist/a.js", "package.json", True),
        ("dist/a.js", "notes.txt", False),
        ("bin/a.dll", "shop.csproj", True),
        ("anything/a", "anything/CACHEDIR.TAG", True),
        ("server.log.2.gz", "x", True),
        ("leveldb/000003.log", "x", False),
        ("user.logins", "x", False),
        (".terraform/providers/aws", "x", True),
        (".terraform/terraform.tfstate", "x", False),
    ],
)
def test_what_is_rebuildable(bare, path, beside, expected):
    bare.write({path: "", beside: ""})
    assert lies_in_rebuildable(bytes(bare.root), path.encode(), False) is expected


def test_ignored_hook_settings_are_replaced_only_when_named(bare):
    agent = started(bare, {".gitignore": ".codex/\n", ".codex/hooks.json": "{}"})
    step = agent.shell("echo [] > .codex/hooks.json")
    assert "hook settings" in bare.devs("undo", status=3).out
    bare.devs("undo", step, "--", ".codex/hooks.json")
    assert bare.read(".codex/hooks.json") == "{}"


def test_a_crowded_folder_does_not_cost_the_data_beside_it_its_copy(bare, monkeypatch):
    monkeypatch.setattr(survey, "MAX_TREE_ENTRIES", 110)
    agent = started(bare, {**FILES, **{f"data/images/all/{n}": "x" for n in range(120)}})
    with agent.call():
        bare.sh("rm -r data")
    assert "data/images/all: it was not protected: it holds too many files" in bare.devs("undo", status=3).out
    assert (bare.read("data/a.txt"), bare.read("data/deep/b.txt")) == ("alpha\n", "beta\n")


def test_logs_among_data_come_back_with_it_and_are_no_loss_alone(bare):
    logs = {"data/logs/loss.jsonl": "0.1\n", "data/train.log": "epoch 1\n", "data/old.log": "", "tmp/cache/x": ""}
    agent = started(bare, {**FILES, **logs, ".gitignore": "data/\ntmp/\n", "tmp/server.log": "up\n"})
    agent.shell("echo > data/train.log; rm -r data/old.log tmp")
    assert bare.sql("SELECT * FROM side_effects") == []

    before = bare.tree()
    agent.shell("rm -r data")
    bare.devs("undo")
    assert bare.tree() == before
