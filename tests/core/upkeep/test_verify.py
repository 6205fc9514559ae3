import pytest

from devs.core import Recorder


@pytest.fixture
def steps(step, survivor):
    numbers = [step({"a": f"version {number}\n" * 40}, command=f"edit {number}") for number in range(3)]
    (survivor() / "wal.link").unlink()  # or `recover` would find the last rows whole in there
    return numbers


def first_problem(project):
    problem = project.json("verify", status=1)["problems"][0]
    return problem["check"], problem["step"]


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE event_log SET at = '2020' WHERE id = {0}",
        "UPDATE event_payloads SET body = replace(body, 'edit', 'tide') WHERE event_id = {0}",
        "UPDATE change_log SET certain = 0 WHERE step_id = {0}",
        "DELETE FROM change_log WHERE step_id = {0}",
        "DELETE FROM event_log WHERE id = {0}",
        "INSERT INTO erased_payloads VALUES ({0}, 1); DELETE FROM event_payloads WHERE event_id = {0}",
    ],
)
def test_an_altered_row_is_found_with_its_step(project, steps, sqlite, change):
    sqlite(change.format(steps[1]), tamper=True)
    assert first_problem(project) == ("chain", steps[1])
    project.devs("recover", status=None)


def test_cut_rows_are_found_even_after_recording_goes_on(project, steps, sqlite, step):
    tables = {"change_log": "event_id", "event_payloads": "event_id", "event_log": "id"}
    sqlite("".join(f"DELETE FROM {name} WHERE {key} >= {steps[2]};" for name, key in tables.items()), tamper=True)
    assert first_problem(project) == ("head", steps[2])

    sqlite(f"DELETE FROM step_rows WHERE id >= {steps[2]}")
    for number in range(3):
        step({"b": str(number)})
    assert first_problem(project)[0] == "head"
    assert "lacks events" in project.devs("status").out
    assert project.json("recover", status=3)["lost_events"]


def test_recover_owns_up_to_an_alteration_and_a_later_one_is_still_found(project, steps, sqlite):
    sqlite(f"UPDATE event_log SET origin = 'cli' WHERE id = {steps[1]}", tamper=True)
    assert project.json("recover", status=3)["altered_events"] == 1
    assert "lost or altered" in project.devs("verify").out
    sqlite(f"UPDATE event_log SET origin = 'mcp' WHERE id = {steps[1]}", tamper=True)
    assert first_problem(project) == ("chain", steps[1])
    project.sound = False


@pytest.mark.parametrize(
    "change",
    ["UPDATE step_rows SET summary = 'x'", "DELETE FROM current_files", "UPDATE session_rows SET agent = 'codex'"],
)
def test_derived_tables_are_checked_and_rebuilt_in_place(project, steps, sqlite, change):
    inode = project.state.stat().st_ino
    sqlite(change)
    assert first_problem(project)[0] == "derived"
    assert len(project.json("recover")["rebuilt"]) == 1
    assert project.state.stat().st_ino == inode
    project.devs("undo")
    assert project.read("a").startswith("version 1")


@pytest.mark.parametrize(
    "change", ["UPDATE contents SET data = x'00' WHERE id = 2", "DELETE FROM contents WHERE id = 2"]
)
def test_a_bad_content_is_found_and_what_depends_on_it_is_read_from_disk(project, steps, sqlite, change):
    sqlite(change)
    assert first_problem(project)[0] == "contents"
    recovery = project.json("recover", status=3)
    assert (recovery["lost_versions"], recovery["lost_paths"]) == (1, ["a"])
    assert project.devs("show", f"{steps[2]}:a").out == project.read("a")
    assert [step["id"] for step in project.json("log") if step["pruned"]] == steps[1:]


def test_a_trigger_that_was_made_toothless_is_found_and_put_back(project, sqlite):
    name = "event_log_no_update"
    sqlite(f"DROP TRIGGER {name}; CREATE TRIGGER {name} BEFORE UPDATE ON event_log BEGIN SELECT 1; END")
    assert first_problem(project)[0] == "schema"
    project.devs("recover")


def test_expect_takes_an_earlier_head_and_no_other(project, step):
    head = project.json("verify")["head"]
    step({"a": "a"})
    project.devs("verify", "--expect", head.upper())
    assert "not in the chain" in project.devs("verify", "--expect", "0" * 64, status=1).out
    assert "64 hexadecimal" in project.devs("verify", "--expect", "", status=1).err


def test_a_version_that_only_a_named_snapshot_needs_is_missed_after_gc(project, step, sqlite, days_pass):
    step({"a": "named"})
    project.devs("snapshot", "keep")
    step({"a": "goes"})
    step({"a": "current"})
    days_pass(10)
    assert project.json("gc")["versions"] == 1
    project.devs("verify")
    sqlite("DELETE FROM contents WHERE CAST(data AS TEXT) = 'named'")
    assert project.json("verify", status=1)["problems"][0]["step"] == project.last_step("snapshot")
    project.devs("recover")
    assert project.devs("show", "keep:a").out == "named"


def test_rows_cut_under_a_long_lived_writer_are_found(project, sqlite):
    with Recorder.open(project.root) as recorder:
        cut = recorder.history.snapshot().step
        sqlite(
            f"DELETE FROM event_payloads WHERE event_id = {cut}; DELETE FROM event_log WHERE id = {cut};"
            f" DELETE FROM step_rows WHERE id = {cut}; DELETE FROM snapshot_rows WHERE step_id = {cut}",
            tamper=True,
        )
        recorder.history.snapshot()
    assert "head" in {problem["check"] for problem in project.json("verify", status=1)["problems"]}
    project.devs("recover", status=3)
