"""Drift and merge."""

import os
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from devs.core import Recorder
from devs.core.workspaces.bases import protected_events
from support import Project


def lines(workspace, *numbers):
    return [workspace.read("f").splitlines()[number - 1] for number in numbers]


def test_drift_shows_each_side_and_the_conflicts(main, create, edit):
    other = create(main)
    edit(main, 1, "ours")
    edit(other, 1, "theirs")
    main.write({"mine": ""})
    other.sh("rm src/a")
    drift = main.json("drift", "try")
    assert [(f["path"], f["ours"], f["theirs"], f["conflict"]) for f in drift["files"]] == [
        ("f", "modified", "modified", "line 1 was changed on both sides"),
        ("mine", "added", None, None),
        ("src/a", None, "deleted", None),
    ]
    assert "1 file would conflict" in other.devs("drift", "main").out


def test_merge_brings_every_kind_of_change_and_undo_takes_it_back(main, create, edit, step):
    other = create(main)
    edit(other, 10, "theirs")
    other.write({"picture": b"\0\1\2", ".env": "KEY=1\n"})
    other.sh("rm -r src; chmod +x f; ln -s f link; mkdir empty")
    step(main, "sed -i 1s/.*/ours/ f")
    before, theirs = main.tree(), other.tree()
    merged = main.json("merge", "try")
    assert lines(main, 1, 10) == ["ours", "theirs"] and os.access(main / "f", os.X_OK)
    assert sorted(main.tree()) == ["empty", "f", "link", "picture"] and ".env" in merged["notes"][0]
    assert main.json("undo")["steps"] == [merged["step"]]
    assert (main.tree(), other.tree()) == (before, theirs)


@pytest.mark.parametrize(
    ("flag", "status", "first"), [("--ours", 0, "ours"), ("--theirs", 0, "theirs"), ("--markers", 3, "<<<<<<< main")]
)
def test_a_conflict_changes_nothing_unless_a_flag_says_how(main, create, edit, flag, status, first):
    other = create(main)
    edit(main, 1, "ours")
    edit(other, 1, "theirs")
    edit(other, 10, "clean")
    before = main.tree()
    assert "f line 1 was changed on both sides" in main.devs("merge", "try", status=1).err
    assert main.tree() == before
    main.devs("merge", "try", flag, status=status)
    assert lines(main, 1, 0) == [first, "clean"]
    assert main.json("merge", "try")["step"] is None


def test_a_conflict_that_cannot_hold_markers_comes_up_again(main, create):
    other = create(main)
    main.sh("rm src/a")
    other.write({"src/a": "changed\n", "new": ""})
    main.devs("merge", "try", "--markers", status=3)
    assert "src/a was deleted in main and changed in try" in main.devs("merge", "try", status=1).err
    main.devs("merge", "try", "--theirs")
    assert main.read("src/a") == "changed\n"


def test_a_file_against_a_folder_is_a_conflict(main, create):
    other = create(main)
    main.sh("rm -r src; echo file > src")
    other.write({"src/b": "b\n"})
    assert "src is a file on one side" in main.devs("merge", "try", status=1).err
    assert "src is a file on one side" in other.devs("merge", "main", status=1).err
    main.devs("merge", "try", "--markers", status=3)
    main.sh("rm src")
    main.devs("merge", "try")
    assert main.read("src/b") == "b\n"


def test_repeated_merges_in_both_directions_move_the_base(main, create, edit):
    other = create(main)
    for source, target, name, text in [
        (other, main, "try", "one"),
        (main, other, "main", "two"),
        (other, main, "try", "line 1"),
    ]:
        edit(source, 1, text)
        target.devs("merge", name)
        assert target.tree() == source.tree()


def test_a_merge_of_the_same_change_on_both_sides_moves_the_base(main, create):
    other = create(main)
    assert main.json("merge", "try")["step"] is None
    for workspace in (main, other):
        workspace.sh("rm src/a")
    main.devs("merge", "try")
    main.write({"src/a": "back\n"})
    other.devs("merge", "main")
    assert other.read("src/a") == "back\n"


