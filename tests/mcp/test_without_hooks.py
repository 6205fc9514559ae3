"""A client whose edits no hook reports."""

from devs.core import Recorder


def test_edits_are_recorded_from_call_to_call(project, call):
    project.write({"a.txt": "one\n"})
    assert [step["kind"] for step in call("log", path="a.txt")] == ["outside"]
    project.write({"a.txt": "two\n"})
    note = call("note", text="halfway")["step"]
    project.write({"a.txt": "three\n"})

    assert call("show", step=note, path="a.txt")["text"] == "two\n"
    assert len(call("log", path="a.txt")) == 3


def test_undo_shows_the_last_edit_and_takes_it_back_only_by_number(project, call):
    project.write({"a.txt": "good\n"})
    call("note", text="works")
    project.write({"a.txt": "bad\n", "users.txt": "theirs"})

    preview = call("undo")
    refusal = call.error("undo", dry_run=False)

    assert [file["path"] for file in preview["files"]] == ["a.txt", "users.txt"]
    assert f"steps={preview['steps']}" in preview["notes"][-1]
    assert f"steps={preview['steps']}" in refusal and "a.txt, users.txt" in refusal
    assert project.read("a.txt") == "bad\n"
    call("undo", steps=preview["steps"], paths=["a.txt"], dry_run=False)
    assert (project.read("a.txt"), project.read("users.txt")) == ("good\n", "theirs")
    assert call("undo", path="a.txt")["steps"] < preview["steps"]


def test_undo_since_offers_every_later_edit_but_no_other_agents(project, call, work):
    project.write({"earlier.txt": "1"})
    call("snapshot", name="safe")
    project.write({"first.txt": "1"})
    session, step = work("touch theirs.txt")
    project.write({"second.txt": "2"})

    assert [file["path"] for file in call("undo", since="safe")["files"]] == ["first.txt", "second.txt"]
    assert call("undo", since="safe", session_id=session)["steps"] == [step]


def test_a_call_leaves_the_changes_of_a_running_command_certain(project, call):
    with Recorder.open(project.root) as recorder, recorder.session("claude").tool("Bash", {}, command="build"):
        project.write({"built.txt": "x"})
        call("log")

    assert project.sql("SELECT path, certain FROM file_changes") == [("built.txt", 1)]
