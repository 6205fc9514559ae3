"""The server: loopback only, behind a token and a Host check, and with nothing but GET unless it may undo."""

import json
import secrets
import socket
from collections.abc import Callable
from importlib.resources import files

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from devs.cli.ui.answers import Answers
from devs.core import DevsError, NotFoundError, explain

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_MEDIA_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none';"
        " form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = "This address has no valid token. Open the one that `devs ui` printed: it changes at every start.\n"


class Server:
    """The page's HTTP server. It listens once it is made, so its address can be opened before `run`."""

    def __init__(self, root: str, port: int = 0, *, allow_undo: bool = False) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise DevsError(f"cannot listen on port {port}: {error.strerror}", "devs ui, without --port") from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._answers = Answers(root, allow_undo=allow_undo)
        self._token = secrets.token_urlsafe(24)
        self._tickets: set[str] = set()
        self._static = {file.name: file.read_bytes() for file in (files("devs.cli.ui") / "static").iterdir()}
        self._origin = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.url = f"{self._origin}/?token={self._token}"
        routes = [Route("/", self._page), Route("/static/{name}", self._asset), Route("/api/{question}", self._answer)]
        if allow_undo:
            routes.append(Route("/api/{action}", self._act, methods=["POST"]))
        app = Starlette(routes=routes, middleware=[Middleware(_LoopbackOnly)])
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none", proxy_headers=False)
        )

    def single_use_url(self) -> str:
        """An address that works once, since other users of the machine can read a browser's command line."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return f"{self._origin}/?ticket={ticket}"

    def run(self) -> None:
        with self._socket:
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def _has_token(self, request: Request) -> bool:
        return secrets.compare_digest(request.query_params.get("token", "").encode(), self._token.encode())

    async def _page(self, request: Request) -> Response:
        if (ticket := request.query_params.get("ticket")) in self._tickets:
            self._tickets.remove(ticket)
            return RedirectResponse(self.url)
        if not self._has_token(request):
            return PlainTextResponse(_NO_TOKEN, 403)
        return Response(self._static["index.html"], media_type="text/html")

    async def _asset(self, request: Request) -> Response:
        name = request.path_params["name"]
        media_type = _MEDIA_TYPES.get(name.rpartition(".")[2])
        if name not in self._static or media_type is None:
            return PlainTextResponse("Not found.\n", 404)
        return Response(self._static[name], media_type=media_type)

    def _answer(self, request: Request) -> Response:
        question = request.path_params["question"]
        if not self._has_token(request):
            return _json({"error": _NO_TOKEN}, 403)
        if question not in self._answers.questions:
            return _json({"error": "there is no such question"}, 404)
        return _outcome(lambda: self._answers.ask(question, request.query_params))

    async def _act(self, request: Request) -> Response:
        action, headers = request.path_params["action"], request.headers
        if not self._has_token(request):
            return _json({"error": _NO_TOKEN}, 403)
        is_own_origin = headers.get("origin") == f"http://{headers['host']}"
        if not is_own_origin or headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return _json({"error": "only the page itself may undo"}, 403)
        if action not in self._answers.actions:
            return _json({"error": "there is no such action"}, 404)
        body = await request.body()
        return await run_in_threadpool(_outcome, lambda: self._answers.act(action, body))


def _outcome(work: Callable[[], object]) -> Response:
    try:
        return _json(work())
    except Exception as error:
        known = error if isinstance(error, DevsError) else explain(error)
        if known is None:
            raise
        return _json({"error": known.message, "hint": known.hint}, 404 if isinstance(known, NotFoundError) else 400)


class _LoopbackOnly:
    """Middleware that checks the Host header against DNS rebinding. Any port is accepted, for `ssh -L`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        is_ours = Headers(scope=scope).get("host", "").partition(":")[0] in _LOOPBACK_NAMES
        app = self._app if is_ours else PlainTextResponse("This page answers only as 127.0.0.1 or localhost.\n", 403)
        await app(scope, receive, send_with_policy)


def _json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value), status, media_type="application/json")