def test_undo_and_redo_of_a_merge_keep_the_base_right(main, create, edit):
    other = create(main)
    edit(other, 1, "one")
    other.write({"new": "new\n"})
    main.devs("undo", main.json("merge", "try")["step"])
    assert [f["theirs"] for f in main.json("drift", "try")["files"]] == ["modified", "added"]
    main.devs("redo")
    edit(other, 1, "two")
    other.write({"new": "newer\n"})
    main.devs("undo", main.json("merge", "try")["step"], "--", "new")
    edit(main, 1, "mine")
    main.devs("merge", "try")
    assert (lines(main, 1), main.read("new")) == (["mine"], "newer\n")


def test_a_merge_that_changed_no_file_can_be_undone(main, create, edit):
    other = create(main)
    edit(main, 1, "ours")
    edit(other, 1, "theirs")
    main.devs("merge", "try", "--ours")
    main.devs("undo")
    assert main.json("drift", "try")["conflicts"] == ["f"]


def test_what_was_not_copied_or_is_ignored_there_is_not_deleted(main, create, monkeypatch):
    monkeypatch.setenv("DEVS_MAX_FILE_SIZE", "1KB")
    main.write({".env": "KEY=1\n", "large": "x" * 2000})
    main.devs("workspace", "create", "try", "../try", status=3)
    Project(main.root.parent / "try").write({".gitignore": "src/\n"})
    main.devs("merge", "try")
    assert sorted(main.tree()) == [".env", ".gitignore", "f", "large", "src", "src/a"]


def test_an_ignored_file_that_git_tracks_is_merged_back(bare, create):
    bare.write({"dist/app.js": "one\n"})
    bare.commit()
    other = create(bare.init({".gitignore": "dist/\n"}))
    other.write({"dist/app.js": "two\n"})
    bare.devs("merge", "try")
    assert bare.read("dist/app.js") == "two\n"


def test_a_pruned_base_is_a_conflict_with_a_cause(main, create, prune):
    other = create(main)
    main.write({"src/a": "ours\n"})
    other.write({"src/a": "theirs\n"})
    main.devs("drift", "try")
    prune(main, "a\n")
    assert "its base was pruned" in main.devs("merge", "try", status=1).err
    main.devs("merge", "try", "--theirs")
    assert main.read("src/a") == "theirs\n"


def test_bases_are_protected_while_the_workspace_lives(main, create):
    create(main).write({"new": ""})
    main.devs("merge", "try")
    with Recorder.open(main.root) as recorder:
        assert [workspace for workspace, _ in protected_events(recorder._store)] == [1, 2]
        recorder.workspaces.remove("try")
        assert protected_events(recorder._store) == []


def test_only_a_parent_and_its_child_merge(main, create):
    one, _ = create(main, "one"), create(main, "two")
    for name, cause in (("two", "merge through main"), ("one", "this workspace"), ("none", "no workspace")):
        assert cause in one.devs("merge", name, status=1).err
    one.devs("merge", "main", "--ours", "--theirs", status=2)


def test_a_worktree_merges_from_the_commit_where_the_branches_parted(repository, worktree, edit):
    tree = worktree(repository)
    edit(tree, 10, "before it joined")
    tree.commit()
    tree.sh("rm src/a")
    edit(repository, 1, "ours")
    repository.commit()
    repository.write({"untracked": ""})
    index = (repository / ".git/index").read_bytes()
    repository.devs("merge", "tree")
    assert lines(repository, 1, 10) == ["ours", "before it joined"]
    assert sorted(repository.tree()) == ["f", "src", "untracked"] and (repository / ".git/index").read_bytes() == index
    edit(tree, 10, "again")
    repository.devs("merge", "tree")
    assert lines(repository, 1, 10) == ["ours", "again"]


def test_a_merge_made_by_git_moves_a_worktrees_base(repository, worktree, edit):
    tree = worktree(repository)
    tree.devs("log")
    edit(repository, 1, "one")
    repository.commit()
    tree.git("merge", "-q", "main")
    edit(tree, 1, "two")
    repository.devs("merge", "tree")
    assert lines(repository, 1) == ["two"]


