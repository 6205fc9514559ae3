import os
import random
import stat

import pytest

from devs.core.diff.patch import Side, file_patch

FILE, PROGRAM, LINK = 0o100644, 0o100755, 0o120777
NAMES = [b"plain", b"with space", b"tab\t", b"new\nline", b'quo"te', b"back\\slash", b"caf\xc3\xa9 x", b"\xff", b"end "]
LINES = [b"a\n", b"b\n", b"\n", b"c\r\n", b"-- x\n", b"++ y\n", b"\\ z\n", b"\xe9\n", b"d\re \n", b"@@ -1 +1 @@\n"]


def random_side(generator, like=None):
    kind = generator.randrange(10)
    mode = generator.choice([FILE, FILE, PROGRAM])
    if kind < 4:
        binary = Side(b"\0" + generator.randbytes(generator.randrange(200)), mode)
        return [None, Side(generator.choice(NAMES), LINK), Side(b"", mode), binary][kind]
    lines = like.data.splitlines(keepends=True) if like else generator.choices(LINES, k=generator.randrange(60))
    for _ in range(generator.randrange(4)):
        start = generator.randint(0, len(lines))
        lines[start : start + generator.randrange(3)] = generator.choices(LINES, k=generator.randrange(3))
    return Side(b"".join(lines)[: generator.choice([None, None, -1])], mode)


def read_side(path):
    if os.path.islink(path):
        return Side(os.readlink(path), LINK)
    if not os.path.exists(path):
        return None
    with open(path, "rb") as file:
        return Side(file.read(), PROGRAM if os.stat(path).st_mode & stat.S_IXUSR else FILE)


@pytest.mark.parametrize("context", [0, 1, 3])
def test_git_apply_turns_the_old_files_into_the_new(repo, git, context):
    generator = random.Random(context)
    git("init")
    patch = b""
    expected = {}
    for number in range(400):
        name = b"%d" % number + generator.choice(NAMES)
        path = bytes(repo) + b"/" + name
        old = random_side(generator)
        expected[path] = random_side(generator, old)
        patch += file_patch(name, old, expected[path], context=context)
        if old and old.mode == LINK:
            os.symlink(old.data, path)
        elif old:
            with open(path, "wb") as file:
                file.write(old.data)
            os.chmod(path, old.mode)
    git("apply", *([] if context else ["--unidiff-zero"]), input=patch)
    assert {path: read_side(path) for path in expected} == expected


def test_a_patch_reads_exactly_as_gits_does(repo, git):
    git("init")
    old = b"def first():\n" + b"".join(b"    line %d\n" % number for number in range(30))
    new = old.replace(b"line 8\n", b"eight\n").replace(b"    line 29\n", b"end")
    (repo / "my file").write_bytes(old)
    git("add", ".")
    (repo / "my file").write_bytes(new)
    assert file_patch(b"my file", Side(old, FILE), Side(new, FILE)) == git("diff")


def test_what_git_cannot_see_gives_no_patch():
    assert file_patch(b"a", Side(b"x", 0o100600), Side(b"x", FILE)) == b""
    assert file_patch(b"a", None, Side(b"", 0o040755)) == b""


def test_the_short_binary_form_leaves_the_content_out():
    patch = file_patch(b"a", None, Side(b"\0", FILE), binary=False)
    assert patch.splitlines()[1:] == [
        b"new file mode 100644",
        b"index 0000000..f76dd23",
        b"Binary files /dev/null and b/a differ",
    ]
