"""One client's calls: each is given its session, run, recorded and answered. Nothing here knows the protocol."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from devs.core import Caller, DevsError, Masker, Recorder, ServedCall, ServedRequest, explain
from devs.mcp import replies
from devs.mcp.pool import RecorderPool
from devs.mcp.tool import Setting, Tool
from devs.mcp.tools import TOOLS

if TYPE_CHECKING:
    from devs.memory import Memory

Reply = dict[str, Any]

_MAX_ERROR_LENGTH = 1500
_MAX_WARNING_LENGTH = 250
_KEEPER_DELAY_SECONDS = 2  # loading the model holds the interpreter, so it waits until the client has settled
_KEEPER_RETRY_SECONDS = 30
_ADDED_BY_CLIENTS = ("wait_for_previous",)  # Gemini CLI adds this argument to every tool
_SINGULARS = {
    "step": "steps",
    "path": "paths",
    "line": "lines",
}  # a model carries these over from the tools that take just one


class Connection:
    """Serves many threads at once."""

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self._caller = Caller()
        self._pool = RecorderPool()
        self._lock = threading.Lock()
        self._memories: dict[str, Memory] = {}
        self._survivor: threading.Thread | None = None
        self._closing = threading.Event()
        self._writing = threading.Lock()  # held by the call that is changing something

    def call(self, name: str, arguments: dict[str, Any], client: str = "", meta: dict[str, Any] | None = None) -> Reply:
        """The reply has `error` and `hint`, or else `result`."""
        named = arguments.get("session_id")
        request = ServedRequest(name, arguments, client, meta or {}, named if isinstance(named, str) else None)
        try:
            if name not in TOOLS:
                raise DevsError(f"there is no tool {name!r}", f"choose from {', '.join(TOOLS)}")
            with self._pool.lend(self.directory) as recorder:
                return self._serve(recorder, request)
        except Exception as error:
            return _failure(error, Masker())

    def read(self, tool: Tool, client: str = "") -> Reply:
        """A tool's reply for a resource or a prompt, which are no calls and so are not recorded."""
        with self._pool.lend(self.directory) as recorder:
            call = recorder.served.identify(self._caller, ServedRequest("", {}, client, {}))
            return self._answer(recorder, call, tool)

    def keep_vectors_current(self) -> None:
        """Start the thread that does so, if it is not running. It idles while vectors are off."""

        def keep() -> None:
            delay = _KEEPER_DELAY_SECONDS
            while not self._closing.wait(delay):
                delay = _KEEPER_RETRY_SECONDS
                with suppress(Exception):  # there may be no recorder yet
                    with self._pool.lend(self.directory) as recorder:
                        root = recorder.root
                    self._memory(root).keep_current(self._closing)

        if self._survivor is None:
            self._survivor = threading.Thread(target=keep, daemon=True)
            self._survivor.start()

    def move_to(self, directory: str) -> None:
        """Serve another project, as a new caller."""
        with self._writing:
            if directory != self.directory:
                self._leave(in_good_order=True)
                self.directory, self._caller = directory, Caller()

    def close(self, in_good_order: bool = True) -> None:
        """Waits for an undo that is under way, which would otherwise be left half done."""
        self._closing.set()
        with self._writing:
            self._leave(in_good_order=in_good_order)
        self._pool.close()

    def _leave(self, *, in_good_order: bool) -> None:
        with suppress(Exception), self._pool.lend(self.directory) as recorder:
            recorder.served.leave(self._caller, in_good_order=in_good_order)

    def _serve(self, home: Recorder, request: ServedRequest) -> Reply:
        caller, recorder = self._caller, home
        refusal: Exception | None = None
        try:
            call = home.served.identify(caller, request)
        except DevsError as error:
            call, refusal = home.served.identify(caller, request._replace(session_id=None)), error
        with ExitStack() as stack:
            try:
                if refusal:
                    raise refusal
                tool = _parsed(request)
                directory = home.served.directory(call, None if tool.spans_workspaces else _one(tool.workspace))
                if directory != home.root:
                    recorder = stack.enter_context(self._pool.lend(directory))
                if tool.writes:
                    stack.enter_context(self._write_lock())
                recorder.served.record_edits(caller, call, unless_within=tool.seconds_between_scans)
                recorder.served.begin(caller, call, writes=tool.writes)
                reply = self._answer(recorder, call, tool)
            except Exception as error:
                if not isinstance(error, DevsError):
                    recorder.served.report(error, request.tool)
                reply = _failure(error, recorder.served.masker())
            recorder.served.end(caller, call, reply.get("error"))
        return {"session_id": call.session_id, **({"seq": call.seq} if call.seq else {}), **reply}

    def _answer(self, recorder: Recorder, call: ServedCall, tool: Tool) -> Reply:
        answer = tool.run(Setting(recorder, self._caller, call, lambda: self._memory(recorder.root)))
        masker = recorder.served.masker()
        result, more = replies.shape(answer, tool, masker)
        extras = {"more": more, "warning": masker.text(" ".join(answer.warnings))[:_MAX_WARNING_LENGTH]}
        return {"notice": replies.QUOTED, "result": result, **{name: text for name, text in extras.items() if text}}

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        with self._writing:
            if self._closing.is_set():
                raise DevsError("the server is shutting down", "connect again")
            yield

    def _memory(self, directory: str) -> Memory:
        from devs.memory import Memory

        with self._lock:
            if directory not in self._memories:
                self._memories[directory] = Memory(directory, origin="mcp")
            return self._memories[directory]


def _one(workspace: str | None) -> str | None:
    if workspace == "all":
        raise DevsError("only log and search take workspace=all", "name one workspace, or leave it out")
    return workspace


def _parsed(request: ServedRequest) -> Tool:
    model = TOOLS[request.tool]
    # Some models send null for every argument that they do not mean to give.
    given = {
        name: value
        for name, value in request.arguments.items()
        if name not in _ADDED_BY_CLIENTS and (value is not None or (name == "value" and name in model.model_fields))
    }
    for one, many in _SINGULARS.items():
        if many in model.model_fields:
            if one in given and not given.get(many):
                given[many] = given.pop(one)
            if isinstance(given.get(many), str | int):
                given[many] = [given[many]]
    try:
        replies.encode(given).encode()
        return model.model_validate(given)
    except UnicodeEncodeError:
        raise DevsError("an argument holds half of a surrogate pair", "send valid Unicode") from None
    except ValidationError as error:
        known = list(model.input_schema()["properties"])
        faults: dict[str, str] = {}
        for fault in error.errors():
            name = str(fault["loc"][0])
            close = get_close_matches(name, known, 1)
            unknown = "there is no such argument" + (f"; did you mean {close[0]}?" if close else "")
            faults.setdefault(name, unknown if fault["type"] == "extra_forbidden" else fault["msg"])
        cause = "; ".join(f"{name}: {fault}" for name, fault in faults.items())
        raise DevsError(cause, f"{request.tool} takes {', '.join(known)}") from None


def _failure(error: Exception, masker: Masker) -> Reply:
    known = error if isinstance(error, DevsError) else explain(error)
    if known is None:
        known = DevsError(
            f"unexpected {type(error).__name__}: {error}", "try once more; .devs/devs.log has the details"
        )
    texts = {"error": known.message, "hint": known.hint or "devs status"}
    return {
        name: masker.text(text)[:_MAX_ERROR_LENGTH].encode(errors="replace").decode() for name, text in texts.items()
    }
