"""What each agent's `hooks` module provides."""

from typing import Any, Protocol

from devs.core.agents.events import AgentEvent, Effect


class Adapter(Protocol):
    def events(self, payload: dict[str, Any]) -> list[AgentEvent]:
        """What the payload reports: nothing for an event of no use. Raises ValueError if it names no session."""

    def deny(self, payload: dict[str, Any], reason: str) -> str:
        """The reply that stops a tool call and tells the model why."""

    def ask(self, payload: dict[str, Any], reason: str) -> str | None:
        """The reply that has the person decide on a tool call, and stops it if nobody is there.

        None if the agent cannot be relied on for that, so that the call must be denied.
        """

    def inject(self, payload: dict[str, Any], text: str) -> str | None:
        """The reply that hands `text` to the model, or None if this event cannot."""

    def describe_call(self, tool: str, input: Any) -> tuple[Effect, tuple[str, ...], str | None]:
        """What the call can do to files, the paths that it names, and its shell command."""

    def trim_output(self, tool: str, output: Any) -> Any:
        """The output without its copies of whole files, which the recorder holds anyway."""
