"""One module per agent, each turning what that agent sends into the same few events."""

# Importing `typing` for this would slow the thin hook, which needs only `replies`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from devs.core.agents.protocol import Adapter

NAMES = ("claude", "codex", "gemini", "cursor", "generic")


def adapter(name: str, payload: "dict[str, Any]") -> "Adapter | None":
    """The module that reads `payload`, or None for an unknown agent."""
    from devs.core.agents.replies import sender

    name = sender(name, payload)
    if name not in NAMES:
        return None
    from importlib import import_module

    module: Adapter = import_module(f"{__name__}.{name}.hooks")
    return module
