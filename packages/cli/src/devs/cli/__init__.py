"""The `devs` command: arguments in, text or JSON out."""

import os
import sys

# A program that devs started would inherit the variable that these set.
_STARTING_NO_PROGRAM = (
    *("status", "log", "show", "files", "diff", "why", "search", "index"),
    *("undo", "redo", "restore", "snapshot", "init", "workspace"),
)


def _stand_in_for_closed_streams() -> None:
    """Open /dev/null on any closed standard stream, so that none of the user's files gets its descriptor."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode)  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)


def main() -> None:
    # The hook is on an agent's critical path, so it goes before anything heavy is imported.
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] not in (["--help"], ["-h"]):
        from devs.core.hook.entry import run as run_hook

        run_hook(sys.argv[2] if len(sys.argv) > 2 else "", *(sys.argv[4:] if sys.argv[3:4] == ["--retry"] else ()))
        os._exit(0)  # all is committed and written; tidying up the interpreter would only make the agent wait

    import gc

    _stand_in_for_closed_streams()
    # Most of a short command's time is imports, whose objects are never garbage.
    gc.set_threshold(100_000)
    if sys.argv[1:2] and sys.argv[1] in _STARTING_NO_PROGRAM:
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package

    from devs.cli.app import run

    status = run(sys.argv[1:])
    gc.freeze()  # or leaving would collect once more
    sys.exit(status)
