"""Every module that the hook imports is paid for twice in each tool call."""

import json
import subprocess
import sys
from contextlib import closing

import apsw

from support.resident import DirectAgent, watching

LIST_IMPORTS = """
import os, sys
before, leave = set(sys.modules), os._exit
os._exit = lambda _: (print(*sorted(set(sys.modules) - before), file=sys.stderr, flush=True), leave(0))
sys.argv[1:] = ["hook", "claude"]
from devs.cli import main
main()
"""
THIN = """
    __future__ _json _socket select devs devs.cli devs.core devs.core.base
    devs.core.base.errors devs.core.base.locate devs.core.platform devs.core.platform.processes devs.core.hook
    devs.core.client.delivery devs.core.platform.folding
    devs.core.hook.entry devs.core.hook.payload devs.core.client devs.core.client.protocol
"""
HEAVY = """
    click pydantic structlog rich pathlib dataclasses subprocess logging tempfile shutil inspect threading socket ctypes
    watchfiles sqlite3 asyncio
"""


def imported_by_a_step(project, agent):
    call, found = {"tool_name": "Bash", "tool_input": {"command": "touch a"}, "tool_use_id": "1"}, set()
    for event in ("PreToolUse", "PostToolUse"):
        payload = json.dumps(agent.payload(event, **call))
        done = subprocess.run([sys.executable, "-c", LIST_IMPORTS], input=payload, capture_output=True, text=True)
        found |= set(done.stderr.split())
        project.write({"a": "1"})
    assert project.sql("SELECT path FROM file_changes JOIN tool_calls USING (step_id)") == [("a",)]
    return found


def test_with_a_resident_the_hook_imports_only_these(project, agent):
    with watching(project.root):
        DirectAgent(project, "s").prompt("ready")
        assert {"devs.core.client.protocol"} <= imported_by_a_step(project, agent) <= set(THIN.split())


def test_alone_the_hook_imports_nothing_heavy(project, agent):
    found = imported_by_a_step(project, agent)
    assert "apsw" in found and not found & set(HEAVY.split())


def test_nor_when_it_has_waited_in_vain_for_a_locked_database(project, agent):
    payload = json.dumps(agent.payload("PreToolUse", tool_name="Bash", tool_input={"command": "ls"}))
    with closing(apsw.Connection(str(project.state))) as db:
        db.execute("BEGIN IMMEDIATE")
        done = subprocess.run([sys.executable, "-c", LIST_IMPORTS], input=payload, capture_output=True, text=True)
    assert len(list((project / ".devs/spool").iterdir())) == 1
    assert "apsw" in done.stderr.split() and not set(done.stderr.split()) & set(HEAVY.split())
