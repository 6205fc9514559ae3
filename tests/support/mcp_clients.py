"""Two ways to call the MCP server: without the protocol, which is quick, and as bare JSON-RPC to a real process."""

import json
import subprocess
from itertools import count

from devs.mcp.connection import Connection
from support.agent import DEVS


class Direct:
    def __init__(self, root, name="test-client"):
        self.connection, self.name = Connection(str(root)), name

    def reply(self, tool, meta=None, /, **arguments):
        reply = json.loads(json.dumps(self.connection.call(tool, arguments, self.name, meta), allow_nan=False))
        assert not reply.get("error", "").startswith("unexpected"), reply
        return reply

    def __call__(self, tool, meta=None, /, **arguments):
        reply = self.reply(tool, meta, **arguments)
        assert "error" not in reply, reply
        return reply["result"]

    def error(self, tool, /, **arguments):
        reply = self.reply(tool, **arguments)
        assert "result" not in reply and reply["hint"], reply
        return f"{reply['error']}\n{reply['hint']}"


class Wire:
    """Every line that the server prints must be a JSON-RPC message."""

    def __init__(self, root, **options):
        self.process = subprocess.Popen(
            [DEVS, "mcp"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options
        )
        self._numbers = count(1)

    def initialize(self, name="bare-client"):
        info = {"name": name, "version": "1"}
        result = self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info)["result"]
        self.write({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return result

    def write(self, message):
        self.process.stdin.write((message if isinstance(message, str) else json.dumps(message)) + "\n")
        self.process.stdin.flush()

    def send(self, method, **params):
        number = next(self._numbers)
        self.write({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        return number

    def receive(self):
        message = json.loads(self.process.stdout.readline())
        assert message["jsonrpc"] == "2.0"
        return message

    def request(self, method, **params):
        number = self.send(method, **params)
        message = self.receive()
        assert message["id"] == number
        return message

    def call(self, tool, /, **arguments):
        return self.request("tools/call", name=tool, arguments=arguments)["result"]["structuredContent"]

    def close(self):
        if not self.process.stdin.closed:
            self.process.stdin.close()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()
            self.process.stdout.close()
