import os
import random

import pytest

from devs.core.base.globs import pattern_list
from devs.core.files.ignore import Rules, Verdict
from devs.core.privacy.private_names import is_env_name, is_private_name

NAMES = [b"a", b"b", b"ab", b"A", b"a.c", b"b.o", b"a b", b"a ", b"#a", b"!a", b"[a]", b"*", b"\xe9", b"-", b"]", b"1"]
NAMES += [b"a\nb", b"a\\"]
GLOBS = (
    rb"* * ** ** *** ? a* *b *.c *.? *a*b* [ab] [!a] [^a]* [a-b]* [b-a] []] []-b] [a-] [a \* \#a \!a \[a] a\\".split()
)
GLOBS += [b"[[:alpha:]]", b"[[:digit:][:punct:]]", b"[[:no:]]", b"[[:a]*", b"a\\ ", b"a[/.]c", b"[\\]]", b"**b"]


def write(root, files):
    for name, content in files.items():
        path = root / os.fsdecode(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def walk(root, rules, folder=b""):
    with os.scandir(root + b"/" + folder) as listing:
        entries = [(folder + entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing]
    for path, is_dir in entries:
        if rules.verdict(path, is_dir).in_view:
            yield from walk(root, rules, path + b"/") if is_dir else [path]


def random_ignore_file(generator):
    lines = []
    for _ in range(generator.randint(1, 7)):
        parts = [generator.choice(generator.choice([NAMES, GLOBS])) for _ in range(generator.choice([1, 1, 2, 2, 3]))]
        start = generator.choice([b"", b"", b"", b"!", b"!", b"/", b"!/"])
        lines.append(start + b"/".join(parts) + generator.choice([b"", b"", b"", b"/", b"  "]))
    return generator.choice([b"", b"\xef\xbb\xbf"]) + generator.choice([b"\n", b"\r\n"]).join(lines)


@pytest.mark.parametrize("seed", range(4))
def test_the_same_files_are_picked_as_by_git(repo, git, git_home, seed):
    generator = random.Random(seed)
    git("init")
    files, folders = [], [b""]
    for folder in folders:
        for name in generator.sample(NAMES, 10):
            if folder.count(b"/") < 3 and generator.random() < 0.3:
                folders.append(folder + name + b"/")
            else:
                files.append(folder + name)
    write(repo, dict.fromkeys(files, b""))
    git("update-index", "--add", "-z", "--stdin", input=b"\0".join(generator.sample(files, len(files) // 15)) + b"\0")
    holders = [b"", *generator.sample(folders, min(6, len(folders)))]
    for _ in range(50):
        write(repo, {folder + b".gitignore": random_ignore_file(generator) for folder in holders})
        write(repo, {".git/info/exclude": random_ignore_file(generator)})
        write(git_home, {".config/git/ignore": random_ignore_file(generator)})
        expected = set(git("ls-files", "-zco", "--exclude-standard").split(b"\0")[:-1])
        assert set(walk(bytes(repo), Rules(bytes(repo)))) == expected
        rules = Rules(bytes(repo))
        assert {path for path in files if rules.in_view(path, False)} == expected & set(files)


def test_each_kind_of_entry_gets_its_verdict(repo, git):
    git("init")
    expected = {
        "app.py": Verdict.RECORD,
        "app.log": Verdict.IGNORED,
        "wanted.log": Verdict.RECORD,
        "tracked.log": Verdict.TRACKED,
        ".env": Verdict.PRIVATE,
        "server.key": Verdict.PRIVATE,
        "tracked.key": Verdict.RECORD,
        "shared.env": Verdict.RECORD,
        "never.env": Verdict.EXCLUDED,
        "tracked.csv": Verdict.EXCLUDED,
        "folder.local/": Verdict.RECORD,
        "node_modules/": Verdict.TRACKED,
        "node_modules/patched.js": Verdict.TRACKED,
        "node_modules/other.js": Verdict.IGNORED,
        "node_modules/.env": Verdict.IGNORED,
        "__pycache__/": Verdict.IGNORED,
        "python/": Verdict.IGNORED,
        "venv/": Verdict.RECORD,
        ".tox/": Verdict.RECORD,
        ".devs/": Verdict.EXCLUDED,
        "src/.git": Verdict.EXCLUDED,
        "src/.hg/": Verdict.EXCLUDED,
        "src/.devs-writing": Verdict.EXCLUDED,
    }
    tracked = ["tracked.log", "tracked.key", "tracked.csv", "node_modules/patched.js"]
    write(repo, {**dict.fromkeys(tracked, b""), "python/pyvenv.cfg": b"", ".gitignore": b"*.log\n*.env\n"})
    write(repo, {".devsignore": b"!wanted.log\n!shared.env\nnever.env\n*.csv\n!.tox\n!.devs\n"})
    git("add", "-f", *tracked)
    rules = Rules(bytes(repo))
    assert {name: rules.verdict(name.rstrip("/").encode(), name.endswith("/")) for name in expected} == expected
    assert [rules.made_public(path) for path in (b"tracked.key", b"shared.env", b".env")] == [True, True, False]
    assert not rules.in_view(b"__pycache__/deep/wanted.log", False)


def test_nested_repositories_are_in_view_but_linked_worktrees_are_not(repo, git):
    git("init")
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", "linked")
    git("init", "nested")
    write(repo, {".gitignore": b"*.log", "linked/a": b"", "nested/a": b"", "nested/a.log": b"", "nested/b.log": b""})
    (repo / "nested/.git/info/exclude").write_text("a.log\nc.log\n")
    write(repo, {"nested/c.log": b""})
    git("add", "-f", "a.log", cwd=repo / "nested")
    assert set(walk(bytes(repo), Rules(bytes(repo)))) == {b".gitignore", b"nested/a", b"nested/a.log", b"nested/b.log"}


def test_a_symlinked_gitignore_is_not_followed(repo, git_home):
    write(repo, {"patterns": b"*"})
    (repo / ".gitignore").symlink_to("patterns")
    assert Rules(bytes(repo)).in_view(b"a", False)


def test_ignorecase_is_obeyed(repo, git):
    git("init")
    git("config", "core.ignorecase", "true")
    write(repo, {".gitignore": b"Build\n*.LOG\nT?p*\n", "BUILD": b"", "a.log": b"", "tMP1": b"", "Kept": b""})
    assert set(walk(bytes(repo), Rules(bytes(repo)))) == {b".gitignore", b"Kept"}


def test_the_stamp_follows_the_content_of_the_shared_rules(repo, git, git_home):
    git("init")
    git("config", "core.excludesFile", "~/mine")
    stamps = {Rules(bytes(repo)).stamp}
    for file in (repo / ".devsignore", repo / ".git/info/exclude", git_home / "mine", repo / ".devsignore"):
        file.write_text("a\n")
        stamps.add(Rules(bytes(repo)).stamp)
    assert len(stamps) == 4


def test_many_wildcards_do_not_backtrack_for_ever():
    def glob_matches(pattern, path):
        return pattern_list(pattern, False).ignores(path, path.rpartition(b"/")[2], False)

    assert not glob_matches(b"*a" * 40 + b"b", b"a" * 250)
    assert not glob_matches(b"**/a/" * 40 + b"b", b"a/" * 250 + b"c")
    assert glob_matches(b"**/a/" * 40 + b"b", b"a/" * 250 + b"b")


def test_private_names_are_told_from_templates():
    env = b".env .env.production prod.env .envrc .ENV .env.example.local".split()
    other = b"settings.local settings.local.json id_rsa id_ed25519_work tls.pem example.com.key".split()
    ordinary = b".env.example .env.local.sample example.env id_rsa.pub id_rsa.py env.py local.py .environment".split()
    assert list(filter(is_env_name, env + other + ordinary)) == env
    assert list(filter(is_private_name, env + other + ordinary)) == env + other
