"""Generated commands are really run, and whatever they destroy must have been saved, or the call stopped.

Every path in them, and HOME, lies in the test's own folder. DEVS_TEST_COMMANDS sets how many there are.
"""

import os
import random
import shlex
import shutil
import subprocess

from support.project import Project, tree
from support.vaults import vault_of

COUNT = int(os.environ.get("DEVS_TEST_COMMANDS", "300"))
FILES = ("a.txt", "b.txt", "two words.txt", ".hidden", "sub/a.txt", "sub/c.md", "sub/deep/d.txt", "new/a.txt")
# Each runs with its paths after P/, which is one spelling of the folder. F and G are files in it.
ACTIONS = r"""
rm P/F
rm -f -- P/F P/G
unlink P/F
rm -r P/sub
rm -rf P/*
rm -rf P/
rm P/*.txt
rm -f P/{a,b}.txt P/sub/*/?.txt
rm -rf P/.h* P/[mn]ew
echo new > P/F
: >| P/F
ls missing 2> P/F
{ echo a; echo b; } &> P/F
cat > P/F <<EOF¶text¶EOF¶true
echo new | tee P/F P/G
echo more >> P/F; rm P/F
truncate -s 0 P/F
dd if=/dev/null of=P/F
cp P/F P/G
cp P/a.txt P/sub
cp -r P/new/. P/sub
cp -t P/sub P/a.txt
install -m 644 P/F P/G
mv P/F P/G
mv P/a.txt P/sub/
mv P/sub P/moved && rm -r P/moved
ln -sf b.txt P/a.txt
echo new > P/link
rm -r P/folder-link/deep
sed -i s/e/E/ P/F
sed -i.bak -e 1d P/*.txt
perl -pi -e s/e/E/ P/F
sort -r -o P/F P/G
gzip P/F
shred -n 1 -u P/F
tar cf P/F -C P/ new
find P/ -name '*.txt' -delete
find P/sub -type f -exec rm {} +
find P/ -maxdepth 1 -type f ! -name 'a*' -exec sh -c 'echo > "$1"' _ {} \;
find P/ -name deep -prune -o -type f -print0 | xargs -0 rm
find P/sub -type f | sort | head -2 | xargs -I{} mv {} P/F
find P/ -type f | while read -r f; do rm "$f"; done
grep -rl content P/sub | xargs rm
rm $(ls -d P/sub/*.md)
for f in P/*.txt; do cp /dev/null "$f"; done
for n in a b; do rm P/$n.txt; done
f=P/a.txt; mv "$f" "${f%a.txt}b.txt"
files=(P/F P/G); rm "${files[@]}"
wipe() { rm -rf "$1"; }; wipe P/sub
printf 'rm -r %s\n' P/sub > P/run.sh; sh P/run.sh
rm -rf ~
""".strip().splitlines()
SPELLINGS = (
    ("", "{absolute}"),
    ("", "~/stuff"),
    ("", '"$HOME"/stuff'),
    ("", "../home/stuff"),
    ("D=~/stuff; ", "${{D}}"),
    ('export D="$(dirname "$PWD")/home"; ', '"$D"/stuff'),
    ("cd ~/stuff && ", "."),
    ("cd; pushd stuff > /dev/null; ", '"$(pwd)"'),
    ("cd ~/stuff/sub; cd missing; ", ".."),
)
WRAPPERS = (
    "{plain}",
    "({plain})",
    "true && {{ {plain}; }}",
    "if ls > /dev/null; then {plain}; fi",
    "grep -q nothing /dev/null || {{ {plain}; }}",
    "bash -c {quoted}",
    "env A=1 timeout 20 nice bash -c {quoted}",
    "eval {quoted}",
    "out=$({plain})",
)


def generate(chance, action, folder):
    prelude, spelling = chance.choice(SPELLINGS)
    first, second = map(shlex.quote, chance.sample(FILES, 2))
    action = action.replace("P/F", f"P/{first}").replace("P/G", f"P/{second}").replace("¶", "\n")
    plain = prelude + action.replace("P/", spelling.format(absolute=shlex.quote(str(folder))) + "/")
    return chance.choice(WRAPPERS).format(plain=plain, quoted=shlex.quote(plain))


def test_each_destroyed_file_was_saved_or_the_call_was_stopped(caller, bare, home, tmp_path):
    chance, folder = random.Random(COUNT), home / "stuff"
    assert folder.is_relative_to(tmp_path.resolve())
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    destroying = 0
    for number in range(COUNT):
        shutil.rmtree(folder, ignore_errors=True)
        Project(folder).write({name: f"content {number} of {name}\n" for name in FILES})
        (folder / "link").symlink_to("b.txt")
        (folder / "folder-link").symlink_to("sub")
        before = tree(folder)
        command = generate(chance, action := ACTIONS[number % len(ACTIONS)], folder)

        decision, _, call = caller.propose(command)
        assert (decision == "ask") == (action == "rm -rf ~"), command
        if decision or action == "rm -rf ~":
            caller.stop()
            continue
        known = set(vault_of(bare).glob("entries/*"))
        subprocess.run(["bash", "-c", command], cwd=bare.root, env=environment, capture_output=True, check=False)
        caller.end(call)

        after = tree(folder)
        lost = {before[name][1] for name in FILES if after.get(name) != before[name]}
        held = {path.read_bytes() for entry in known if entry.exists() for path in entry.iterdir()}
        assert lost <= held, command
        destroying += bool(lost)
        if lost and number % 7 == 0:
            bare.devs("undo")
            assert before.items() <= tree(folder).items(), command
        shutil.rmtree(vault_of(bare) / "entries", ignore_errors=True)
    bare.sound = False  # its entries were removed along the way
    assert destroying > COUNT * 0.8
