"""The vault in the timeline, in coverage, and in retention, verify, erase, recover and uninstall."""

import os
import shutil
import time

import pytest

from devs.core import Recorder
from devs.core.hook import held_space
from devs.core.protect import copying, upkeep
from support.databases import dump, execute, make_database
from support.quick import QuickAgent, told
from support.resident import eventually
from support.vaults import effects, holders, started, vault_of

FILES = {".gitignore": "data/\n*.db\n", "a": "1", "data/one": "precious one", "data/two": "precious two"}


@pytest.fixture
def agent(bare):
    return started(bare, FILES)


def days_later(monkeypatch, days):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + days * 86400)


def test_log_show_and_the_briefing_tell_of_side_effects(bare):
    make_database(bare / "dev.db")
    bare.write(FILES)
    bare.commit()
    bare.git("branch", "idea")
    agent = started(bare, {})
    agent.shell("git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m next")
    step = agent.shell("rm -r data dev.db; git branch -D idea")

    for text in (bare.devs("log").out, bare.devs("show", step).out, bare.devs("resume").out):
        assert all(f"deleted {target}" in text for target in ("data", "dev.db", "refs/heads/idea"))
        assert "precious" not in text
    assert bare.git("rev-parse", "--short=7", "HEAD").strip() in bare.devs("log").out
    assert [one["id"] for one in bare.json("log", "data/one")] == [step]


def test_coverage_names_what_is_not_protected_and_its_remedy_works(bare):
    make_database(bare / "dev.db")
    bare.write({**FILES, "data/big": "x" * 50_000, "node_modules/a": "", ".devsignore": "raw/\n", "raw/r": "123"})
    bare.devs("config", "set", "--global", "protect_size", "20KB")
    line = next(line for line in bare.devs("init", "--no-hooks").out.splitlines() if line.startswith("Protected"))
    assert "1 database" in line and "Not protected: data/" in line

    found = {(one["kind"], one["path"], one["state"]): one for one in bare.json("status", "--coverage")["items"]}
    assert found["ignored", "data/", "protected"]["files"] == 2
    assert found["excluded", "raw/", "not protected"]["size"] == 3
    assert ("rebuildable", "node_modules/", "not protected") in found
    remedy = found["ignored", "data/", "not protected"]["remedy"]
    assert remedy in line and remedy in bare.devs("status", "--coverage").out
    bare.devs(*remedy.split()[1:])
    QuickAgent(bare).shell("true")
    assert holders(bare, b"x" * 50_000)


def test_init_leaves_many_copies_to_the_background(bare):
    bare.init({".gitignore": "data/\n", **{f"data/{n}": str(n) for n in range(300)}})
    eventually(lambda: all(one["state"] == "protected" for one in bare.json("status", "--coverage")["items"]))


def test_gc_follows_retention_and_undo_then_says_that_the_copy_is_gone(bare, agent, monkeypatch):
    step = agent.shell("rm data/one")
    days_later(monkeypatch, 2)
    assert bare.json("gc")["vault_entries"] == 0
    days_later(monkeypatch, 6)
    assert bare.json("gc", "--dry-run")["vault_steps"] == [step] and holders(bare, b"precious one")
    bare.devs("gc")

    assert not holders(bare, b"precious one") and holders(bare, b"precious two")
    assert effects(bare, step) == [("ignored", "data/one", "deleted", 0)]
    assert "no longer in the vault" in bare.devs("undo", status=3).out


def test_an_agent_is_told_that_gc_frees_a_large_deletion_and_it_does(bare, agent, monkeypatch):
    for module in (held_space, upkeep):
        monkeypatch.setattr(module, "LARGE", 20)
    call = agent.start("Bash", command="clean")
    bare.sh("rm -r data")
    assert "devs gc" in told(agent.end(call))
    assert agent.use("Bash", command="ls") == ""
    bare.devs("gc")
    assert not holders(bare, b"precious")


