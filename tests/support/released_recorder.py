"""Writes a small recorder with most kinds of event, for later releases to open. Run it once for each new format:

PYTHONPATH=tests .venv/bin/python -m support.released_recorder
"""

import base64
import hashlib
import json
import os
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from devs.core import Recorder
from devs.core.base.survivors import vault_of
from devs.core.store.migrations import APPLICATION_ID, FORMAT_VERSION
from support import REPOSITORY, Project
from support.hooks import deliver

VIEWS = ("events", "steps", "messages", "tool_calls", "file_changes", "snapshots", "plans", "tasks", "token_usage")
VIEWS += ("side_effects",)
TOP = b"{the folder above the project}"
CART = "".join(f"def price_{number}():\n    return {number}\n" for number in range(12))


def described(tree):
    return {name: [mode, (data and hashlib.sha256(data).hexdigest()) or ""] for name, (mode, data) in tree.items()}


def play(project):
    project.git("init", "-q", "--template=")
    ignored = ".env\n/data\n/dev.db\n"
    project.init({"shop/cart.py": CART, ".gitignore": ignored, ".env": "MODE=test\n", "big": b"0123456789" * 150_000})
    trees = {project.last_step("snapshot"): project.tree()}
    with Recorder.open(project.root) as recorder:
        session = recorder.session("example", "first")
        session.prompt("Add coupons; the code word is marzipan")
        project.devs("plan", "new", "Add coupons", "--task", "Write them", "--task", "Test them")
        project.devs("plan", "start")
        for command in (
            "echo '# coupons' >> shop/cart.py; chmod +x shop/cart.py",
            "mkdir empty; ln -s shop/cart.py link; echo x > \"$(printf 'odd\\\\name')\"",
            "rm .env big",
        ):
            with session.tool("shell", {"command": command}, command=command) as call:
                project.sh(command)
            trees[call.step] = project.tree()
        session.usage("example-model", 100, 20, cached_tokens=40)
        session.reply("Coupons are in.")
    for command in (["undo"], ["plan", "done"], ["note", "Keep prices whole", "--kind", "decision"]):
        project.devs(*command)
    project.devs("state", "set", "port", "8080")
    project.write({"notes.txt": "by hand\n"})
    trees[project.json("snapshot", "kept", "-m", "A save point")["step"]] = project.tree()
    project.devs("workspace", "create", "side", project.root.parent / "side")
    Project(project.root.parent / "side").write({"side.txt": "from the side\n"})
    merge = project.json("merge", "side")["step"]
    trees[merge] = project.tree()
    project.devs("erase", "--text", "marzipan", "--yes")
    project.devs("search", "coupons")
    return trees


def wreck(project):
    """One call that deletes something of every kind that the vault keeps."""
    project.write({"data/orders.csv": "1,quince\n", "../dotfile": "kept\n"})
    project.sh("sqlite3 dev.db 'PRAGMA page_size = 512; CREATE TABLE t (a); INSERT INTO t VALUES (7)'")
    project.git("add", "shop")
    project.git("commit", "-qm", "Add the cart")
    commit, command = project.git("rev-parse", "HEAD"), "rm -r data dev.db .git ../dotfile"
    call = {"session_id": "second", "cwd": str(project.root), "tool_use_id": "1", "tool_name": "Bash"}
    call["tool_input"] = {"command": command}
    deliver(project, "claude", {**call, "hook_event_name": "PreToolUse"})
    project.sh(command)
    deliver(project, "claude", {**call, "hook_event_name": "PostToolUse"})
    return {"step": project.last_step("tool"), "commit": commit}


def packed_vault(project):
    """Its entries, as text. The rest of a vault only mirrors what is on disk."""
    vault, top = Path(vault_of(str(project.root))), os.fsencode(project.root.parent)
    return {
        str(path.relative_to(vault)): [
            path.stat().st_mode & 0o777,
            path.stat().st_mtime_ns,
            base64.b64encode(path.read_bytes().replace(top, TOP)).decode() if path.is_file() else None,
        ]
        for path in sorted(vault.glob("entries/**/*"))
    }


def unpack_vault(project, packed):
    for name, (mode, mtime, content) in packed.items():
        path = Path(vault_of(str(project.root)), name)
        if content is None:
            path.mkdir(mode, parents=True)
        else:
            path.write_bytes(base64.b64decode(content).replace(TOP, os.fsencode(project.root.parent)))
            path.chmod(mode)
            os.utime(path, ns=(mtime, mtime))


def write(project, target):
    trees, wrecked = play(project), wreck(project)
    queries = {}
    for view in VIEWS:
        columns = ", ".join(row[0] for row in project.sql(f"SELECT name FROM pragma_table_info('{view}')"))
        rows = project.sql(f"SELECT {columns} FROM {view}")
        queries[f"SELECT {columns} FROM {view} LIMIT {len(rows)}"] = rows
    expected = {
        "head": project.json("verify")["head"],
        "trees": {step: described(tree) for step, tree in trees.items()},
        "wrecked": wrecked,
        "vault": packed_vault(project),
    }
    dump = subprocess.run(["sqlite3", project.state, ".dump"], capture_output=True, text=True, check=True).stdout
    pragmas = f"PRAGMA application_id = {APPLICATION_ID};\nPRAGMA user_version = {FORMAT_VERSION};\n"
    target.with_suffix(".sql").write_text(pragmas + dump)
    target.with_suffix(".json").write_text(json.dumps({**expected, "queries": queries}, indent=1) + "\n")


if __name__ == "__main__":
    host = os.uname_result((os.uname().sysname, "example", "", "", ""))
    with tempfile.TemporaryDirectory(prefix="example-") as folder, mock.patch("os.uname", return_value=host):
        environment = {"PATH": os.defpath, "HOME": f"{folder}/home", "DEVS_WATCH": "0", "DEVS_AUTHOR_NAME": "Example"}
        with mock.patch.dict(os.environ, environment, clear=True):
            write(Project(Path(folder, "shop")), REPOSITORY / f"tests/release/recorders/format-{FORMAT_VERSION}")
