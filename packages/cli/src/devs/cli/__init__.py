"""The `devs` command: arguments in, text or JSON out."""

import os
import sys


def main() -> None:
    # The hook is on an agent's critical path, so it goes before anything heavy is imported.
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] not in (["--help"], ["-h"]):
        from devs.core.hook.entry import run as run_hook

        run_hook(sys.argv[2] if len(sys.argv) > 2 else "")
        os._exit(0)  # all is committed and written; tidying up the interpreter would only make the agent wait

    from devs.cli.app import run

    sys.exit(run(sys.argv[1:]))
