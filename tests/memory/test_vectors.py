"""With the real model and LanceDB."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time

import pytest

from devs.core import DevsError, Recorder
from devs.memory import Memory
from devs.memory.text.words import split_words
from devs.memory.vectors import fetching
from support.resident import eventually

pytest.importorskip("onnxruntime")

FILES = {
    "a.py": "def retry(request):\n    for n in range(5):\n        sleep(backoff * 2**n)\n        request.send()\n",
    "b.py": "def invoice_total(items, tax):\n    return sum(item.price for item in items) * (1 + tax)\n",
    "c.py": "def thumbnail(image, width, height):\n    return image.resize((width, height)).crop()\n",
    "d.py": "def login(user, password):\n    return bcrypt.check(password, user.hash)\n",
}
DESCRIPTION = "make a photo smaller"


@pytest.fixture
def indexed(project, model):
    project.write(FILES)
    project.devs("index")
    return project


def answer(project, query=DESCRIPTION, **options):
    return Memory(project.root).search(query, scope="code", **options)


def status(project):
    return project.json("index", "--status")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def write_many(project, count):
    project.write({f"many/f{n}.txt": f"entry {n}\n" for n in range(count)})


def assert_falls_back(project, why):
    outcome = project.devs("search", "thumbnail", "--json")
    assert json.loads(outcome.out)[0]["path"] == "c.py"
    assert "answered by keyword" in outcome.err and why in outcome.err


def test_a_function_is_found_from_a_description_that_shares_no_word_with_it(indexed):
    assert set(split_words(DESCRIPTION)).isdisjoint(split_words(FILES["c.py"]))
    assert answer(indexed, mode="keyword").hits == []
    for mode in ("hybrid", "semantic"):
        assert indexed.json("search", DESCRIPTION, "--mode", mode)[0]["path"] == "c.py"
    for query in ("' OR 1=1", '"unclosed', "C++", "重试", "\udcff x"):
        assert answer(indexed, query).mode == "hybrid"


def test_one_shared_common_word_does_not_beat_the_meaning(indexed):
    indexed.write({"e.py": "def report(rows):\n    make(rows)\n"})
    assert answer(indexed).hits[0].path == "c.py"


def test_status_tells_what_is_indexed(project, model):
    project.write(FILES)
    assert status(project)["state"] == "off"
    assert "run devs index" in project.devs("search", "thumbnail", "--mode", "semantic").err
    done = project.json("index")
    assert done == status(project) and done["started_at"] <= done["finished_at"] and done["tokens"] > 50
    assert (done["state"], done["files"], done["languages"], done["pending"]) == ("indexed", 4, {"python": 4}, 0)
    assert done["vectors"] == done["chunks"] and done["model"] == "Xenova/all-MiniLM-L6-v2"


def test_a_search_embeds_a_small_change_itself_and_never_gives_a_stale_chunk(indexed):
    indexed.sh("rm c.py")
    indexed.write({"e.py": "def shrink(picture):\n    return picture.scale(0.5)\n"})
    result = answer(indexed, mode="semantic")
    assert result.notices == [] and result.hits[0].path == "e.py"
    assert "c.py" not in [hit.path for hit in result.hits]


def test_vectors_outlive_an_emptied_text_index_and_unused_ones_are_dropped(indexed):
    before = status(indexed)
    with Recorder.open(indexed.root) as recorder:
        recorder.text_index.clear()
    assert answer(indexed).hits[0].path == "c.py" and status(indexed)["tokens"] == before["tokens"]
    indexed.sh("rm a.py b.py")
    after = indexed.json("index")
    assert after["vectors"] == after["chunks"]
    assert indexed.json("index", "--fresh")["tokens"] < after["tokens"]


def test_killed_indexing_leaves_keyword_search_and_carries_on(project, model):
    project.write(FILES)
    write_many(project, 140)
    stalling = (
        "import sys; from devs.memory import Memory\n"
        "def stall(doing, done, total):\n"
        "    if doing == 'Embedding' and done: print(flush=True); sys.stdin.read()\n"
        "Memory(progress=stall).index()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", stalling], cwd=project.root, stdin=pipe, stdout=pipe) as process:
        try:
            process.stdout.readline()
            assert status(project)["state"] == "indexing"
            assert "another process" in project.devs("index", status=1).err
            project.agent().prompt("hooks go on meanwhile")
        finally:
            process.kill()
    stopped = status(project)
    assert stopped["state"] == "interrupted" and 0 < stopped["vectors"] < stopped["chunks"]
    found = answer(project, "thumbnail")
    assert found.hits[0].path == "c.py" and "chunks were searched by keyword only; run devs index" in found.notices[0]

    first_files = set((project / ".devs/memory.lance").rglob("_transactions/*"))
    done = project.json("index")
    assert (done["state"], done["vectors"]) == ("indexed", done["chunks"])
    assert first_files & set((project / ".devs/memory.lance").rglob("_transactions/*"))
    assert answer(project).hits[0].path == "c.py"


@pytest.mark.parametrize(
    ("damaged", "searched_first"), [("data/*", True), ("data/*", False), ("_versions/*", False), (None, True)]
)
def test_a_damaged_store_gives_keyword_hits_and_is_rebuilt(indexed, damaged, searched_first):
    store = indexed / ".devs/memory.lance"
    for file in store.rglob(damaged) if damaged else ():
        file.write_bytes(file.read_bytes()[:40])
    if not damaged:
        shutil.rmtree(store)
    if searched_first:
        assert_falls_back(indexed, "damaged" if damaged else "removed")
    assert indexed.json("index")["last_error"] is None
    assert answer(indexed).hits[0].path == "c.py"


def test_erased_text_is_found_neither_by_word_nor_by_meaning(indexed):
    indexed.devs("note", "the vault opens with swordfish")
    assert "swordfish" in indexed.devs("search", "swordfish").out
    indexed.devs("erase", "--text", "swordfish", "--yes")
    assert indexed.json("search", "swordfish") == []
    indexed.devs("index")
    assert "vault opens with" in indexed.devs("search", "safe combination").out


def test_a_damaged_state_file_gives_keyword_hits_and_is_rebuilt(indexed):
    indexed.write({".devs/memory.json": "{"})
    assert_falls_back(indexed, "could not be read")
    assert indexed.json("index")["state"] == "indexed"


def test_a_changed_model_leads_to_a_rebuild(indexed, model, tmp_path):
    other = shutil.copytree(model, tmp_path / "other")
    with (other / "onnx/model_quantized.onnx").open("ab") as file:
        file.write(b"\x32\x01x")  # one more protobuf field: the model's description
    old_files = set((indexed / ".devs/memory.lance").rglob("data/*"))
    indexed.devs("config", "set", "embedding_model", other)
    assert_falls_back(indexed, "model was changed")
    assert indexed.json("index")["model"] == str(other)
    assert old_files.isdisjoint((indexed / ".devs/memory.lance").rglob("data/*"))
    assert answer(indexed).hits[0].path == "c.py"


def test_a_model_whose_files_changed_is_taken_up_by_the_next_index(indexed, model, tmp_path):
    other = shutil.copytree(model, tmp_path / "other")
    indexed.devs("config", "set", "embedding_model", other)
    memory = Memory(indexed.root)
    memory.index()
    old_files = set((indexed / ".devs/memory.lance").rglob("data/*"))
    with (other / "onnx/model_quantized.onnx").open("ab") as file:
        file.write(b"\x32\x01x")
    indexed.devs("index")
    assert old_files.isdisjoint((indexed / ".devs/memory.lance").rglob("data/*"))
    assert memory.search(DESCRIPTION).hits[0].path == "c.py"


def test_the_background_downloads_nothing(indexed, monkeypatch):
    monkeypatch.setattr(fetching, "_download", lambda name: pytest.fail(f"{name} was downloaded"))
    indexed.devs("config", "set", "embedding_model", "someone/another-model")
    with pytest.raises(DevsError, match="yet to be downloaded"):
        Memory(indexed.root).catch_up()
    assert_falls_back(indexed, "yet to be downloaded")


def test_a_model_that_cannot_be_fetched_is_an_error_and_search_goes_on(project, tmp_path):
    project.write(FILES)
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))  # ours, and never listening
        nowhere = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path / "empty")}
        outcome = project.spawn("index", status=1, env={**os.environ, **nowhere, "NO_PROXY": "127.0.0.1"})
    assert "cannot fetch the model" in outcome.err and "hint:" in outcome.err
    assert status(project)["state"] == "error"
    assert_falls_back(project, "cannot fetch the model")


def test_an_installation_without_lancedb_leaves_the_vectors_of_another_alone(indexed, monkeypatch):
    before = status(indexed)
    monkeypatch.setitem(sys.modules, "lancedb", None)
    assert "needs lancedb" in indexed.devs("index", "--fresh", status=1).err
    assert_falls_back(indexed, "lacks lancedb")
    Memory(indexed.root).catch_up()
    assert status(indexed) == before


def test_a_keeper_catches_up_when_a_search_finds_the_vectors_behind(indexed):
    memory, stop = Memory(indexed.root), threading.Event()
    keeper = threading.Thread(target=memory.keep_current, args=(stop, 3600))
    keeper.start()
    try:
        write_many(indexed, 40)
        result = memory.search("entry 7", scope="code")
        assert result.hits[0].path == "many/f7.txt"
        wait_until(lambda: status(indexed)["pending"] == 0)
    finally:
        stop.set()
        keeper.join()
    assert status(indexed)["vectors"] > 40


def test_a_command_starts_a_background_process_only_where_that_is_allowed(indexed, monkeypatch):
    write_many(indexed, 40)
    assert "keyword only; run devs index" in indexed.devs("search", "entry").err
    monkeypatch.setenv("DEVS_WATCH", "1")
    assert "in the background" in indexed.devs("search", "entry").err
    monkeypatch.setenv("DEVS_WATCH", "0")
    eventually(lambda: (status(indexed)["state"], status(indexed)["pending"]) == ("indexed", 0), 120)
