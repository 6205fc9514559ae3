"""The replies that let an agent carry on. This module imports nothing, so that it works when all else fails."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Cursor can block the action unless these events get an explicit answer.
_CURSOR_PERMISSION_EVENTS = (
    "pretooluse",
    "subagentstart",
    "beforeshellexecution",
    "beforemcpexecution",
    "beforereadfile",
    "beforetabfileread",
)


def sender(name: str, payload: "dict[str, Any]") -> str:
    """Who sent the payload. Cursor also runs the hooks that were set up for Claude Code."""
    return "cursor" if "cursor_version" in payload else name


def neutral_reply(name: str, payload: "dict[str, Any]") -> str:
    """The reply that changes nothing. With an empty payload, one that is safe at every event of that agent."""
    name = sender(name, payload)
    if name == "cursor":
        return _cursor_reply(payload.get("hook_event_name"))
    return "{}" if name in ("gemini", "generic") else ""


def _cursor_reply(event: object) -> str:
    if not isinstance(event, str) or not event:
        return '{"permission":"allow","continue":true}'
    if event.lower() in _CURSOR_PERMISSION_EVENTS:
        return '{"permission":"allow"}'
    return '{"continue":true}' if event.lower() in ("beforesubmitprompt", "userpromptsubmit") else "{}"
