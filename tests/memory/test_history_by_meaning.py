"""Ranking steps, with a real model."""

import pytest

from devs.core import DamagedError, Recorder
from devs.core.agents.events import AgentEvent
from devs.core.capture import intake
from devs.memory import Memory
from devs.memory.vectors.store import VectorStore
from support.transcripts import ClaudeLines

pytest.importorskip("onnxruntime")


def found(project, query, **options):
    return [hit.step for hit in Memory(project.root).search(query, scope="history", **options).hits]


def run(session, command, output=""):
    with session.tool("Bash", {"command": command}) as call:
        call.output = output
    return call.step


def gists(project):
    with Recorder.open(project.root) as recorder:
        reader = recorder.text_index.reader
        return [entry.gist for entry in reader.entries_of(reader.keyed_chunks(0, 1000)) if entry.gist]


def test_history_is_found_by_meaning_and_by_session(project, model):
    project.devs("index")
    with Recorder.open(project.root) as recorder:
        with recorder.session("mine", "first") as session:
            wanted = session.prompt("The checkout page crashes when the cart is empty")
            session.prompt("Translate the footer into French")
        with recorder.session("mine", "second") as session:
            other = session.prompt("Shopping basket errors")
    hits = found(project, "shopping basket failure", session="first")
    assert hits[0] == wanted and other not in hits


def test_a_call_is_found_by_what_was_said_before_it(project, model):
    with Recorder.open(project.root) as recorder, recorder.session("mine") as session:
        session.reply("I will shrink the photos.")
        photos = run(session, "./x.sh 1")
        session.reply("I will send the invoices to the customers.")
        invoices = run(session, "./x.sh 2")
    project.devs("index")
    for query, wanted in (("make pictures smaller", photos), ("bill our clients", invoices)):
        assert next(step for step in found(project, query) if step in (photos, invoices)) == wanted


def test_a_long_input_leaves_room_in_the_gist_for_what_came_of_it(project):
    with Recorder.open(project.root) as recorder, recorder.session("mine") as session:
        run(session, "echo " + "word " * 2000, "No space left on device\n" + "more " * 2000)
    found(project, "word")
    [gist] = gists(project)
    assert "echo word" in gist and "No space left on device" in gist and len(gist) < 450


def test_talk_leads_into_the_next_five_calls_of_its_own_session(project):
    with Recorder.open(project.root) as recorder:
        talker, silent = recorder.session("mine", "a"), recorder.session("mine", "b")
        talker.prompt("Tidy up")
        run(silent, "other")
        for number in range(6):
            run(talker, f"tidy {number}")
    found(project, "tidy")
    assert [gist.partition("\n")[0] for gist in gists(project)] == ["", *["Tidy up"] * 5, ""]


def test_a_reply_that_is_read_late_leads_into_the_call_that_followed_it(project, tmp_path):
    lines = ClaudeLines(cwd=project.root).user("Go").reply("Listing the folder").call("c1").result("c1")
    with Recorder.open(project.root, origin="hook") as recorder:
        for second, kind in ((2, "call_start"), (3, "call_end")):
            at = f"2026-03-01T10:00:0{second}.000Z"
            event = AgentEvent(kind, "claude", "claude-1", at=at, id="c1", tool="Bash", command="ls")
            intake.take(recorder._store, event)
    found(project, "ls")
    assert [gist.partition("\n")[0] for gist in gists(project)] == [""]
    project.devs("import", lines.write(tmp_path / "late.jsonl"))
    found(project, "ls")
    assert [gist.partition("\n")[0] for gist in gists(project)] == ["Listing the folder"]


def test_erased_talk_leaves_the_calls_that_it_led_into(project):
    with Recorder.open(project.root) as recorder, recorder.session("mine") as session:
        session.prompt("The vault opens with swordfish")
        run(session, "open vault")
    found(project, "vault")
    assert "swordfish" in gists(project)[0]
    project.devs("erase", "--text", "swordfish", "--yes")
    found(project, "vault")
    assert "swordfish" not in gists(project)[0]


def test_exact_words_in_a_chunk_without_a_vector_beat_a_likeness(project, model):
    noise = "".join(f"compiled unit {number}\n" for number in range(400))
    with Recorder.open(project.root) as recorder, recorder.session("mine") as session:
        alike = session.prompt("The threads are waiting on each other's locks")
        exact = run(session, "make", f"{noise}deadlock detected\n{noise}")
    project.devs("index")
    assert found(project, "deadlock detected", mode="semantic")[0] == alike
    hit = Memory(project.root).search("deadlock detected", scope="history").hits[0]
    assert hit.step == exact and "deadlock detected" in hit.text


def test_a_step_that_has_no_vector_yet_is_found_by_its_words(project, model):
    with Recorder.open(project.root) as recorder, recorder.session("mine") as session:
        session.prompt("Change the name of the billing module")
        project.devs("index")
        for number in range(30):
            session.reply(f"Waiting, {number}")
        newest = session.prompt("Rename the invoice package")
    result = Memory(project.root).search("rename invoice package", scope="history")
    assert result.hits[0].step == newest and "by keyword only" in result.notices[0]


def test_damage_that_only_the_closer_look_meets_gives_keyword_hits(project, model, monkeypatch):
    project.devs("note", "The automobile would not start")
    project.devs("index")

    def damaged(*_):
        raise DamagedError("the vector store is damaged", "devs index")

    monkeypatch.setattr(VectorStore, "rows", damaged)
    result = Memory(project.root).search("automobile", scope="history")
    assert "automobile" in result.hits[0].text and "damaged" in result.notices[0]
    assert project.json("index", "--status")["state"] == "interrupted"
