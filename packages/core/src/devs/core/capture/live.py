"""Recording a session from Python."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Any, Literal, Self

from devs.core.agents.events import AgentEvent, Effect, EventKind
from devs.core.capture import intake, sessions, spool
from devs.core.platform import processes
from devs.core.store.store import Store


class Call:
    """A tool call in progress. Set `output`, and `status` if it failed without raising."""

    def __init__(self, step: int) -> None:
        self.step = step
        self.output: Any = None
        self.status: Literal["ok", "error", "denied", "interrupted"] = "ok"


class LiveSession:
    """A session that this process is recording. As a context manager, it ends with the block."""

    def __init__(self, store: Store, agent: str, external_id: str | None = None, name: str | None = None) -> None:
        self._store = store
        self._agent = agent
        self._external_id = external_id or os.urandom(8).hex()
        self._process = processes.identify(os.getpid())
        self.id = sessions.session_id(agent, self._external_id)
        spool.drain(store)
        self._take("session_start", details={"name": name})

    def prompt(self, text: str) -> int:
        """What a person asked for. Each of these methods returns its step's number."""
        return self._take("prompt", text=text)

    def reply(self, text: str) -> int:
        """What the agent said."""
        return self._take("message", text=text)

    @contextmanager
    def tool(
        self,
        name: str,
        input: Any = None,
        *,
        effect: Effect = "any",
        paths: Iterable[str | os.PathLike[str]] = (),
        command: str | None = None,
        cwd: str | None = None,
        details: dict[str, Any] | None = None,
    ) -> Iterator[Call]:
        """Record the block as a tool call, with whatever it does to the files.

        `effect` is `read` for a tool that cannot write, and `edit` for one that changes only `paths`.
        """
        named = tuple(os.fspath(path) for path in paths)
        fields = {"id": os.urandom(8).hex(), "tool": name, "input": input, "effect": effect, "paths": named}
        fields |= {"command": command, "cwd": cwd, "details": details}
        call = Call(self._take("call_start", **fields))
        try:
            yield call
        except BaseException as error:
            call.status = "error" if isinstance(error, Exception) else "interrupted"
            call.output = f"{type(error).__name__}: {error}"
            raise
        finally:
            self._take("call_end", output=call.output, status=call.status, **fields)

    def usage(
        self, model: str, input_tokens: int, output_tokens: int, cached_tokens: int = 0, cache_write_tokens: int = 0
    ) -> None:
        """The tokens of one model response. The input includes those read from the cache, and those written to it."""
        counts = {"input_tokens": input_tokens, "cached_tokens": cached_tokens, "output_tokens": output_tokens}
        counts["cache_write_tokens"] = cache_write_tokens
        self._take("usage", id=os.urandom(8).hex(), model=model, details=counts)

    def end(self) -> None:
        self._take("session_end")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if error is None:
            self.end()
        else:
            with self._store.transaction():
                sessions.end(self._store, self.id, "interrupted")

    def _take(self, kind: EventKind, **fields: Any) -> int:
        event = AgentEvent(kind, self._agent, self._external_id, **fields)
        return intake.take(self._store, event, process=self._process) or 0
