import json
import random

import apsw
import pytest

from devs.core.privacy.payloads import clean
from devs.core.privacy.secrets import Masker

TOKEN = "ghp_" + "Q1Z2" * 9


def cleaned(value, max_text=1000):
    once = clean(value, Masker(["known-value"]), max_text)
    assert clean(once, Masker(["known-value"]), max_text) == once
    return once


def test_ordinary_values_are_copied_unchanged():
    value = {"command": "ls é", "n": [1, 2.5, True, None], "max_tokens": 100, "password": {"type": "string"}}
    assert cleaned(value) == value


def test_strings_keys_and_values_under_secret_keys_are_masked():
    value = {TOKEN: 1, TOKEN + "x": 2, "out": [{"a": "is known-value"}], "password": 1234, "apiKey": ["abc12345"]}
    assert cleaned(value) == {
        "[masked]": 1,
        "[masked] (2)": 2,
        "out": [{"a": "is [masked]"}],
        "password": "[masked]",
        "apiKey": ["[masked]"],
    }


def test_sqlite_reads_back_what_json_alone_would_spoil():
    value = cleaned(["a\0b\ud800", float("nan"), float("-inf"), 2**64, 10**5000, b"\xff", {1: (2,)}])
    assert value == ["a␀b\ufffd", "NaN", "-Infinity", str(2**64), "[integer of 16610 bits]", "\\xff", {"1": [2]}]
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    connection = apsw.Connection(":memory:")
    assert connection.execute("select json_extract(?, '$[0]')", (text,)).get == value[0]
    connection.close()


def test_a_huge_string_keeps_both_ends_and_says_how_much_went():
    head, mark, tail = cleaned("start " + "x" * 50_000_000 + " end").split("\n")
    assert head.startswith("start x") and tail.endswith("x end")
    assert mark == f"[{50_000_010 - len(head) - len(tail)} characters cut]"
    assert len(head + mark + tail) < 1000


def test_a_cut_never_leaves_part_of_a_secret():
    for padding in range(420, 480):
        text = cleaned(" " * padding + TOKEN + " " * 2000 + TOKEN + " " * padding)
        assert not set("QZ") & set(text)


def test_depth_is_limited():
    value = []
    for _ in range(5000):
        value = [value]
    assert json.dumps(cleaned(value)) == "[" * 64 + '"[nested too deeply]"' + "]" * 64


@pytest.mark.parametrize("bulk", [["x" * 900] * 1000, [0] * 100_000, [[]] * 100_000], ids=["text", "numbers", "lists"])
def test_total_size_is_limited_and_later_keys_survive(bulk):
    value = cleaned({"output": bulk, "exit_code": 1})
    assert len(json.dumps(value)) < 10_000
    assert value["output"][-1] == f"[{len(bulk) - len(value['output']) + 1} more items cut]"
    assert value["exit_code"] == 1


def test_images_become_placeholders():
    data, mark = "QUJD" * 1000, "[image/png, about 3000 bytes, not kept]"
    assert cleaned({"type": "base64", "media_type": "image/png", "data": data})["data"] == mark
    assert cleaned({"type": "image", "mimeType": "image/png", "data": data})["data"] == mark
    assert cleaned({"file": {"base64": data, "type": "image/png"}})["file"]["base64"] == mark
    assert cleaned(f'<img src="data:image/png;base64,{data}">') == f'<img src="{mark}">'
    assert cleaned({"data": data[:100]}) == {"data": data[:100]}


def test_cleaning_twice_changes_nothing_for_random_payloads():
    chance = random.Random(1)
    pieces = [TOKEN, "PASSWORD=", "password", ": ", '"', "a1", " ", "\n", "\0", "://a:b@", "get()", "x" * 90]

    def text():
        return "".join(chance.choices(pieces, k=chance.choice([1, 2, 5, 40])))

    def payload(depth):
        size = range(chance.randrange(8))
        shape = chance.randrange(3) if depth else 0
        if shape == 0:
            return text()
        return [payload(depth - 1) for _ in size] if shape == 1 else {text(): payload(depth - 1) for _ in size}

    for _ in range(150):
        once = clean(payload(3), Masker(), 300)
        assert clean(once, Masker(), 300) == once
