import base64

import atif
import pytest
from google.protobuf import json_format
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from devs.core.agents.events import AgentEvent
from devs.core.capture import intake
from support.formats import plant
from support.transcripts import needs_shared_data, published_counts

MODEL = "claude-sonnet-4-5"
TOKENS = {"input_tokens": 100_000, "cached_tokens": 0, "cache_write_tokens": 0, "output_tokens": 0}


@pytest.fixture
def delegated(recorder):
    events = [
        ("prompt", {"text": "Find the bug"}),
        ("call_start", {"id": "c1", "tool": "Task", "input": {"prompt": "Look"}}),
        ("usage", {"id": "r1", "model": MODEL, "details": TOKENS}),
        ("call_start", {"id": "c2", "tool": "Grep", "input": "bug", "subagent": "scout"}),
        ("call_end", {"id": "c2", "tool": "Grep", "output": "none", "status": "error", "subagent": "scout"}),
        ("usage", {"id": "r2", "model": "homemade", "details": TOKENS, "subagent": "scout"}),
        ("call_end", {"id": "c1", "tool": "Task", "output": {"found": 0}}),
        ("turn_end", {"text": "No bug"}),
        ("prompt", {"text": "Again"}),
        ("usage", {"id": "r3", "model": MODEL, "details": TOKENS}),
        ("call_start", {"id": "c3", "tool": "Read", "subagent": "stray"}),
    ]
    for second, (kind, fields) in enumerate(events):
        at = f"2026-03-01T10:00:{second:02}.000Z"
        intake.take(recorder._store, AgentEvent(kind, "claude", "top", at=at, **fields))


def trajectories(project, folder):
    project.devs("export", folder, "--format", "atif")
    return [atif.Trajectory.model_validate_json(path.read_text()) for path in folder.iterdir()]


def spans(project, path):
    project.devs("export", path, "--format", "otlp", "--force")
    found = []
    for line in path.read_text().splitlines():
        assert len(line) < 2**20
        for span in json_format.Parse(line, TracesData()).resource_spans[0].scope_spans[0].spans:
            # Protobuf's own parser reads OTLP's hex ids as base64.
            trace, own, parent = (base64.b64encode(one) for one in (span.trace_id, span.span_id, span.parent_span_id))
            assert (len(trace), len(own)) == (32, 16) and span.start_time_unix_nano <= span.end_time_unix_nano
            values = {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in span.attributes}
            found.append({"id": own, "parent": parent, "name": span.name, "code": span.status.code, **values})
    ids = {span["id"] for span in found}
    assert len(ids) == len(found) and {span["parent"] for span in found} <= {b"", *ids}
    return found


def test_a_trajectory_has_its_calls_tokens_and_subagents(project, delegated, tmp_path):
    (top,) = trajectories(project, tmp_path / "out")
    assert [(step.source, step.message) for step in top.steps] == [
        ("user", "Find the bug"),
        ("agent", ""),
        ("agent", "No bug"),
        ("user", "Again"),
        ("agent", ""),
        ("system", "A subagent started."),
    ]
    task, (scout, stray) = top.steps[1], top.subagent_trajectories
    assert (task.tool_calls[0].arguments, task.metrics.cost_usd) == ({"prompt": "Look"}, 0.3)
    references = [step.observation.results[0].subagent_trajectory_ref[0] for step in (task, top.steps[-1])]
    assert [one.trajectory_id for one in references] == [scout.trajectory_id, stray.trajectory_id]
    assert (top.final_metrics.total_cost_usd, scout.final_metrics.total_cost_usd) == (0.6, None)
    assert scout.steps[0].observation.results[0].content == "none" and "homemade" in scout.notes
    assert project.json("export", tmp_path / "out", "--format", "atif")["files_written"] == 0


def test_one_session_goes_into_one_file(project, delegated, session, tmp_path):
    session.prompt("Something else")
    for choice in (("--session", session.id), ("--since", "2026-03-02")):
        project.devs("export", tmp_path / "one.json", "--format", "atif", "--force", *choice)
        assert atif.Trajectory.model_validate_json((tmp_path / "one.json").read_text()).session_id == session.id
    assert "--format atif" in project.devs("export", tmp_path / "out.db", "--session", session.id, status=1).err


def test_a_trace_nests_turns_calls_and_subagents_and_keeps_its_ids(project, delegated, session, tmp_path):
    found = spans(project, tmp_path / "out.json")
    by_id = {span["id"]: span for span in found}
    (span,) = [span for span in found if span["code"] and "Grep" in span["name"]]
    assert (span["error.type"], span["gen_ai.tool.call.result"]) == ("error", "none")
    names = [span["name"]]
    while span := by_id.get(span["parent"]):
        names.append(span["name"])
    agent = "invoke_agent claude"
    assert names == ["execute_tool Grep", agent, "execute_tool Task", agent, "session claude"]
    assert sum(span.get("gen_ai.usage.input_tokens", 0) for span in found) == 300_000
    chats = [(span["gen_ai.provider.name"], span.get("devs.cost_usd")) for span in found if "chat" in span["name"]]
    assert sorted(chats, key=str) == [("anthropic", 0.3), ("anthropic", 0.3), ("unknown", None)]
    session.prompt("Later")
    assert spans(project, tmp_path / "out.json")[: len(found)] == found


def test_long_texts_fit_the_lines_of_a_collector(project, session, tmp_path):
    for _ in range(4):
        with session.tool("Read", "😀" * 30_000) as call:
            call.output = "😀" * 30_000
    assert len(spans(project, tmp_path / "out.json")) == 5


def test_a_recorder_of_the_first_release_and_erased_steps_export(bare, tmp_path):
    plant(bare, 1)
    ((session,),) = bare.sql("SELECT min(session_id) FROM tool_calls")
    bare.devs("erase", "--session", session, "--yes")
    assert any("Cache writes are unknown" in (one.notes or "") for one in trajectories(bare, tmp_path / "out"))
    assert "execute_tool [erased]" in [span["name"] for span in spans(bare, tmp_path / "out.json")]


@needs_shared_data
def test_public_transcripts_export_with_every_call_and_token(project, tmp_path):
    paths = sorted((one.values[0] for one in published_counts()), key=lambda path: path.stat().st_size)
    for path in paths[:-6:3]:
        project.devs("import", path)
    expected = project.sql("SELECT (SELECT count(*) FROM tool_calls), sum(output_tokens) FROM token_usage")
    waiting, steps = trajectories(project, tmp_path / "out"), []
    for one in waiting:
        waiting += one.subagent_trajectories or ()
        steps += one.steps
    calls, metrics = [step for step in steps if step.tool_calls], [step.metrics for step in steps if step.metrics]
    assert [(len(calls), sum(one.completion_tokens for one in metrics))] == expected
    found = spans(project, tmp_path / "out.json")
    tokens = sum(span.get("gen_ai.usage.output_tokens", 0) for span in found)
    assert [(sum("gen_ai.tool.name" in span for span in found), tokens)] == expected
