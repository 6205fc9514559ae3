import copy
import json
import os

import pytest

from devs.core.imports.stream import NotATranscriptError, Transcript, zstd
from support.transcripts import ClaudeLines, CodexLines, GeminiLines, read_events

SAMPLES = {
    "claude": ClaudeLines().turn("First words", "c1").turn("Second", "c2"),
    "codex": CodexLines().prompt("First words").command("c1").tokens(5, 5).tokens(5, 5).prompt("Second").command("c2"),
    "gemini": GeminiLines().prompt("First words").command("c1").prompt("Second").command("c2").reply("Done."),
}
each_agent = pytest.mark.parametrize("lines", SAMPLES.values(), ids=SAMPLES)


def read_all(path, bookmark=None):
    with Transcript(str(path), bookmark) as transcript:
        events = list(transcript.events())
        return events, transcript.bookmark(), transcript


@each_agent
def test_a_bom_crlf_blank_lines_and_a_cut_off_last_line_change_nothing(tmp_path, lines):
    path = tmp_path / "saved.jsonl"
    path.write_bytes(b"\xef\xbb\xbf\r\n" + lines.text().replace("\n", "\r\n \r\n").encode() + b'{"type": "us\xc3')
    events, _, transcript = read_all(path)
    assert (events, transcript.bad_lines) == (read_events(lines.write(tmp_path / "plain.jsonl")), [])


@each_agent
def test_bad_lines_are_numbered_and_unknown_types_counted(tmp_path, lines):
    first, rest = lines.text().encode().split(b"\n", 1)
    path = tmp_path / "bad.jsonl"
    path.write_bytes(b"\n".join([first, b"{oops", b"[1]", b'"\xff"', b"[" * 100_000, b'{"type": "novel"}', rest]))
    events, _, transcript = read_all(path)
    assert transcript.bad_lines == [
        (2, "not valid JSON"),
        (3, "not a JSON object"),
        (4, "not UTF-8"),
        (5, "nested too deeply"),
    ]
    assert transcript.reader.unknown_types == {"novel": 1}
    assert [event.id for event in events if event.kind == "call_end"] == ["c1", "c2"]


@each_agent
def test_reading_a_file_as_it_grows_gives_the_same_events(tmp_path, lines):
    whole, path = lines.text().encode(), tmp_path / "growing.jsonl"
    seen, bookmark = {}, None
    for size in [*range(whole.index(b"\n"), len(whole), 37), len(whole)]:
        path.write_bytes(whole[:size])
        events, reached, _ = read_all(path, bookmark)
        for event in events:
            seen.setdefault((event.kind, event.id), event)
        bookmark = reached or bookmark
        assert "First words" not in json.dumps(bookmark)
    assert seen == {(event.kind, event.id): event for event in read_events(path)}
    assert (bookmark.offset, read_events(path, bookmark)) == (len(whole), [])


def test_a_replaced_file_is_read_from_its_start(tmp_path):
    path = ClaudeLines().turn("Old", "c1").write(tmp_path / "a.jsonl")
    _, bookmark, _ = read_all(path)
    SAMPLES["claude"].write(path)
    assert read_events(path, bookmark) == read_events(path)


def test_a_compressed_rollout_reads_as_a_plain_one(tmp_path):
    path = tmp_path / "rollout.jsonl.zst"
    path.write_bytes(zstd.compress(SAMPLES["codex"].text().encode()))
    assert read_all(path)[:2] == read_all(SAMPLES["codex"].write(tmp_path / "rollout.jsonl"))[:2]


def with_each_field_replaced(value, replacement):
    yield replacement
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for inner in with_each_field_replaced(value[key], replacement):
            changed = copy.copy(value)
            changed[key] = inner
            yield changed


@each_agent
@pytest.mark.parametrize("replacement", [None, 7, "x", [[]], {"a": {}}])
def test_a_field_of_the_wrong_type_costs_no_other_record(tmp_path, lines, replacement):
    odd = [
        json.dumps(each) + "\n" for record in lines.records for each in with_each_field_replaced(record, replacement)
    ]
    path = tmp_path / "odd.jsonl"
    path.write_text(lines.text() + "".join(odd))
    events = read_events(path)
    assert [event.text for event in events if event.kind == "prompt"][:2] == ["First words", "Second"]
    assert all(isinstance(event.session, str) and isinstance(event.id, str) for event in events)


@pytest.mark.parametrize(
    "content",
    [b"", b"# Notes\n", b"\x89PNG\r\n\x00\xff", b'{\n "name": "x"\n}', b'{"type": "user"}\n', "{}".encode("utf-16")],
)
def test_a_file_that_is_no_transcript_is_refused_by_name(tmp_path, content):
    (tmp_path / "other.jsonl").write_bytes(content)
    with pytest.raises(NotATranscriptError, match=r"other\.jsonl is"):
        read_events(tmp_path / "other.jsonl")


def test_a_named_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(NotATranscriptError, match="not a regular file"):
        read_events(tmp_path / "pipe")
