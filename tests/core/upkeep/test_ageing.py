"""`gc --output-days`."""

import json
import time

import pytest

from devs.core import Recorder
from support.hooks import deliver


def log_of(word):
    lines = [f"line {n} of the log" for n in range(1000)]
    return "\n".join(["firstword", *lines[:500], word, *lines[500:], "lastword"])


def call(project, output, tool="Bash", **input):
    fields = {
        "session_id": "s",
        "cwd": str(project.root),
        "tool_name": tool,
        "tool_input": input or {"command": "make"},
    }
    fields["tool_use_id"] = f"call-{project.last_step()}"
    deliver(project, "claude", fields | {"hook_event_name": "PreToolUse"})
    deliver(project, "claude", fields | {"hook_event_name": "PostToolUse", "tool_response": output})
    return project.last_step()


def output_of(project, step):
    return project.json("show", step)["output"]


def found(project, word):
    return [hit["step"] for hit in project.json("search", word, "--in", "history", status=None)]


def test_only_old_bulky_output_is_cut_and_only_on_request(project, monkeypatch):
    old, short = call(project, {"stdout": log_of("walrus"), "code": 7}), call(project, "short")
    listed = call(project, [f"src/file_{n}.py" for n in range(3000)])
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 40 * 86400)
    new = call(project, {"stdout": log_of("narwhal")})
    assert found(project, "walrus") == [old]
    untouched = f"SELECT c.id FROM search_chunks c JOIN search_documents d ON d.id = document_id WHERE step_id = {new}"
    chunks = project.sql(untouched)
    assert project.json("gc")["aged_outputs"] == 0
    planned = project.json("gc", "--output-days", 30, "--dry-run")
    assert output_of(project, old)["stdout"] == log_of("walrus")

    done = project.json("gc", "--output-days", 30)
    assert (done["aged_outputs"], done["aged_bytes"]) == (2, planned["aged_bytes"])
    left = output_of(project, old)
    assert left["code"] == 7 and "characters aged out]" in left["stdout"] and len(left["stdout"]) < 700
    assert output_of(project, listed)[-1].endswith("more items aged out]")
    assert (output_of(project, short), output_of(project, new)["stdout"]) == ("short", log_of("narwhal"))
    assert (found(project, "walrus"), found(project, "narwhal")) == ([], [new])
    assert sorted(found(project, "lastword")) == [old, new]
    assert project.sql(untouched) == chunks
    assert project.json("gc", "--output-days", 30)["aged_outputs"] == 0


def test_what_is_left_can_be_erased_and_survives_a_salvage(project):
    step = call(project, log_of("walrus"))
    project.devs("gc", "--output-days", 0)
    left = output_of(project, step)
    with open(project.state, "r+b") as file:
        file.write(bytes(100))
    project.devs("recover", status=None)
    assert output_of(project, step) == left
    project.devs("verify")
    with Recorder.open(project.root) as recorder:
        recorder.upkeep.erase(text="lastword")
    assert output_of(project, step) == left.replace("lastword", "[erased]")


@pytest.mark.parametrize("days", [-1, 10**30])
def test_an_impossible_age_is_refused(project, days):
    assert "hint: devs gc --output-days 30" in project.devs("gc", f"--output-days={days}", status=1).err


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_result_does_not_repeat_its_input_unless_the_person_changed_it(project, is_changed):
    result = {"oldString": "before", "newString": "after", "userModified": is_changed}
    step = call(project, result, "Edit", file_path="a", old_string="before", new_string="after")
    assert ("after" in json.dumps(output_of(project, step))) == is_changed
