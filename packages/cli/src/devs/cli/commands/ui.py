import os
import sys
import threading
from contextlib import suppress

import click

from devs.cli.context import Context, command


@command("devs ui", "devs ui --allow-undo", "devs ui --port 8420 --no-open")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, any free one.")
@click.option("--open/--no-open", "launch", default=None, help="Start a browser. By default, if this is a desktop.")
@click.option("--allow-undo", is_flag=True, help="Let the page undo and redo, inside the project only.")
def ui(context: Context, port: int, launch: bool | None, allow_undo: bool) -> None:
    """Reviews, conversations and the live timeline in a browser."""
    import webbrowser

    from devs.cli.ui.server import Server

    server = Server(context.recorder.root, port, allow_undo=allow_undo)
    context.recorder.close()  # each request opens its own, so none is held for the days that this may run
    context.render({"url": server.url}, lambda _: [server.url])
    context.warn("Only this machine can open it, and only with that token. Ctrl-C stops it.")
    if _is_desktop() if launch is None else launch:
        threading.Thread(target=webbrowser.open, args=(server.single_use_url(),), daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()


def _is_desktop() -> bool:
    """Whether there is a display. Without one, `webbrowser` would start a text browser in this terminal."""
    has_display = sys.platform == "darwin" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    return has_display and sys.stdout.isatty()
