"""Commands that go on after their call has returned. These events belong to no step, so that its end stays put."""

from collections.abc import Sequence

from devs.core.store.events import NewEvent, present


def started(step: int, task: str | None) -> NewEvent:
    """`task` is a digest of the agent's own id for the command."""
    return NewEvent("background.start", facts=present(step=step, task=task))


def ended(steps: Sequence[int]) -> NewEvent:
    return NewEvent("background.end", facts={"steps": steps})
