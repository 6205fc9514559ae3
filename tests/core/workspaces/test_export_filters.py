import base64
import hashlib
import shutil

import pytest

from support.gits import init_repository, use_new_git


@pytest.fixture
def encrypted(bare, monkeypatch):
    """base64 stands in for the cipher."""
    init_repository(bare, monkeypatch)
    bare.git("config", "filter.crypt.clean", "base64")
    bare.git("config", "filter.crypt.smudge", "base64 -d")
    return bare.init({".gitattributes": "keys/* filter=crypt\n", "keys/a b": "first secret\n", "plain": "text\n"})


def all_objects(project):
    return project.sh("git cat-file --batch-all-objects --batch | tr -cd '[:print:]'")


def test_no_step_is_exported_in_the_clear_even_after_its_rule_is_gone(encrypted):
    agent = encrypted.agent()
    agent.write("keys/a b", "second secret\n")
    agent.shell("mv keys private; echo 'private/* filter=crypt' > .gitattributes")
    encrypted.devs("git", "export")
    agent.write("private/empty", "")
    agent.write("private/a b", "third secret\n")
    encrypted.devs("git", "export")
    assert "secret" not in all_objects(encrypted)
    assert base64.b64decode(encrypted.git("cat-file", "blob", "devs/main:private/a b")) == b"third secret\n"
    assert encrypted.git("cat-file", "blob", "devs/main:plain") == "text\n"


def test_a_filter_that_fails_stops_the_export(encrypted):
    encrypted.git("config", "filter.crypt.clean", "false")
    assert "filter crypt failed on keys/a b" in encrypted.devs("git", "export", status=1).err
    assert "secret" not in all_objects(encrypted)
    assert encrypted.git("branch") == ""


def test_lfs_files_become_pointers(bare, monkeypatch):
    use_new_git(monkeypatch)
    if not shutil.which("git-lfs"):
        pytest.skip("needs git-lfs")
    init_repository(bare, monkeypatch)
    bare.git("lfs", "install", "--local")
    bare.init({".gitattributes": "*.bin filter=lfs -text\n", "model.bin": "weights"})
    bare.devs("git", "export")
    oid = hashlib.sha256(b"weights").hexdigest()
    assert f"oid sha256:{oid}" in bare.git("cat-file", "blob", "devs/main:model.bin")
    assert bare.read(f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}") == "weights"
