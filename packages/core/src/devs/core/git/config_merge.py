"""A three-way merge of git's config files, key by key. By lines, two sections added at the end would conflict."""

import os
from tempfile import TemporaryDirectory

from devs.core.git.runner import Git


def merge_config(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """`ours` with the changes from `base` to `theirs`. None if both changed one key."""
    with TemporaryDirectory() as folder:
        git, file = Git.reading(os.fsencode(folder), None), os.path.join(folder, "config")

        def load(content: bytes) -> dict[str, list[str]]:
            with open(file, "wb") as out:
                out.write(content)
            values: dict[str, list[str]] = {}
            for setting in os.fsdecode(git.run("config", "--file", file, "--list", "-z")).split("\0")[:-1]:
                key, has_value, value = setting.partition("\n")
                values.setdefault(key, []).append(value if has_value else "true")
            return values

        before, wanted, current = load(base), load(theirs), load(ours)
        for key in wanted | before:
            if wanted.get(key) in (before.get(key), current.get(key)):
                continue
            if current.get(key) != before.get(key):
                return None
            if key in current:
                git.run("config", "--file", file, "--unset-all", "--", key)
            for value in wanted.get(key, ()):
                git.run("config", "--file", file, "--add", "--", key, value)
        with open(file, "rb") as merged:
            return merged.read()
