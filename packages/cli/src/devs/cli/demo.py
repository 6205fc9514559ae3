"""The demo: a scripted agent, the real hook and the real commands, in a scratch project with a scratch home."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from click import style

from devs.cli.context import Context
from devs.cli.text.terminal import bold, dim
from devs.core import DevsError

_FILES = {
    "shop/cart.py": "def total(items):\n    return sum(item.price for item in items)\n",
    "shop/discounts.py": "# A morning's work, never committed.\nRATES = {'spring': 0.10, 'student': 0.15}\n",
    "tests/test_cart.py": "from shop.cart import total\n\n\ndef test_empty():\n    assert total([]) == 0\n",
    "README.md": "# Shop\n",
    ".env": "DATABASE_URL=sqlite:///shop.db\n",
    ".gitignore": ".env\ndata/\n",
    "data/orders.csv": "id,total\n1,19.90\n2,5.00\n",
}
_WRECK = "rm -rf shop tests data .env"
_INHERITED = ("PATH", "TERM", "LANG", "LC_ALL", "NO_COLOR", "TZ", "PYTHONPATH")


class _Stage:
    def __init__(self, context: Context, scratch: Path) -> None:
        self.context = context
        self.project = scratch / "shop"
        self.environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self.environment |= {"HOME": str(scratch / "home"), "DEVS_WATCH": "0", "PAGER": "cat"}
        (scratch / "home").mkdir()

    def say(self, text: str) -> None:
        self.context.print(["", dim(f"# {text}")])

    def devs(self, *arguments: str) -> None:
        self.context.print([bold(f"$ devs {' '.join(arguments)}")])
        self._run(arguments, None)

    def hook(self, event: str, **fields: object) -> None:
        payload = {"session_id": "demo", "cwd": str(self.project), "hook_event_name": event, **fields}
        self._run(("hook", "claude"), json.dumps(payload).encode())

    def write(self, path: str, text: str) -> None:
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        (self.project / path).write_text(text)

    def tree(self) -> dict[str, bytes]:
        files = (path for path in self.project.rglob("*") if path.is_file() and ".devs" not in path.parts[-3:])
        return {str(path.relative_to(self.project)): path.read_bytes() for path in files}

    def _run(self, arguments: tuple[str, ...], payload: bytes | None) -> None:
        command = [sys.executable, "-P", "-m", "devs.cli", *arguments]
        if subprocess.run(command, input=payload, cwd=self.project, env=self.environment, check=False).returncode:
            raise DevsError(f"`devs {' '.join(arguments)}` failed in the demo", "devs demo --keep")


def run_demo(context: Context, keep: bool) -> None:
    scratch = Path(tempfile.mkdtemp(prefix="devs-demo-")).resolve()
    try:
        stage = _Stage(context, scratch)
        _play(stage)
        if keep:
            stage.say(f"The project is kept: cd {stage.project}")
    finally:
        if not keep:
            shutil.rmtree(scratch)


def _play(stage: _Stage) -> None:
    for path, text in _FILES.items():
        stage.write(path, text)
    (stage.project / ".git").mkdir()  # marks the root, so that no project above it is taken instead
    stage.say("A small project, with work that was never committed and data that git ignores.")
    stage.devs("init", "--agent", "claude")

    stage.say("An agent makes one good edit, and then 'cleans up' with a shell command.")
    stage.hook("UserPromptSubmit", prompt="Add tax to the cart total")
    edit = {"tool_name": "Edit", "tool_use_id": "1", "tool_input": {"file_path": str(stage.project / "shop/cart.py")}}
    stage.hook("PreToolUse", **edit)
    stage.write(
        "shop/cart.py", "TAX = 0.2\n\n\ndef total(items):\n    return sum(i.price for i in items) * (1 + TAX)\n"
    )
    stage.hook("PostToolUse", **edit)
    stage.hook("Stop", last_assistant_message="The total now includes tax.")
    expected = stage.tree()

    stage.hook("UserPromptSubmit", prompt="Tidy up the unused files")
    shell = {"tool_name": "Bash", "tool_use_id": "2", "tool_input": {"command": _WRECK}}
    stage.hook("PreToolUse", **shell)
    subprocess.run(["/bin/sh", "-c", _WRECK], cwd=stage.project, env=stage.environment, check=True)
    stage.hook("PostToolUse", **shell)
    stage.hook("Stop", last_assistant_message="All tidy!")
    stage.write("README.md", "# Shop\n\nWritten by hand, after the damage.\n")
    expected["README.md"] = (stage.project / "README.md").read_bytes()
    stage.devs("log")

    stage.say("Meanwhile you edited README.md. Take back only the damage.")
    stage.devs("undo")
    if stage.tree() != expected:
        raise DevsError("the demo's files did not come back as they were", "devs demo --keep")
    verdict = "Checked: every byte is back, the ignored data/ and .env too. The tax edit and your README edit are kept."
    stage.context.print(["", style(verdict, fg="green"), "To record a project of your own: devs init"])
