import random

import pytest

from devs.core.diff.merge import Merged, merge_bytes


def test_separate_changes_are_both_kept_byte_for_byte():
    merged = merge_bytes(b"a\r\n\xff\nc", b"A\r\n\xff\nc", b"a\r\n\xff\nC")
    assert merged == Merged(b"A\r\n\xff\nC", [], False)


def test_a_conflict_is_marked_in_the_line_ending_of_the_file():
    merged = merge_bytes(b"a\r\nb", b"a\r\nx\r\ny", b"a\r\nz", labels=("now", "step 4"))
    assert merged.data == b"a\r\n<<<<<<< now\r\nx\r\ny\r\n=======\r\nz\r\n>>>>>>> step 4\r\n"
    assert merged.conflicts == [(2, 3)]


@pytest.mark.parametrize(("prefer", "data"), [("ours", b"x\nb\nC\nd\nE\n"), ("theirs", b"y\nb\nC\nd\nE\n")])
def test_a_preference_settles_only_the_conflicts(prefer, data):
    merged = merge_bytes(b"a\nb\nc\nd\ne\n", b"x\nb\nC\nd\ne\n", b"y\nb\nc\nd\nE\n", prefer=prefer)
    assert merged == Merged(data, [(1, 1)], False)


def test_a_conflict_with_deleted_lines_names_a_line_that_exists():
    assert merge_bytes(b"a\nb\n", b"a\n", b"a\nB\n").conflicts == [(1, 1)]


def test_binary_files_conflict_whole():
    assert merge_bytes(b"\0a", b"\0b", b"\0c") == Merged(b"\0b", [(0, 0)], True)
    assert merge_bytes(b"\0a", b"\0b", b"\0c", prefer="theirs").data == b"\0c"
    assert merge_bytes(b"\0a", b"\0a", b"\0c") == Merged(b"\0c", [], True)


@pytest.mark.parametrize("kinds", [2, 4, 12, 1000])
def test_merges_are_clean_when_gits_are_and_equal_them(repo, git, kinds):
    generator = random.Random(kinds)

    def lines(most):
        return [b"%d\n" % generator.randrange(kinds) for _ in range(generator.randint(0, most))]

    def edited(base):
        result = list(base)
        for _ in range(generator.randint(1, 3)):
            start = generator.randint(0, len(result))
            fresh = [generator.choice([b"0\n", *[b"new\n"] * 5]) for _ in range(generator.choice([0, 0, 0, 12]))]
            result[start : start + generator.randint(0, 3)] = lines(3) + fresh
        return result

    clean = 0
    for _ in range(120):
        base = lines(60)
        versions = [b"".join(version) for version in (base, edited(base), edited(base))]
        if generator.random() < 0.2:
            versions = [version.removesuffix(b"\n") for version in versions]
        for name, version in zip(("base", "ours", "theirs"), versions, strict=True):
            (repo / name).write_bytes(version)
        expected = git("merge-file", "-p", "ours", "base", "theirs", check=False)
        merged = merge_bytes(*versions)
        assert (None if merged.conflicts else merged.data) == expected, versions
        clean += expected is not None
    assert clean > 20
