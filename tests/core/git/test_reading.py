import os
import random

import pytest

from devs.core.git.config import Config, read_config
from devs.core.git.dirs import git_dirs
from devs.core.git.head import Head, read_head, read_reflog
from devs.core.git.index import Tracked


def commit(git, message="work", **options):
    git("commit", "--allow-empty", "-m", message, **options)
    return git("rev-parse", "HEAD", **options).decode().strip()


def test_a_folder_without_git_knows_nothing(repo, git_home):
    root = bytes(repo)
    assert (git_dirs(root), read_head(root), read_reflog(root, 0)) == (None, None, [])
    assert (Tracked(root).stamp, Tracked(root).has(b"a"), Tracked(root).has_under(b"")) == (b"", False, False)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_head_is_read_unborn_loose_packed_and_detached(repo, git, object_format):
    git("init", f"--object-format={object_format}", "-b", "topic/é")
    assert read_head(bytes(repo)) == Head("topic/é", None, 0)
    first = commit(git)
    assert read_head(bytes(repo)) == Head("topic/é", first, (repo / ".git/logs/HEAD").stat().st_size)
    git("pack-refs", "--all")
    assert read_head(bytes(repo))[:2] == ("topic/é", first)
    git("checkout", "--detach")
    assert read_head(bytes(repo))[:2] == (None, first)


def test_a_linked_worktree_has_its_own_head(repo, git):
    git("init")
    first = commit(git)
    git("worktree", "add", "-b", "side", "linked")
    second = commit(git, cwd=repo / "linked")
    assert git_dirs(bytes(repo / "linked")) == (bytes(repo / ".git/worktrees/linked"), bytes(repo / ".git"))
    assert read_head(bytes(repo / "linked"))[:2] == ("side", second)
    assert read_head(bytes(repo))[:2] == ("main", first)


def test_the_reflog_is_read_from_an_offset(repo, git):
    git("init")
    first = commit(git)
    offset = read_head(bytes(repo)).reflog_size
    second = commit(git, "second")
    git("reset", "--hard", first)
    expected = [(first, second, "commit: second"), (second, first, f"reset: moving to {first}")]
    assert read_reflog(bytes(repo), offset) == expected
    assert read_reflog(bytes(repo), offset + 3) == expected[1:]
    assert read_reflog(bytes(repo), 10**9) == []


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
@pytest.mark.parametrize("layout", ["--index-version=3", "--index-version=4", "--split-index"])
def test_tracked_paths_are_those_that_git_lists(repo, git, object_format, layout):
    git("init", f"--object-format={object_format}")
    blob = git("hash-object", "-w", "--stdin", input=b"").strip()
    names = [b"a", b"a.b", b"b/a", b"b/c/d", b"caf\xe9", b"d/" + b"long/" * 900 + b"x", b"e" * 200, b"gone"]
    names += [b"many/%d/c/x" % number for number in range(600)]
    git("update-index", "--index-info", input=b"".join(b"100644 %s\t%s\n" % (blob, name) for name in names))
    git("update-index", layout)
    stamp = Tracked(bytes(repo)).stamp
    (repo / "intended").touch()
    git("add", "-N", "intended")
    git("update-index", "--force-remove", "gone")
    git("update-index", "--skip-worktree", "a")
    listed = git("ls-files", "-z").split(b"\0")
    reused = Tracked(bytes(repo))
    assert reused.stamp != stamp
    for path in [*names[:12], b"intended", b"b", b"b/c", b"c", b"c/d", b"d", b"e", b"x", b"many", b"many/1", b"z"]:
        expected = (path in listed, any(name.startswith(path + b"/") for name in listed))
        for tracked in (Tracked(bytes(repo)), reused):
            assert (tracked.has(path), tracked.has_under(path)) == expected, path


def test_damaged_git_files_never_raise(repo, git):
    git("init")
    (repo / "a").touch()
    git("add", "a")
    commit(git)
    git("pack-refs", "--all")
    git("update-index", "--index-version=4")
    (repo / ".git/config").write_text('[a "b\\"c"]\nd = "e\\\nf"\n[include]\npath = ~x\n')
    generator = random.Random(1)
    root = bytes(repo)
    for name in ("HEAD", "index", "config", "packed-refs", "logs/HEAD"):
        file = repo / ".git" / name
        sound = file.read_bytes()
        for length in range(1, len(sound), 5):
            damaged = bytearray(sound[:length])
            damaged[generator.randrange(length)] = generator.choice(b'\0\xff\n\\"[')
            file.write_bytes(damaged)
            read_head(root)
            read_reflog(root, 0)
            assert read_config(root) == Config()
            assert not Tracked(root).has(b"absent")
        file.unlink()
        os.mkfifo(file)
    assert read_head(root) is None
