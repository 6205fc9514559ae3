"""Finding the tests, linters and builds among an agent's commands, and how each run ended."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from devs.core.agents import spec_of
from devs.core.review.command_lines import Run, runs_in
from devs.core.review.models import Check, CheckStatus
from devs.core.store import log
from devs.core.store.queries import StepRow
from devs.core.store.store import Store

_COLORS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_MAX_EVIDENCE_LENGTH = 160
_MAX_LINE_LENGTH = 400


class FoundCheck(NamedTuple):
    check: Check
    covers_until: int  # the last event whose file changes it saw


def find_checks(store: Store, steps: list[StepRow]) -> list[FoundCheck]:
    calls = {step.id: step for step in steps if step.kind == "tool" and step.status != "denied"}
    # An edit's payload is large, and has no command.
    rows = store.rows(
        "SELECT e.id, json_extract(body, '$.command'), json_extract(body, '$.input.run_in_background')"
        " OR json_extract(body, '$.input.is_background') FROM json_each(?) j CROSS JOIN event_log e ON e.id = j.value"
        " CROSS JOIN event_payloads ON event_id = e.id WHERE json_extract(facts, '$.effect') IS NOT 'edit'",
        json.dumps(list(calls)),
    )
    custom = tuple(filter(None, (" ".join(one.split()) for one in (store.settings.check_commands or "").split(","))))
    runs_of = cache(lambda command: runs_in(command, custom))
    mask = cache(store.masker.text)  # again, since an env file may have gained a value since
    found = []
    for step_id, command, in_background in rows:
        if isinstance(command, str) and (runs := runs_of(command)):
            step = calls[step_id]
            status, evidence = ("unknown", "it ran in the background") if in_background else _status(store, step, runs)
            kind = next((run.runner.kind for run in runs if run.runner.kind == "test"), runs[0].runner.kind)
            check = Check(
                step=step_id, command=mask(command), kind=kind, status=status, evidence=evidence and mask(evidence)
            )
            found.append(FoundCheck(check, step.end_event_id if runs[-1].writes_last else step.id))
    return found


def _status(store: Store, step: StepRow, runs: list[Run]) -> tuple[CheckStatus, str | None]:
    if step.status not in ("ok", "error"):
        return "unknown", "it is still running" if step.status == "running" else "it was interrupted"
    output = log.result_of(store, step.id).get("output")
    if isinstance(output, dict) and (output.get("backgroundTaskId") or output.get("interrupted")):
        return "unknown", "it had not finished"
    is_reported = step.status == "error" or step.imported or not spec_of(step.agent or "").omits_exit_status
    hidden = [run for run in runs if not (run.sets_status and is_reported and step.status == "ok")]
    if not hidden:
        return "passed", None
    lines = [line[:_MAX_LINE_LENGTH].rstrip() for text in _texts(output) for line in _COLORS.sub("", text).splitlines()]
    for run in hidden:
        if failure := _last_match(run.runner.failed, lines):
            return "failed", failure
    if step.status == "error" and runs[-1].sets_status and runs[-1].fails_last:
        return "failed", None
    # Two runs of one runner need a summary each.
    summaries = [
        _matches(run.runner.passed, lines) if run.keeps_end or not run.runner.is_per_part else [] for run in hidden
    ]
    wanted = [sum(other.runner == run.runner for other in hidden) for run in hidden]
    if all(len(found) >= count for found, count in zip(summaries, wanted, strict=True)):
        return "passed", _shown(summaries[-1][-1])
    cause = "its exit status was hidden" if is_reported else f"{step.agent} does not report exit statuses"
    return "unknown", f"{cause}, and the output has no summary line"


def _texts(output: Any) -> Iterator[str]:
    if isinstance(output, str):
        yield output
    elif isinstance(output, dict | list):
        for inner in output.values() if isinstance(output, dict) else output:
            yield from _texts(inner)


def _matches(pattern: str, lines: list[str]) -> list[str]:
    return list(filter(re.compile(pattern).search, lines)) if pattern else []


def _last_match(pattern: str, lines: list[str]) -> str | None:
    found = _matches(pattern, lines)
    return _shown(found[-1]) if found else None


def _shown(line: str) -> str:
    return line.strip("= \t")[:_MAX_EVIDENCE_LENGTH]
