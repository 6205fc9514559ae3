"""The file in `.devs/` that tells agents to leave it alone."""

import os

from devs.core.base.atomic import write_atomically
from devs.core.base.locate import Location
from devs.core.git.exclusion import keep_out_of_git

POLICY = """\
# This folder belongs to devs

`devs` records what coding agents do in this project, so that any step can be taken back.

Agents may read this folder, and may not write to it.

- Do not edit, move or delete anything here.
- To look: `devs log`, `devs show STEP`, `devs sql QUERY`, or `sqlite3 -readonly .devs/state.sqlite`.
- To save or take back work: `devs snapshot`, `devs undo`, `devs restore STEP`.
- These are for people only: `devs allow`, `erase`, `gc`, `config set`, `disconnect`, `uninstall` and `plan approve`.

The database holds exact copies of private files such as `.env`. It never belongs in git.
"""


def write_policy(location: Location) -> None:
    keep_out_of_git(location.project)
    if not os.path.lexists(path := os.path.join(location.recorder_dir, "POLICY.md")):
        write_atomically(path, POLICY.encode())
