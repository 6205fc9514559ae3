"""Forks an opencode or Kilo session through its server, on a loopback port and with a password made for this once."""

import base64
import json
import re
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from http.client import HTTPConnection
from typing import Any
from urllib.parse import quote

from devs.core.agents.forks import HELPER_SECONDS, CannotForkError, Cut, Entry, Fork, helper
from devs.core.agents.transcripts.reader import Record, as_time


def fork(cut: Cut, name: str) -> Fork:
    password = secrets.token_hex(16)
    login = {f"{name.upper()}_SERVER_USERNAME": name, f"{name.upper()}_SERVER_PASSWORD": password}
    headers = {
        "Authorization": f"Basic {base64.b64encode(f'{name}:{password}'.encode()).decode()}",
        "Content-Type": "application/json",
    }
    with helper(cut, "serve", "--hostname", "127.0.0.1", "--port", "0", **login) as server:
        assert server.stdout
        address = next(filter(None, (re.search(rb"http://127\.0\.0\.1:(\d+)", line) for line in server.stdout)), None)
        if address is None:
            raise CannotForkError("its server did not start")

        def request(method: str, what: str, body: Record | None = None) -> Any:
            connection = HTTPConnection("127.0.0.1", int(address[1]), timeout=HELPER_SECONDS)
            try:
                path = f"/session/{quote(cut.session, safe='')}/{what}"
                connection.request(method, path, None if body is None else json.dumps(body), headers)
                if (response := connection.getresponse()).status != 200:
                    raise CannotForkError(f"its server answered {response.status} {response.reason}")
                return json.load(response)
            finally:
                connection.close()

        dropped = cut.first_dropped(list(_entries(request("GET", "message"))))
        session = request("POST", "fork", {"messageID": dropped.key} if dropped else {})["id"]
    return Fork(session, ["--session", session])


def _entries(messages: list[Record]) -> Iterator[Entry]:
    for message in messages:
        info, parts = message["info"], message["parts"]
        at = as_time(datetime.fromtimestamp(info["time"]["created"] / 1000, UTC).isoformat()) or ""
        if info["role"] == "user":
            typed = (part["text"] for part in parts if part["type"] == "text" and not part.get("synthetic"))
            yield Entry(info["id"], at, "\n".join(typed))
        else:
            yield Entry(info["id"], at, calls=tuple(part["callID"] for part in parts if part["type"] == "tool"))
