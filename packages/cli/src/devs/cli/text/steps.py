"""The timeline, and one step in full."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from click import style, unstyle

from devs.cli.text.changes import change_lines, patch_lines
from devs.cli.text.side_effects import effect_lines
from devs.cli.text.terminal import bold, cut, dim, local, plural, safe, safe_lines, when, width

if TYPE_CHECKING:
    from devs.core import Step, StepDetail

FILES_PER_STEP = 8
_STATUS_COLORS = {"error": "red", "denied": "red", "interrupted": "yellow", "running": "cyan"}
_KIND_COLORS = {"snapshot": "blue", "undo": "magenta", "redo": "magenta", "restore": "magenta", "gap": "red"}


class LogWriter:
    """Steps under their prompts. It remembers where it is, so that steps can be added as they come."""

    def __init__(self, find_prompt: Callable[[int], Step], *, name_workspace: bool = False) -> None:
        self._find_prompt = find_prompt
        self._name_workspace = name_workspace
        self._prompt: int | None = None
        self._session: str | None = None
        self._day: str | None = None

    def lines(self, steps: Iterable[Step]) -> Iterator[str]:
        for step in steps:
            day = local(step.at).strftime("%a %d %b %Y")
            if day != self._day or step.prompt_id != self._prompt:
                yield from [""] if self._day else []
            if day != self._day:
                yield dim(day)
            if step.prompt_id and step.prompt_id != self._prompt:
                prompt = step if step.kind == "prompt" else self._find_prompt(step.prompt_id)
                self._session = prompt.session_id
                who = dim(
                    safe(f"  {prompt.agent} {(prompt.session_id or '')[:8]}")
                    + ("" if prompt is step else ", continued")
                )
                yield self._line(prompt, style("❯ ", fg="green", bold=True), who, lambda text: bold(text))
            self._day, self._prompt = day, step.prompt_id
            if step.kind != "prompt":
                yield from self._step(step)

    def _step(self, step: Step) -> Iterator[str]:
        indent = "  " if step.prompt_id else ""
        is_subagent = step.prompt_id and step.session_id != self._session
        lead = indent + (dim("↳ ") if is_subagent else "")
        if step.kind == "message":
            yield self._line(step, lead, marks(step), lambda text: dim(f"“{text}”"))
        elif step.kind == "tool":
            yield self._line(step, lead, marks(step), _with_tool_name)
        else:
            named = (
                step.summary.startswith(step.kind)
                or step.kind in ("outside", "gap")
                or (step.kind == "plan" and "plan" in step.summary.partition(":")[0].split())
                or step.summary == "first snapshot"
            )
            label = "" if named else f"{step.kind} "
            yield self._line(step, lead, marks(step), lambda text: style(label + text, fg=_KIND_COLORS.get(step.kind)))
        margin = " " * (14 + len(indent))
        if step.kind == "snapshot" and step.file_count:
            yield margin + dim(plural(step.file_count, "file"))
        else:
            yield from (margin + line for line in change_lines(step.files[:FILES_PER_STEP], step.file_count))
        yield from (margin + line for line in effect_lines(step.side_effects, FILES_PER_STEP))

    def _line(self, step: Step, lead: str, tail: str, paint: Callable[[str], str]) -> str:
        start = f"{style(f'{step.id:>4}', fg='yellow')} {dim(local(step.at).strftime('%H:%M'))}  {lead}"
        tail += dim(f"  [{safe(step.workspace)}]") if self._name_workspace else ""
        return start + paint(cut(safe(step.summary), width() - len(unstyle(start + tail)) - 2)) + tail


def _with_tool_name(summary: str) -> str:
    tool, space, rest = summary.partition(" ")
    return style(tool, fg="cyan") + space + rest


def marks(step: Step) -> str:
    found = [(step.status, _STATUS_COLORS[step.status])] if step.status in _STATUS_COLORS else []
    found += [("undone", "magenta")] * step.undone + [("partly undone", "magenta")] * step.partly_undone
    found += [("pruned", "yellow")] * step.pruned
    found += [("gap", "red")] * (step.gap or step.kind == "gap")
    return "".join("  " + style(f"[{word}]", fg=color) for word, color in found)


def detail_lines(step: StepDetail) -> Iterator[str]:
    yield f"{style(f'Step {step.id}', fg='yellow', bold=True)}  {bold(safe(step.tool or step.kind))}{marks(step)}"
    facts = {
        "When": when(step.at),
        "Session": step.session_id and f"{step.agent} {step.session_id[:8]}, step {step.seq}",
        "Prompt": step.prompt_id != step.id and step.prompt_id,
        "Author": step.author,
        "Git": " ".join(filter(None, (step.git_branch, (step.git_commit or "")[:10]))),
        "Summary": not (step.text or step.tool) and step.summary,
    }
    yield from (f"{dim(f'{name:<8}')} {safe(value)}" for name, value in facts.items() if value)
    if step.text:
        yield from ("", *safe_lines(step.text))
    for title, value in (("Input", step.input), ("Output", step.output)):
        if value not in (None, "", {}):
            yield from ("", bold(title), *(f"  {line}" for line in _value_lines(value)))
    if step.files:
        yield from ("", *change_lines(step.files, step.file_count))
    if step.side_effects:
        yield from ("", *effect_lines(step.side_effects))
    if step.patch:
        yield from ("", *patch_lines(step.patch))


def _value_lines(value: object) -> Iterator[str]:
    if not isinstance(value, dict):
        yield from safe_lines(value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False))
        return
    for name, item in value.items():
        if item is None or item is False or item in ("", []):
            continue
        lines = safe_lines(item if isinstance(item, str) else json.dumps(item, ensure_ascii=False))
        if len(lines) == 1:
            yield f"{dim(safe(name) + ':')} {lines[0]}"
        else:
            yield from (dim(safe(name) + ":"), *(f"  {line}" for line in lines))
