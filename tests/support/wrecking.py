"""Seeded random programs, in sh, Python and Node, that wreck the folder in which they are run and nothing else."""

import json
import os
import stat

NAMES = ["a", "b c", "d", "d/e", "d/f", "d/g", "d/g/h", "i", "i/j", "link", "dirlink/e", "new", "d/new", "new/x"]

PYTHON = """
import contextlib, json, mmap, os, shutil, sys, threading
here = os.open(".", os.O_RDONLY)
def opened(path, flags):
    return open(os.open(path, flags, dir_fd=here), "r+b" if flags & os.O_RDWR else "wb")
def act(kind, a, b):
    with contextlib.suppress(OSError, ValueError):
        if kind == "remove" and os.path.isdir(a) and not os.path.islink(a): shutil.rmtree(a)
        elif kind == "remove": os.unlink(a, dir_fd=here)
        if kind == "move": os.rename(a, b, src_dir_fd=here, dst_dir_fd=here)
        if kind == "write": opened(a, os.O_WRONLY | os.O_CREAT | os.O_TRUNC).write(b"wrecked")
        if kind == "append": opened(a, os.O_WRONLY | os.O_APPEND).write(b"more")
        if kind == "truncate": os.truncate(os.path.abspath(a), 3)
        if kind == "chmod" and os.path.isfile(a): os.fchmod(os.open(a, os.O_RDONLY), 0o700)
        if kind == "patch": mmap.mmap((file := opened(a, os.O_RDWR)).fileno(), 0)[:2] = b"XX"
        if kind == "symlink": os.symlink(os.path.abspath(b), a, dir_fd=here)
        if kind == "link": os.link(a, b, follow_symlinks=False)
        if kind == "mkdir": os.mkdir(a, dir_fd=here)
steps = json.loads(sys.argv[1])
threads = [threading.Thread(target=lambda n=n: [act(*one) for one in steps[n::3]]) for n in range(3)]
[one.start() for one in threads]
"""

NODE = """
const fs = require("fs/promises"), path = require("path");
const acts = {
  remove: (a) => fs.rm(a, {recursive: true}),
  move: (a, b) => fs.rename(a, b),
  write: (a) => fs.writeFile(a, "wrecked"),
  append: (a) => fs.appendFile(a, "more"),
  truncate: (a) => fs.truncate(a, 3),
  chmod: async (a) => (await fs.stat(a)).isFile() && fs.chmod(a, 0o700),
  patch: (a) => fs.writeFile(a, "XX", {flag: "r+"}),
  symlink: (a, b) => fs.symlink(path.resolve(b), a),
  link: (a, b) => fs.link(a, b),
  mkdir: (a) => fs.mkdir(a),
};
const steps = JSON.parse(process.argv[1]);
for (const n of [0, 1, 2]) (async () => {
  for (const [kind, a, b] of steps.filter((_, i) => i % 3 == n)) await acts[kind](a, b).catch(() => {});
})();
"""

SHELL = {
    "remove": "rm -rf '{0}'",
    "move": "mv '{0}' '{1}'",
    "write": "echo wrecked >'{0}'",
    "append": "echo more >>'{0}'",
    "truncate": "truncate -s 3 '{0}'",
    "chmod": "[ -f '{0}' ] && chmod 700 '{0}'",
    "patch": "sed -i s/./X/ '{0}'",
    "symlink": "ln -sfn \"$PWD/{1}\" '{0}'",
    "link": "ln -f '{0}' '{1}'",
    "mkdir": "mkdir -p '{0}'",
}


def plant(folder, random):
    for name in ("a", "b c", "d/e", "d/f", "d/g/h", "i/j"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(random.randbytes(random.randint(5, 9000)))
        (folder / name).chmod(random.choice([0o644, 0o600, 0o755]))
    (folder / "link").symlink_to("d/f")
    (folder / "dirlink").symlink_to("d")


def program(language, random, python):
    steps = [[random.choice(list(SHELL)), *random.sample(NAMES, 2)] for _ in range(random.randint(5, 30))]
    if language == "sh":
        return ["sh", "-c", "".join(f"({SHELL[kind].format(a, b)}) 2>/dev/null\n" for kind, a, b in steps) + "true"]
    return (
        [python, "-c", PYTHON, json.dumps(steps)] if language == "python" else ["node", "-e", NODE, json.dumps(steps)]
    )


def contents(folder):
    found = {}
    for above, folders, files in os.walk(folder):
        for path in (os.path.join(above, name) for name in folders + files):
            mode = os.lstat(path).st_mode
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    found[path] = mode, file.read()
            else:
                found[path] = os.readlink(path) if stat.S_ISLNK(mode) else "folder"
    return found
