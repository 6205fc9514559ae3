"""Codex's tool calls, put into the names and shapes that its hooks use for them."""

import json
import re
from typing import Any, NamedTuple

from devs.core.agents.codex.hooks import SHELL_TOOLS, command_line
from devs.core.agents.fields import whole_number
from devs.core.agents.transcripts.reader import Record, as_record, as_text, text_of

EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
DENIALS = (
    *("Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook"),
    *("exec command rejected", "patch rejected"),
)
FAILURES = ("apply_patch verification failed", "Script failed", "failed to ", "unsupported call", "exec_command failed")


class Outcome(NamedTuple):
    status: str
    output: Any
    exit_code: int | None = None


def requested_call(item: Record) -> tuple[str, Any]:
    """The tool and input of a call that the model made."""
    name = as_text(item.get("name")) or as_text(item.get("type")).removesuffix("_call")
    arguments = _parsed(item.get("arguments", item.get("input", item.get("action"))))
    if name in SHELL_TOOLS:
        fields = as_record(arguments)
        return "Bash", {"command": _command_text(fields.get("cmd", fields.get("command", arguments)))}
    if name == "apply_patch":
        return name, {"command": as_record(arguments).get("input", arguments)}
    namespace = as_text(item.get("namespace"))
    return (f"{namespace.removesuffix('__')}__{name}" if namespace.startswith("mcp__") else name), arguments


def reported_outcome(output: Any) -> Outcome:
    """How a call ended, from the text that the model was given."""
    text = text_of(output)
    wrapped = as_record(_parsed(text)) if text.startswith('{"output"') else {}
    if (code := whole_number(as_record(wrapped.get("metadata")).get("exit_code"))) is not None:
        return Outcome("error" if code else "ok", wrapped.get("output"), code)
    # Only the header is Codex's own: what a command printed could say anything.
    header, _, body = text.partition("\nOutput:\n")
    if match := EXIT_CODE.search(header[:500]):
        return Outcome("error" if int(match[1]) else "ok", body, int(match[1]))
    if text.startswith(DENIALS):
        return Outcome("denied", text)
    _, has_error, error = body.rpartition("Script error:\n")  # it follows whatever the script printed
    if text.startswith("Script failed") and has_error and any(mark in error for mark in DENIALS):
        return Outcome("denied", error)
    if text.startswith("aborted"):
        return Outcome("interrupted", text)
    return Outcome("error" if text.startswith(FAILURES) else "ok", text)


def finished_operation(kind: str, item: Record) -> tuple[str, Any, Outcome]:
    """The tool, input and outcome of something that Codex reports having done."""
    failed = item.get("status") == "failed" or item.get("success") is False
    status = "denied" if item.get("status") == "declined" else "error" if failed else "ok"
    if kind in ("CommandExecution", "exec_command_end"):
        code = whole_number(item.get("exit_code"))
        outcome = Outcome("error" if code and status == "ok" else status, item.get("aggregated_output"), code)
        return "Bash", {"command": _command_text(item.get("command"))}, outcome
    if kind in ("FileChange", "patch_apply_end"):
        output = as_text(item.get("stdout")) + as_text(item.get("stderr"))
        return "apply_patch", {"command": _patch_text(as_record(item.get("changes")))}, Outcome(status, output)
    call = as_record(item.get("invocation")) or item
    result = as_record(item.get("result"))
    if "Err" in result or as_record(result.get("Ok", result)).get("isError"):
        status = "error"
    outcome = Outcome(status, result.get("Ok", result) or item.get("error"))
    return f"mcp__{call.get('server')}__{call.get('tool')}", call.get("arguments"), outcome


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("{"):
        try:
            return json.loads(value)
        except ValueError:
            return value
    return value


def _command_text(command: Any) -> str:
    return (command_line(command) or "") if isinstance(command, list) else as_text(command)


def _patch_text(changes: Record) -> str:
    lines = ["*** Begin Patch"]
    for path, value in changes.items():
        change = as_record(value)
        if change.get("type") == "add":
            lines += [f"*** Add File: {path}", *(f"+{line}" for line in as_text(change.get("content")).splitlines())]
        elif change.get("type") == "delete":
            lines.append(f"*** Delete File: {path}")
        else:
            lines.append(f"*** Update File: {path}")
            if destination := as_text(change.get("move_path")):
                lines.append(f"*** Move to: {destination}")
            lines += as_text(change.get("unified_diff")).splitlines()
    return "\n".join([*lines, "*** End Patch", ""])
