"""A review as Markdown. Recorded text goes only into code spans and fenced blocks, where nothing takes effect."""

import re
from collections.abc import Iterator

from devs.core.base.sizes import dollars
from devs.core.review.models import Review

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_TEXT_LENGTH = 1500
_MAX_SPAN_LENGTH = 200
_MAX_LISTED = 100


def render(review: Review) -> str:
    return "\n".join(_lines(review))


def _lines(review: Review) -> Iterator[str]:
    if review.prompts:
        yield from ("## What was asked", "")
    for prompt in review.prompts[-_MAX_LISTED:]:
        yield from (f"Asked of {_span(prompt.agent or 'an agent')}:", "", _block(prompt.text), "")
        if prompt.reply:
            yield from ("Its reply:", "", _block(prompt.reply), "")
    yield from _section("Commits", [f"{one.commit[:10]} {_span(one.subject)}" for one in review.commits])
    yield from _section("Decisions", [_span(one.text, _MAX_TEXT_LENGTH) for one in review.decisions])
    yield from _section(
        "Files",
        [
            f"{_span(file.path)}: {file.change}" + ("" if file.added is None else f", +{file.added} -{file.removed}")
            for file in review.files
        ],
    )
    last_runs = {check.command: check for check in review.checks}.values()
    yield from ("## Checks", "", review.verdict, "")
    yield from _list([f"**{check.status}**: {_span(check.command)}" for check in last_runs])
    if review.unchecked and any(check.status == "passed" for check in review.checks):
        yield from _section("Changed after the last passing check", list(map(_span, review.unchecked)))
    yield from _section(
        "Deleted or skipped tests",
        [f"{_span(one.path)}: {one.change} {_span(one.name) if one.name else 'file'}" for one in review.test_changes],
    )
    yield from _section(
        "Side effects",
        [
            f"{_span(one.target)}: {_span(f'{one.kind}, {one.change}')}"
            for one in review.effects_that_happened
            if one.kind != "git"
        ],
    )
    yield from _section("Stopped calls", [_span(one.call) for one in review.stopped])
    if review.cost_usd is not None:
        yield from (f"Cost: {dollars(review.cost_usd)}, an estimate at list prices.", "")
    if review.cost_note:
        yield from (_span(review.cost_note), "")
    if review.other_commits:
        yield from (f"Commits left out, since no recorded agent step is behind them: {len(review.other_commits)}.", "")


def _section(title: str, items: list[str]) -> list[str]:
    return [f"## {title}", "", *_list(items)] if items else []


def _list(items: list[str]) -> list[str]:
    more = [f"and {len(items) - _MAX_LISTED} more"] if len(items) > _MAX_LISTED else []
    return [*(f"- {item}" for item in items[:_MAX_LISTED] + more), ""] if items else []


def _span(text: str, length: int = _MAX_SPAN_LENGTH) -> str:
    text = _cut(" ".join(text.split()), length)
    ticks = _longer_ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def _block(text: str) -> str:
    text = _cut(text.replace("\r\n", "\n").strip(), _MAX_TEXT_LENGTH)
    fence = _longer_ticks(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _cut(text: str, length: int) -> str:
    return _CONTROLS.sub("\ufffd", text if len(text) <= length else text[:length] + "…")


def _longer_ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
