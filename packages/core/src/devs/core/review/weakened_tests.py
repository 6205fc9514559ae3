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
    texts = [(path, old.decode(errors="replace"), (new or b"").decode(errors="replace")) for path, old, new in files]
    arrived: Counter[str] = Counter()
    marked: Counter[str] = Counter()
    for _, old, new in texts:
        arrived += _names(new) - _names(old)
        marked.update(_skips(new))
        marked.subtract(_skips(old))
    found = []
    for (path, old, new), (_, _, data) in zip(texts, files, strict=True):
        had = _names(old)
        missing = had - _names(new)
        gone, arrived = missing - arrived, arrived - missing
        if data is None and gone and gone == had:
            found.append(TestChange(path=path, change="deleted", name=""))
        else:
            found += [TestChange(path=path, change="deleted", name=mask(name)[:_MAX_NAME_LENGTH]) for name in gone]
        added = [line for line in _skips(new) - _skips(old) if marked[line] > 0]
        found += [TestChange(path=path, change="skipped", name=mask(line)[:_MAX_NAME_LENGTH]) for line in added]
    return found


def _names(text: str) -> Counter[str]:
    return Counter("".join(groups) for groups in _DEFINITION.findall(text))


def _skips(text: str) -> Counter[str]:
    return Counter(line.strip() for line in text.splitlines() if _SKIP.search(line) and not _COMMENT.match(line))
