import random

import pytest

from devs.core.diff import alignment
from devs.core.diff.lines import count_lines, opcodes, split_lines


def changed_lines(a, b):
    """Checks that the opcodes turn `a` into `b`, and counts the lines they add and remove."""
    position = (0, 0)
    changed = 0
    for tag, a_start, a_end, b_start, b_end in opcodes(a, b):
        assert (a_start, b_start) == position
        position = (a_end, b_end)
        if tag == "equal":
            assert a[a_start:a_end] == b[b_start:b_end] != []
        else:
            assert (a_end > a_start, b_end > b_start) == (tag != "insert", tag != "delete")
            changed += a_end - a_start + b_end - b_start
    assert position == (len(a), len(b))
    return changed


def test_only_a_line_feed_ends_a_line():
    assert split_lines(b"a\rb\x0c\r\n\nc") == [b"a\rb\x0c\r\n", b"\n", b"c"]
    assert split_lines(b"") == []


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        (b"", b"a\nb", (2, 0)),
        (b"a\n", b"", (0, 1)),
        (b"a\n", b"a\n", (0, 0)),
        (b"a", b"a\n", (1, 1)),
        (b"a\nb\nc\n", b"a\nx\ny\nc\n", (2, 1)),
        (b"a\n", b"\0", None),
    ],
)
def test_lines_are_counted(old, new, counts):
    assert count_lines(old, new) == counts


@pytest.mark.parametrize("tiny_limits", [False, True])
def test_opcodes_turn_one_version_into_the_other(monkeypatch, tiny_limits):
    if tiny_limits:
        for name, value in (("_MYERS_BUDGET", 10), ("_MAX_LCS_CELLS", 16), ("_WINDOW", 6)):
            monkeypatch.setattr(alignment, name, value)
    generator = random.Random(1)
    for _ in range(1000):
        kinds = generator.choice([2, 5, 40])
        a, b = ([b"%d\n" % generator.randrange(kinds) for _ in range(generator.randrange(40))] for _ in "ab")
        assert changed_lines(a, b) >= abs(len(a) - len(b))


@pytest.mark.parametrize("kinds", [2, 50, 10**9])
def test_scattered_edits_of_a_huge_file_give_a_small_diff(kinds):
    generator = random.Random(kinds)
    a = [b"%d\n" % generator.randrange(kinds) for _ in range(100_000)]
    b = list(a)
    for _ in range(1000):
        b.insert(generator.randrange(len(b)), b.pop(generator.randrange(len(b))))
    assert changed_lines(a, b) <= 2100
