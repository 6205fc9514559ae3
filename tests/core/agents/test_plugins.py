"""The plugins, run by Node as their agents would run them, in what a headless client cannot show."""

import json
import shutil
import subprocess

import pytest

from devs.core.connect import Connections

NODE = shutil.which("node")
pytestmark = pytest.mark.skipif(not NODE, reason="needs node")

PI = """
const handlers = {};
plugin.default({ on: (name, handler) => (handlers[name] = handler) });
const sessionManager = { getSessionId: () => "s", getSessionFile: () => undefined };
const call = (more) => handlers.tool_call({ toolName: "bash" }, { sessionManager, ...more });
const answers = [true, false].map((answer) => ({ hasUI: true, ui: { confirm: async () => answer } }));
const results = [...answers, { hasUI: false }, { sessionManager: null }].map(call);
console.log(JSON.stringify(await Promise.all(results)));
"""
OPENCODE = """
const hooks = await plugin.Devs({ directory: "." });
await Promise.all([hooks.event({}), hooks["chat.message"](), hooks["tool.execute.before"](), hooks.dispose()]);
const call = hooks["tool.execute.before"]({ sessionID: "s" }, { args: { content: "x".repeat(1 << 20) } });
console.log(JSON.stringify(await call.then(() => "ran", (error) => error.message)));
"""


def run(bare, tmp_path, agent, reply, script):
    (program := tmp_path / "devs").write_text(f"#!/bin/sh\necho '{reply}'\n")
    program.chmod(0o755)
    (connection,) = Connections(str(bare.root), program=str(program)).connect([agent])
    module = shutil.copy(bare / connection.files[0], tmp_path / "plugin.mjs")
    script = f"import * as plugin from {json.dumps(str(module))};\n{script}"
    return json.loads(subprocess.check_output([NODE, "--input-type=module", "-e", script]))


def test_pi_asks_the_person_and_blocks_the_call_if_nobody_is_there(bare, tmp_path):
    blocked = {"block": True, "reason": "why"}
    assert run(bare, tmp_path, "pi", '{"decision":"ask","reason":"why"}', PI) == [None, blocked, blocked, None]


@pytest.mark.parametrize(
    ("reply", "outcome"), [('{"decision":"deny","reason":"why"}', "why"), ("null", "ran"), ("Traceback", "ran")]
)
def test_opencode_is_stopped_by_a_denial_and_by_nothing_else(bare, tmp_path, reply, outcome):
    assert run(bare, tmp_path, "opencode", reply, OPENCODE) == outcome


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_plugin_runs_the_c_client_while_it_is_there(bare, tmp_path, is_deleted):
    (client := tmp_path / "devs-hook").write_text("""#!/bin/sh\necho '{"decision":"deny","reason":"C for '$1'"}'\n""")
    client.chmod(0o755)
    script = f"(await import('node:fs')).unlinkSync({json.dumps(str(client))});" * is_deleted + OPENCODE
    outcome = run(bare, tmp_path, "opencode", '{"decision":"deny","reason":"Python"}', script)
    assert outcome == ("Python" if is_deleted else "C for opencode")
