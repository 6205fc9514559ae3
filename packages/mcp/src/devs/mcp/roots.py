"""Finding the project among a client's roots, for a server that was started outside any."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

import anyio.to_thread
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from pydantic import ValidationError

from devs.core import DevsError, resolve_state_path
from devs.mcp.connection import Connection

Params = TypeVar("Params", types.CallToolRequestParams, types.ReadResourceRequestParams, types.GetPromptRequestParams)
Result = TypeVar("Result")
Handler = Callable[[ServerRequestContext[Any], Params], Awaitable[Result]]

_ANSWER_SECONDS = 5


class Roots:
    def __init__(self, connection: Connection, *, follow: bool) -> None:
        self._connection = connection
        self._start = connection.directory
        self._follow = follow and not _has_recorder(self._start)

    def before(self, handler: Handler[Params, Result]) -> Handler[Params, Result | types.InputRequiredResult]:
        """It asks at every request, since the client may have opened another folder."""

        async def handle(context: ServerRequestContext[Any], params: Params) -> Result | types.InputRequiredResult:
            session, question = context.session, types.ListRootsRequest()
            if self._follow and session.client_capabilities and session.client_capabilities.roots is not None:
                answer = (params.input_responses or {}).get("roots")
                if session.can_send_request:
                    with suppress(MCPError, ValidationError):
                        answer = await session.send_request(question, types.ListRootsResult, _ANSWER_SECONDS)
                elif params.input_responses is None:  # from protocol 2026-07-28, a server asks through its reply
                    return types.InputRequiredResult(input_requests={"roots": question})
                if isinstance(answer, types.ListRootsResult):
                    await anyio.to_thread.run_sync(self._move_to, answer.roots)
            return await handler(context, params)

        return handle

    def _move_to(self, roots: list[types.Root]) -> None:
        folders = [unquote(urlsplit(str(root.uri)).path, errors="surrogateescape") for root in roots]
        folders.append(self._start)
        recorded = list(filter(_has_recorder, folders))
        if self._connection.directory not in recorded:  # so that adding a root never moves a session
            self._connection.move_to((recorded or folders)[0])


def _has_recorder(folder: str) -> bool:
    try:
        return resolve_state_path(folder).exists()
    except (DevsError, OSError, ValueError):
        return False
