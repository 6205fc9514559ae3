"""Creating, listing and removing workspaces."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from devs.core import Recorder


def test_a_workspace_has_the_exact_files_and_stores_nothing_twice(main, create):
    main.write({b"caf\xe9 \n": b"\0\xff", "big": os.urandom(2_500_000), "run": "#!/bin/sh\n"})
    main.sh("mkdir empty && chmod 700 empty && chmod 777 run && ln -s /nowhere link")
    main.devs("snapshot")
    stored = main.sql("SELECT count(*) FROM contents")
    other = create(main)
    assert other.tree() == main.tree()
    assert other.json("files")["hash"] == main.json("files")["hash"]
    assert main.sql("SELECT count(*) FROM contents") == stored
    listed = other.json("workspace", "list")
    assert [(w["name"], w["parent"], w["current"]) for w in listed] == [("main", None, False), ("try", "main", True)]
    assert (listed[1]["base_step_id"], listed[1]["last_step_id"]) == (
        listed[0]["last_step_id"],
        other.last_step("snapshot"),
    )
    assert "* try" in other.devs("workspace", "list").out


def test_a_workspace_can_start_from_an_earlier_step(main, create, step):
    first = step(main, "echo one > src/a")
    step(main, "echo two > src/a; echo new > new")
    other = create(main, "try", "--from", first)
    assert other.read("src/a") == "one\n" and not (other / "new").exists()


def test_private_files_are_copied_only_on_request_and_stay_private(main, create):
    main.write({".env": "KEY=1\n"})
    assert not (create(main) / ".env").exists()
    assert create(main, "both", "--private").read(".env") == "KEY=1\n"
    assert main.sql("SELECT private FROM file_changes WHERE workspace = 'both' AND path = '.env'") == [(1,)]


@pytest.mark.parametrize(
    ("name", "directory", "cause"),
    [
        ("main", "../new", "already a workspace"),
        ("all", "../new", "every workspace"),
        ("a/b", "../new", "cannot name"),
        ("", "../new", "cannot name"),
        ("try", "src", "not empty"),
        ("try", "f", "not a folder"),
        ("try", "f/below", "cannot make"),
        ("try", ".devs/inside", "belongs to devs"),
    ],
)
def test_a_bad_name_or_folder_is_refused(main, name, directory, cause):
    before = main.tree()
    refusal = main.devs("workspace", "create", name, directory, status=1).err
    assert cause in refusal and "hint:" in refusal
    assert main.tree() == before and os.listdir(main.root.parent) == ["project"]


def test_a_pruned_step_leaves_no_half_made_workspace(main, step, prune):
    old = step(main, "echo old > z")
    step(main, "echo new > z")
    prune(main, "old\n")
    assert "z: content" in main.devs("workspace", "create", "try", "../try", "--from", old, status=1).err
    assert os.listdir(main.root.parent) == ["project"] and len(main.json("workspace", "list")) == 1


def test_dry_runs_change_nothing(main, create):
    assert main.json("workspace", "create", "try", "../try", "--dry-run")["files"] == 2
    assert os.listdir(main.root.parent) == ["project"]
    other = create(main)
    assert main.json("workspace", "remove", "try", "--dry-run")["files_deleted"] == 2
    assert other.tree() == main.tree() and other.json("workspace", "list")[1]["state"] == "present"


def test_a_workspace_inside_the_project_is_no_part_of_it(main, create, step):
    main.devs("snapshot", "start")
    inner = create(main, at=main / "attempts/one")
    step(inner, "echo inner > src/a")
    main.devs("restore", "start")
    assert inner.read("src/a") == "inner\n"
    assert main.sql("SELECT path FROM file_changes WHERE workspace = 'main' AND path LIKE 'attempts%'") == []


def test_agents_are_connected_as_they_are_here(repository, create):
    assert "connect claude" in repository.devs("workspace", "create", "alone", "../alone").out
    repository.devs("connect", "claude", "gemini")
    before = repository.tree()
    other = create(repository)
    assert "hook claude" in other.read(".claude/settings.local.json")
    assert "hook gemini" in other.read(".gemini/settings.json")
    assert repository.json("merge", "try")["omitted"] == [] and repository.tree() == before


def test_two_hooked_agents_work_in_two_workspaces_at_once(repository, create, worktree):
    sides = {"made": create(repository, "made"), "tree": worktree(repository)}

    def work(name):
        agent = sides[name].agent(name)
        for number in range(2):
            with agent.call():
                sides[name].write({f"{name}-{number}": name})

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, sides))
    changes = "SELECT c.workspace, path, certain FROM file_changes c JOIN tool_calls USING (step_id) ORDER BY path"
    assert repository.sql(changes) == [(name, f"{name}-{number}", 1) for name in sides for number in range(2)]
    sides["made"].devs("undo")
    for name in sides:
        repository.devs("merge", name)
    assert sorted(repository.tree()) == ["f", "made-0", "src", "src/a", "tree-0", "tree-1"]


def test_remove_records_unsaved_work_and_keeps_the_history(main, create):
    other = create(main)
    other.write({"src/a": "unsaved\n", ".env": "KEY=1\n"})
    removed = main.json("workspace", "remove", "try")
    last = removed["last_step_id"]
    assert not other.root.exists() and "up to 7 days" in removed["notes"][0]
    assert main.devs("show", f"{last}:.env").out == "KEY=1\n"
    assert [w["state"] for w in main.json("workspace", "list", "--all")] == ["present", "removed"]
    main.devs("merge", "try")
    assert main.read("src/a") == "unsaved\n"
    create(main)


def test_remove_leaves_what_the_recorder_does_not_hold(main, create, monkeypatch, prune):
    monkeypatch.setenv("DEVS_MAX_FILE_SIZE", "1KB")
    other = create(main)
    other.write({".gitignore": "*.db\n", "src/data.db": "rows", "large": "x" * 2000, "lib/.git/HEAD": "ref"})
    left = [one["path"] for one in main.json("workspace", "remove", "try", status=3)["omitted"]]
    assert left == ["large", "lib/.git", "src/data.db"]
    assert sorted(other.tree()) == ["large", "lib", "src", "src/data.db"] and other.read("lib/.git/HEAD") == "ref"
    assert "no recorder" in other.devs("log", status=1).err


def test_remove_leaves_a_file_whose_stored_copy_is_lost(main, create, step, prune):
    other = create(main)
    step(other, "echo only > only")
    prune(main, "only\n")
    main.devs("workspace", "remove", "try", status=3)
    assert list(other.tree()) == ["only"]


def test_remove_can_keep_the_files_and_refuses_what_is_still_needed(main, create):
    other = create(main)
    create(other, "deeper")
    assert "holds the recorder" in other.devs("workspace", "remove", "main", status=1).err
    assert "this workspace" in other.devs("workspace", "remove", "try", status=1).err
    assert "remove deeper" in main.devs("workspace", "remove", "try", status=1).err
    main.devs("workspace", "remove", "deeper")
    main.devs("workspace", "remove", "try", "--keep-files")
    assert other.tree() == main.tree() and not (other / ".devs").exists()


def test_remove_deletes_tool_caches_but_not_dependencies(main, create):
    create(main).write({"src/__pycache__/a.pyc": "", ".ruff_cache/CACHEDIR.TAG": ""})
    main.devs("workspace", "remove", "try")
    assert os.listdir(main.root.parent) == ["project"]
    kept = {"__pycache__/notes.txt": "mine", ".mypy_cache/untagged": "", "node_modules/patched.js": ""}
    other = create(main)
    other.write(kept)
    main.devs("workspace", "remove", "try", status=3)
    assert {path for path, (_, data) in other.tree().items() if data is not None} == set(kept)


def test_remove_takes_the_ignored_folders_of_files_that_it_holds(bare, create):
    bare.write({"dist/js/app.js": "one\n"})
    bare.commit()
    other = create(bare.init({".gitignore": "dist/\n"}))
    bare.devs("workspace", "remove", "try")
    assert not other.root.exists()


@pytest.mark.parametrize("kind", ["created", "worktree"])
def test_nothing_is_written_where_another_workspace_now_lies(repository, create, worktree, step, kind):
    beside = create(repository, "beside")
    beside.write({"src/new": ""})
    before = step(repository, "true")
    removal = step(repository, "rm -r src")
    inner = (create if kind == "created" else worktree)(repository, "inner", at=repository / "src")
    files = inner.tree()
    for command in (("undo", removal), ("restore", before), ("merge", "beside")):
        assert "another workspace" in repository.devs(*command, status=3).out
        assert inner.tree() == files


def test_an_edit_aimed_into_an_inner_workspace_gives_no_right_to_its_files(main, create):
    outer = create(main)
    inner = create(main, "inner", at=outer / "inner")
    edit = {"effect": "edit", "paths": ["inner/f"]}
    with Recorder.open(outer.root) as recorder, recorder.session("claude") as session, session.tool("Edit", {}, **edit):
        inner.write({"f": "edited\n"})
    outer.devs("undo", status=3)
    main.devs("workspace", "remove", "try", status=3)
    assert inner.read("f") == "edited\n"
