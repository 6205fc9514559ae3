"""The replies that let an agent carry on."""

from devs.core.agents import sender

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def neutral_reply(name: str, payload: "dict[str, Any]") -> str:
    """The reply that changes nothing. With an empty payload, one that is safe at every event of that agent."""
    return sender(name, payload).neutral_reply(payload)
