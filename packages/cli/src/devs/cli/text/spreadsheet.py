"""CSV in which recorded text stays text."""

import csv
import io
import re
from collections.abc import Iterable

from devs.cli.text.terminal import safe_lines

# A spreadsheet set to split at semicolons or tabs starts new cells inside ours. Some also take the full-width signs.
_FORMULA = re.compile(r"(^|[;\t\n])(?=[ \"\u00a0\u3000\ufeff]{0,64}[=+\-@＝＋－＠])|^(?=\s+[=+\-@＝＋－＠])")


def as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: object) -> object:
    return _FORMULA.sub(r"\1'", "\n".join(safe_lines(value + "\n"))) if isinstance(value, str) else value
