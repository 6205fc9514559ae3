"""These tests run real coding clients, so they run only inside the namespace that `scripts/test --clients` makes."""

import json
import os
import socket
import tempfile

import pytest

from devs.core import resolve_state_path
from support.clients import SECRET
from support.mock_model import MockModel

PROGRAMS = os.environ.get("REAL_CLIENTS")  # the folder that holds the fresh copies
FILES = {"app.py": "print('hello')\n", "docs/old.md": "# Old\r\nnotes", ".gitignore": ".env\n"}


@pytest.fixture
def programs():
    if not PROGRAMS:
        pytest.skip("run scripts/test --clients")
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "a client must have no way out"
    return PROGRAMS


@pytest.fixture
def start(programs, home, bare):
    """Makes a client that `devs init` has found, by its settings folder, and connected."""
    clients = []

    def make(kind, files=None):
        bare.write({**FILES, ".env": f"SHOP_LOGIN={SECRET}\n", **(files or {})})
        bare.commit()
        assert resolve_state_path(bare.root) == bare.state, "a folder above the scratch project has a recorder"
        clients.append(client := kind(programs, home, temporary, bare, model))
        setup = json.loads(client.devs_command("init", "--json"))
        assert [(one["agent"], one["hooks"], one["mcp"]) for one in setup["connections"]] == [(kind.name, True, True)]
        assert bare.git("status", "--porcelain", "--", ".", ":!.devs") == ""
        return client

    # Short, because the clients make sockets in it.
    with MockModel() as model, tempfile.TemporaryDirectory(prefix="c") as temporary:
        yield make
        for client in clients:
            client.devs_command("watch", "--stop", status=None)
