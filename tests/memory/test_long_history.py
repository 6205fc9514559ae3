"""What search does about a history that arrives all at once."""

import json

import pytest

from devs.cli.commands import import_
from devs.core import Recorder
from devs.memory import Memory
from devs.memory.vectors import index as vector_index
from support.resident import eventually


def transcript(path, day, texts):
    common = {"type": "user", "sessionId": path.stem, "cwd": "/project", "version": "2.1.0"}
    records = (
        common
        | {"uuid": f"{path.stem}-{n}", "timestamp": f"2026-03-{day:02}T10:00:{n:02}.000Z"}
        | {"message": {"role": "user", "content": text}}
        for n, text in enumerate(texts)
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_a_large_import_is_indexed_with_no_search(project, tmp_path, monkeypatch):
    monkeypatch.setattr(import_, "_STEPS_WORTH_INDEXING", 20)
    monkeypatch.setenv("DEVS_WATCH", "1")
    project.devs("import", transcript(tmp_path / "old.jsonl", 1, [f"count to {n}" for n in range(20)]))
    eventually(lambda: Memory(project.root).status().steps >= 20)
    assert Memory(project.root).status().state == "off"


def test_the_newest_history_can_be_found_by_meaning_before_the_rest(project, model, tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    older = [[f"count to {n} on day {day}" for n in range(30)] for day in (1, 2)]
    project.devs("import", transcript(tmp_path / "a.jsonl", 1, older[0]))
    project.devs("import", transcript(tmp_path / "b.jsonl", 9, ["resize the image to a thumbnail"]))
    project.devs("import", transcript(tmp_path / "c.jsonl", 2, older[1]))
    monkeypatch.setattr(vector_index, "_CHUNKS_PER_WRITE", 4)

    def stop_early(doing, done, total):
        if doing == "Embedding" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Memory(project.root, progress=stop_early).index()
    memory = Memory(project.root)
    status, found = memory.status(), memory.search("make a photo smaller", scope="history")
    assert (status.vectors, status.pending) == (4, status.chunks - 4)
    assert (found.mode, found.hits[0].text) == ("hybrid", "resize the image to a thumbnail")
    assert f"{status.pending} chunks were searched by keyword only" in found.notices[0]
    assert (memory.index().pending, memory.status().vectors) == (0, status.chunks)


def test_output_that_was_aged_out_is_not_found_by_meaning(project, model):
    pytest.importorskip("onnxruntime")
    filler = [f"line {n} of the log" for n in range(60)]
    output = "\n".join([*filler, *["the walrus swims under the arctic ice"] * 30, *filler])
    with Recorder.open(project.root) as recorder, recorder.session("mine") as session:
        with session.tool("Bash", {"command": "make"}) as call:
            call.output = output
        wanted = session.prompt("resize the image to a thumbnail")
    memory = Memory(project.root)
    memory.index()
    assert "walrus" in memory.search("walrus", scope="history").hits[0].text
    assert project.json("gc", "--output-days", 0)["aged_outputs"] == 1
    found = memory.search("sea mammal in polar water", scope="history")
    assert found.mode == "hybrid" and not any("walrus" in hit.text for hit in found.hits)
    assert memory.search("make a photo smaller", scope="history").hits[0].step == wanted
    status = memory.index()
    assert (status.pending, status.vectors) == (0, status.chunks)
