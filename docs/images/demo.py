"""Makes demo.png from what `devs demo` prints on a terminal: `python -m docs.images.demo`."""

import io
import os
import pty
import re
import shutil
from contextlib import suppress

from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from benchmarks.harness import DEVS, scratch


def printed() -> str:
    pid, terminal = pty.fork()
    if not pid:
        os.execve(DEVS, [DEVS, "demo"], {**os.environ, "TERM": "xterm-256color", "COLUMNS": "120"})
    output = b""
    with suppress(OSError):  # how a terminal ends
        while chunk := os.read(terminal, 4096):
            output += chunk
    os.waitpid(pid, 0)
    return re.sub(r"/\S*devs-demo-\w+", "~", output.decode()).replace("\r\n", "\n").strip()


def main() -> None:
    console = Console(record=True, file=io.StringIO(), width=120)
    with scratch(), sync_playwright() as playwright:
        console.print(Text.from_ansi(printed()))
        style = "display: inline-block; padding: 1.5em; background: {background}; color: {foreground}"
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(device_scale_factor=1.5)
        layout = f'<pre style="{style}">{{code}}</pre>'
        page.set_content(console.export_html(theme=MONOKAI, inline_styles=True, code_format=layout))
        page.locator("pre").screenshot(path=os.path.join(os.path.dirname(__file__), "demo.png"))


if __name__ == "__main__":
    main()