def test_a_worktrees_base_has_the_line_ends_of_a_checkout(bare, worktree):
    bare.write({".gitattributes": "f text eol=crlf\n", "f": "1\r\n2\r\n3\r\n"})
    bare.commit()
    tree = worktree(bare.init())
    bare.write({"f": "one\r\n2\r\n3\r\n"})
    tree.write({"f": "1\r\n2\r\nthree\r\n"})
    tree.devs("merge", "main")
    assert tree.read("f") == "one\r\n2\r\nthree\r\n"


def test_a_sparse_worktree_deletes_nothing_that_it_left_out(repository, worktree):
    tree = worktree(repository)
    tree.git("sparse-checkout", "set", "other")
    assert current_paths(tree) == ["f"]
    repository.devs("merge", "tree")
    assert repository.read("src/a") == "a\n"


def test_a_sparse_worktree_that_is_gone_deletes_nothing_that_it_never_had(repository, worktree):
    tree = worktree(repository)
    tree.git("sparse-checkout", "set", "other")
    tree.sh("rm f; touch new")
    tree.commit()
    repository.devs("workspace", "remove", "tree")
    repository.devs("merge", "tree")
    assert sorted(repository.tree()) == ["new", "src", "src/a"]


def test_a_private_file_neither_comes_over_nor_is_overwritten_under_a_public_name(main, create, step):
    other = create(main)
    step(other, "echo KEY=secret > .env")
    step(other, "cp .env src/a")
    assert "src/a" in main.json("merge", "try")["notes"][0] and main.read("src/a") == "a\n"
    main.write({"src/a": "changed\n"})
    other.devs("merge", "main", "--theirs")
    assert other.read("src/a") == "KEY=secret\n"


def current_paths(workspace):
    return [entry["path"] for entry in workspace.json("files")["files"]]


PATHS = ("a", "b", "d/c", "d/e/f")
CHANGES = st.lists(
    st.tuples(
        st.sampled_from(PATHS),
        st.sampled_from(("edit", "edit", "edit", "insert", "cut", "delete", "chmod", "link", "binary", "folder")),
        st.integers(0, 11),
    ),
    min_size=1,
    max_size=3,
)


def change(workspace, changes, tag):
    for number, (name, how, line) in enumerate(changes):
        path, text = workspace / name, f"{tag} {number}\n"
        if path.is_file() and not path.is_symlink() and how in ("edit", "insert", "cut", "chmod"):
            rows = path.read_text().splitlines(keepends=True)
            rows[line : line + (how != "insert")] = [text] * (how != "cut")
            path.chmod(0o755) if how == "chmod" else path.write_text("".join(rows))
            continue
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        if how == "link":
            path.symlink_to(tag)
        elif how != "delete":
            workspace.write({f"{name}/inside" if how == "folder" else name: "\0" * (how == "binary") + text})


def files(workspace):
    return {path: entry for path, entry in workspace.tree().items() if entry[1] is not None}


@settings(max_examples=25, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(rounds=st.lists(st.tuples(CHANGES, CHANGES, st.booleans()), min_size=1, max_size=3))
def test_merges_agree_with_git(tmp_path_factory, rounds):
    top = tmp_path_factory.mktemp("agree").resolve()
    start = {path: "".join(f"{path} {line}\n" for line in range(12)) for path in PATHS}
    ours, git = Project(top / "main").init(start), Project(top / "git")
    ours.devs("workspace", "create", "try", top / "try")
    git.write(start)
    git.commit()
    git.git("worktree", "add", "-q", "-b", "try", "../git-try")
    sides = {"main": (ours, git), "try": (Project(top / "try"), Project(top / "git-try"))}
    for number, (*changes, homewards) in enumerate(rounds):
        for (name, pair), wanted in zip(sides.items(), changes, strict=True):
            for workspace in pair:
                for path in PATHS:
                    (workspace / path).parent.mkdir(parents=True, exist_ok=True)
                change(workspace, wanted, f"{name}-{number}")
            pair[1].commit(f"{name} {number}")
        target, source = ("main", "try") if homewards else ("try", "main")
        workspace, checkout = sides[target]
        merge = f"git -c user.name=T -c user.email=t@example.com merge -s recursive -X no-renames -m merge {source}"
        if not checkout.sh(f"{merge} >&2 && echo clean", check=False):
            return
        workspace.devs("merge", source)
        assert files(workspace) == files(checkout)
