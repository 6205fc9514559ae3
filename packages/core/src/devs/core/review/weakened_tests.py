"""Noticing tests that a change deletes or skips, which can make a run pass without mending anything."""

import re
from collections import Counter
from collections.abc import Callable

from devs.core.review.models import TestChange

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|/)(?:test_[^/]*|tests?\.py|conftest\.py)$"
    r"|(?:[._-](?:test|spec)|Tests?|Spec)\.\w+$"
)
_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|scala|cs|php|swift|dart|exs|c|cc|cpp|sh|bats)$")
# In these, a test's mark and its name are on two lines.
_ANNOTATED = re.compile(r"\.(?:rs|java|kt|scala|cs|swift)$")
_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:async |public )?(?:def|function|func(?: \([^)\n]*\))?) ([Tt]est\w*)"
    r"|[xf]?(?:it|test|specify)(?:\.\w+)*[( ]\s*[\"'`](.{1,200}?)[\"'`]"
    r"|(?:#\[(?:\w+::)?test\]|@Test\b|\[(?:Fact|Test)\b[^\n]*)[^({]{0,200}?(\w+)\s*\()",
    re.MULTILINE,
)
_SKIP = re.compile(
    r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail)\(|@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\("
    r"|\b(?:it|test|describe|context)\.(?:skip|todo|fixme|only)\b|^\s*x(?:it|test|describe)\b|\b[tb]\.Skip(?:f|Now)?\("
    r"|#\[ignore\b|@(?:Disabled|Ignore)\b|\bSkip\s*=|markTestSkipped|^\s*(?:skip|pending)(?:$|[ (][\"'])"
)
_COMMENT = re.compile(r"\s*(?://|#(?!\[))")
_MAX_NAME_LENGTH = 120


def may_hold_tests(path: str) -> bool:
    return path.endswith(".rs") or bool(_CODE.search(path) and _TEST_FILE.search(path))


def weakened_tests(files: list[tuple[str, bytes, bytes | None]], mask: Callable[[str], str]) -> list[TestChange]:
    """`files` are paths with their old and new text. A test that only moved to another file is not reported."""
    arrived: Counter[str] = Counter()
    marked: Counter[str] = Counter()
    changes = []
    for path, old, new in files:
        removed, added = _changed_lines(old, new or b"")
        sides = (old, new or b"") if _ANNOTATED.search(path) else (removed, added)
        had, has = map(_names, sides)
        arrived += has - had
        marked.update(skips := _skips(added))
        marked.subtract(unskipped := _skips(removed))
        changes.append((path, had, had - has, skips - unskipped, new is None))
    found = []
    for path, had, missing, skips, is_deleted in changes:
        gone, arrived = missing - arrived, arrived - missing
        if is_deleted and gone and gone == had:
            found.append(TestChange(path=path, change="deleted", name=""))
        else:
            found += [TestChange(path=path, change="deleted", name=mask(name)[:_MAX_NAME_LENGTH]) for name in gone]
        new_skips = [line for line in skips if marked[line] > 0]
        found += [TestChange(path=path, change="skipped", name=mask(line)[:_MAX_NAME_LENGTH]) for line in new_skips]
    return found


def _changed_lines(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Those removed and those added, in any order. Searching whole files would take most of a review's time."""
    before, after = Counter(old.splitlines(keepends=True)), Counter(new.splitlines(keepends=True))
    differing = sorted({line for line, _ in before.items() ^ after.items()})
    removed, added = (
        b"\n".join(line * (one[line] - other[line]) for line in differing if one[line] > other[line])
        for one, other in ((before, after), (after, before))
    )
    return removed, added


def _names(data: bytes) -> Counter[str]:
    return Counter("".join(groups) for groups in _DEFINITION.findall(data.decode(errors="replace")))


def _skips(data: bytes) -> Counter[str]:
    lines = data.decode(errors="replace").splitlines()
    return Counter(line.strip() for line in lines if line and _SKIP.search(line) and not _COMMENT.match(line))
