"""Steps that touch what the recorder does not hold, or holds as private."""

import errno
import os

import pytest

from devs.core import Recorder


def shell(project, command):
    with (
        Recorder.open(project.root) as recorder,
        recorder.session("test") as session,
        session.tool("Bash", {"command": command}, command=command) as call,
    ):
        call.output = project.sh(command)
    return call.step


def payloads(project):
    return str(project.sql("SELECT payload FROM events"))


@pytest.mark.parametrize("how", [["undo"], ["restore", "2"]])
@pytest.mark.parametrize("source", ["data/raw/only.csv", "../only.csv"])
def test_a_file_moved_in_from_an_unrecorded_place_is_deleted_only_by_force(bare, monkeypatch, how, source):
    monkeypatch.setenv("DEVS_PROTECT", "false")  # or the vault puts it back where it came from
    bare.write({".gitignore": "data/\n", source: "precious", "old": "recorded"})
    for name in (source, "old"):
        os.utime(bare / name, (1e9, 1e9))
    project = bare.init()
    step = shell(project, f"mv {source} . && mv old new && echo 1 > made")
    assert [omission["path"] for omission in project.json(*how, status=3)["omitted"]] == ["only.csv"]
    assert project.read("only.csv") == "precious"
    assert [(project / name).exists() for name in ("old", "new", "made")] == [True, False, False]
    project.devs("undo", step, "--force", "--", "only.csv")
    assert not (project / "only.csv").exists()


def test_undo_names_a_file_that_the_step_ignored_and_then_changed(bare):
    project = bare.init({"changed": "good", "same": "good"})
    step = shell(project, "printf 'changed\\nsame\\n' > .gitignore; echo junk > changed")
    [omission] = project.json("undo", status=3)["omitted"]
    assert omission["reason"].endswith(f"devs restore {step} --before changed")
    project.devs("restore", step, "--before", "changed")
    assert project.read("changed") == "good"


def test_cutting_an_oversized_file_short_is_a_change_that_undo_names(bare, monkeypatch):
    monkeypatch.setenv("DEVS_MAX_FILE_SIZE", "1KB")
    monkeypatch.setenv("DEVS_PROTECT", "false")
    project = bare.init({"big": "x" * 5000})
    shell(project, "echo 1 > earlier")
    shell(project, "echo > big")
    assert [omission["path"] for omission in project.json("undo", status=3)["omitted"]] == ["big"]
    assert (project / "earlier").exists()


def test_a_forced_undo_says_that_it_passed_over_the_loss_of_an_ignored_file(bare):
    project = bare.init({".devsignore": "*.db\n", "app.db": "rows"})
    shell(project, "echo 1 > a")
    step = shell(project, "rm app.db")
    said = f"Step {step} deleted or moved ignored paths, which were never recorded: app.db"
    assert project.json("undo", "--force")["notes"] == [said]
    assert said in project.devs("undo", status=1).err


def test_undo_says_where_a_renamed_ignored_folder_stays(bare):
    project = bare.init({".gitignore": "data/\n", "data/rows": "1"})
    shell(project, "mv data moved; echo 1 > a")
    assert project.json("undo")["notes"][0].endswith("They stay where they are: moved")


def test_undo_says_that_an_unprotected_repository_does_not_come_back(bare, monkeypatch):
    monkeypatch.setenv("DEVS_PROTECT", "false")
    bare.write({"a": "1"})
    bare.commit()
    project = bare.init()
    step = shell(project, "rm -rf .git a")
    assert project.json("undo")["notes"] == [f"Step {step} also removed git's repository, which was not protected."]


@pytest.mark.parametrize("by_number", [True, False])
def test_hook_settings_that_an_undo_left_can_be_named_afterwards(bare, by_number):
    project = bare.init({".claude/settings.json": "{}"})
    step = shell(project, "echo 1 > .claude/settings.json; echo 1 > a")
    project.devs("undo", status=3)
    again = ["undo", *([step] if by_number else []), "--", ".claude/settings.json"]
    project.devs(*again)
    assert project.read(".claude/settings.json") == "{}"
    project.devs(*again, status=1)


