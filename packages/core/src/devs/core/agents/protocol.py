"""What the module of each agent provides."""

from typing import Any, Protocol

from devs.core.agents.events import AgentEvent, Effect


class Adapter(Protocol):
    def events(self, payload: dict[str, Any]) -> list[AgentEvent]:
        """What the payload reports: nothing for an event of no use. Raises ValueError if it names no session."""

    def deny(self, payload: dict[str, Any], reason: str) -> str:
        """The reply that stops a tool call and tells the model why."""

    def inject(self, payload: dict[str, Any], text: str) -> str | None:
        """The reply that hands `text` to the model, or None if this event cannot."""

    def describe_call(self, tool: str, input: Any) -> tuple[Effect, tuple[str, ...], str | None]:
        """What the call can do to files, the paths that it names, and its shell command."""

    def trim_output(self, tool: str, output: Any) -> Any:
        """The output without its copies of whole files, which the recorder holds anyway."""
