"""Any agent that sends the generic payload."""

from devs.core.agents.spec import AgentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from devs.core.agents.protocol import Adapter


class Generic(AgentSpec):
    name = title = "generic"

    def hooks(self) -> "Adapter":
        from devs.core.agents.generic import hooks

        return hooks

    def neutral_reply(self, payload: "dict[str, Any]") -> str:
        return "{}"