def test_restore_lifts_the_mark_of_an_undo_that_had_no_file_to_change(project):
    made = shell(project, "echo 1 > a")
    removed = shell(project, "rm a")
    project.devs("undo", made)
    shell(project, "echo 1 > b")
    project.devs("restore", removed)
    assert [step["undone"] for step in project.json("log") if step["id"] == made] == [False]


def test_the_hint_for_a_conflict_never_takes_back_more_than_was_asked(project):
    shell(project, "echo 1 > a; echo 1 > b")
    shell(project, "echo 2 > a; echo 2 > b")
    project.write({"a": "3\n"})
    assert "hint: devs undo --markers -- a" in project.devs("undo", "--", "a", status=1).err


@pytest.mark.parametrize("command", [["undo", "--session", ""], ["restore", "2", ""], ["undo", "--", ""]])
def test_an_empty_argument_does_not_mean_everything(project, command):
    shell(project, "echo 1 > a")
    project.devs(*command, status=1)
    assert (project / "a").exists()


@pytest.mark.parametrize(
    "command", ["cd sub && cat db.local.yml", "cat sub/*.yml", "cd sub; cat *", "cd sub; cd ..; cd sub; cat d?.local.*"]
)
def test_a_private_file_named_after_a_cd_or_by_a_pattern_reaches_no_payload(bare, command):
    project = bare.init({"sub/db.local.yml": "word: zebra\n", "sub/notes.txt": "plain\n", ".env": "A=1\n"})
    shell(project, command)
    shell(project, "cat sub/*.txt; ls -d *")
    assert "zebra" not in payloads(project)
    assert "plain" in payloads(project)


@pytest.mark.parametrize("then", ["rm -r api", "find api -type f -exec truncate -s 0 {} +"])
def test_a_value_is_masked_in_the_call_that_removes_it(bare, then):
    project = bare.init({"api/.env": "GREETING=correct-horse-battery\n"})
    shell(project, f"grep -rh GREETING api; {then}")
    assert "GREETING=[masked]" in payloads(project)
    assert "horse" not in payloads(project)


def test_a_moved_or_copied_private_file_stays_private_until_git_tracks_it(bare):
    project = bare.init({".env": "PIN=7431\n"})
    shell(project, "cp .env copy; mv .env moved; echo 1 > plain")
    shell(project, "cat moved")
    assert "7431" not in payloads(project) + project.devs("diff", "2").out
    assert project.sql("SELECT path FROM file_changes WHERE NOT private") == [("plain",)]
    project.commit()
    shell(project, "echo PIN=0 > copy")
    assert project.sql("SELECT private FROM file_changes WHERE change = 'modified'") == [(0,)]


def test_a_search_of_a_folder_records_no_line_of_a_private_file(bare):
    project = bare.init({"sub/db.local.yml": "near: okapi\nword: zebra\n", "sub/notes": "word: plain\n"})
    shell(project, "grep -rn -B1 word sub")
    assert "zebra" not in payloads(project) and "okapi" not in payloads(project)
    assert "sub/notes:1:word: plain" in payloads(project)


def test_a_change_during_an_edit_that_failed_is_uncertain(project):
    with (
        Recorder.open(project.root) as recorder,
        recorder.session("test") as session,
        session.tool("Edit", effect="edit", paths=["a"]) as call,
    ):
        project.write({"a": "typed by hand"})
        call.status = "error"
    assert project.sql("SELECT path, certain FROM file_changes") == [("a", 0)]


def test_undo_gives_the_command_that_makes_a_file_readable_again(bare, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    bare.write({"a": "1"})
    (bare / "a").chmod(0o640)
    project = bare.init()
    monkeypatch.setattr("devs.core.files.reader.pieces", refuse)  # root can read any file
    shell(project, "chmod 000 a")
    assert project.json("undo", status=3)["omitted"][0]["reason"].endswith("chmod 640 ./a")
