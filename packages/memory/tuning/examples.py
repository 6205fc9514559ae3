"""The invented sessions in `sessions/`, as the texts that the index would embed.

A blank line ends a session. A step is one line: its kind, its text and its searches, separated by ` ||| `.
The kind is `user`, `reply`, or a tool with its outcome. `\\n` in the text is a line break.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from devs.memory.documents import gist_of, text_to_embed

_FOLDER = Path(__file__).with_name("sessions")


class Example(NamedTuple):
    text: str
    gist: str
    searches: list[str]


def sessions() -> list[list[Example]]:
    blocks = (block for path in sorted(_FOLDER.glob("*.txt")) for block in path.read_text("utf-8").split("\n\n"))
    return [list(_examples(block)) for block in blocks]


def _examples(session: str) -> Iterator[Example]:
    said = ""
    for line in session.splitlines():
        kind, escaped, *searches = line.split(" ||| ")
        text = escaped.replace("\\n", "\n")
        if kind in ("user", "reply"):
            said = text
            yield Example(text, text, searches)
        else:
            yield Example(text_to_embed(None, [kind], text), gist_of(said, [kind], text), searches)
