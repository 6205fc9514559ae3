"""What search does about a history that arrives all at once."""

import json

import pytest

from devs.cli.commands import import_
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