def test_a_full_disk_takes_the_oldest_entries_and_no_new_copy(bare, agent, monkeypatch):
    old, new = agent.shell("rm data/one"), agent.shell("rm data/two")
    monkeypatch.setattr(copying, "spare_space", lambda _: -1)
    assert bare.json("gc")["vault_steps"] == [old]
    assert effects(bare, new) == [("ignored", "data/two", "deleted", 1)]

    bare.write({"data/three": "3"})
    with agent.call():
        bare.sh("rm data/three")
    assert "nearly full" in bare.devs("undo", status=3).out


def test_a_damaged_copy_fails_verify_and_is_never_restored(bare, agent):
    agent.shell("rm data/one")
    for path in holders(bare, b"precious"):
        path.write_text("precious ???")
    assert [one["check"] for one in bare.json("verify", status=1)["problems"]] == ["vault", "vault"]
    assert "damaged" in bare.devs("undo", status=3).out
    assert not (bare / "data/one").exists()
    bare.devs("recover")
    bare.devs("verify")


@pytest.mark.parametrize("arguments", [("--text", "precious one"), ("--path", "data/one")])
@pytest.mark.parametrize("is_deleted", [True, False])
def test_erase_takes_the_copies_that_it_names_and_no_others(bare, agent, arguments, is_deleted):
    agent.shell("rm -r data" if is_deleted else "true")
    assert bare.json("erase", *arguments, "--dry-run")["vault_paths"] == ["data/one"]
    assert bare.json("erase", *arguments, "--yes")["still_on_disk"] == ([] if is_deleted else ["data/one"])
    agent.shell("true")
    assert not holders(bare, b"precious one") and holders(bare, b"precious two")


@pytest.mark.parametrize("by_a_call", [True, False])
def test_a_deleted_project_comes_back_with_its_data_and_unpushed_commits(bare, by_a_call):
    make_database(bare / "dev.db")
    bare.write(FILES)
    bare.commit()
    agent = started(bare, {})
    before, head = bare.tree(), bare.git("rev-parse", "HEAD")
    if by_a_call:
        agent.start("Bash", command="./clean.sh")
    shutil.rmtree(bare.root)
    bare.root.mkdir()

    bare.devs("recover")
    bare.devs("undo")
    assert (bare.tree(), bare.git("rev-parse", "HEAD"), bare.git("status", "--short")) == (before, head, "")
    bare.git("fsck", "--strict")


def test_the_vault_follows_a_project_that_is_moved(bare, agent):
    agent.shell("rm -r data")
    moved = type(bare)(bare.root.with_name("moved"))
    os.rename(bare.root, moved.root)
    moved.devs("undo")
    assert moved.read("data/one") == "precious one"


@pytest.mark.parametrize("purge", [True, False])
def test_the_vault_is_counted_and_goes_with_its_project(bare, agent, purge):
    (listed,) = bare.json("projects")
    assert listed["vault_bytes"] > 0
    bare.devs(*(("uninstall", "--purge") if purge else ("projects", "forget", listed["id"])))
    assert list(vault_of(bare).parent.iterdir()) == []


def test_an_agent_brings_back_only_what_its_own_calls_destroyed(bare):
    make_database(bare / "dev.db")
    rows, agent, other = dump(bare / "dev.db"), started(bare, FILES), QuickAgent(bare, "session-2")
    theirs = other.shell("rm data/one")
    with agent.call():
        bare.sh("rm data/two")
        execute(bare / "dev.db", "DELETE FROM users")
    own = bare.last_step()
    with Recorder.open(bare.root) as recorder:
        recorder._store.act_as(agent.id)
        result = recorder.history.undo(theirs, own, for_agent=True)
    assert [one.path for one in result.omitted] == ["data/one"]
    assert (os.listdir(bare / "data"), dump(bare / "dev.db")) == (["two"], rows)


@pytest.mark.parametrize("setting", [("protect", "false"), ("protect_size", "0")])
def test_gc_frees_the_current_copies_that_the_settings_rule_out(bare, agent, setting):
    bare.devs("config", "set", *setting)
    bare.devs("gc")
    assert not holders(bare, b"precious")
