"""The two files in `.devs/` that belong in git."""

import os

from devs.core.base.atomic import write_atomically
from devs.core.base.locate import Location

GITIGNORE = "*\n!.gitignore\n!POLICY.md\n"
POLICY = """\
# This folder belongs to devs

`devs` records what coding agents do in this project, so that any step can be taken back.

Agents may read this folder, and may not write to it.

- Do not edit, move or delete anything here.
- To look: `devs log`, `devs show STEP`, `devs sql QUERY`, or `sqlite3 -readonly .devs/state.sqlite`.
- To save or take back work: `devs snapshot`, `devs undo`, `devs restore STEP`.
- These are for people only: `devs erase`, `gc`, `config set`, `disconnect`, `uninstall` and `plan approve`.

The database holds exact copies of private files such as `.env`. Only this file and `.gitignore` belong in git.
"""


def write_policy(location: Location) -> None:
    for name, text in ((".gitignore", GITIGNORE), ("POLICY.md", POLICY)):
        path = os.path.join(location.recorder_dir, name)
        if not os.path.lexists(path):
            write_atomically(path, text.encode())
