"""What a release offered keeps working, and what it stored opens whole."""

import json
import re
import shutil
from pathlib import Path

import apsw
import pytest

from support import Project
from support.released_recorder import described, unpack_vault
from support.surface import surface

HERE = Path(__file__).parent
LISTED = set((HERE / "surface.txt").read_text().splitlines())


def test_nothing_has_left_the_public_surface():
    assert sorted(LISTED - set(surface())) == []


def test_the_listing_of_the_public_surface_is_current():
    assert sorted(set(surface()) - LISTED) == [], "run scripts/regenerate"


@pytest.fixture(params=sorted(HERE.glob("recorders/*.sql")), ids=lambda path: path.stem)
def released(request, bare):
    """A project that holds only a recorder written by a release, and what that release said of it."""
    bare.state.parent.mkdir()
    db = apsw.Connection(str(bare.state))
    db.execute(request.param.read_text()).fetchall()
    db.close()
    expected = json.loads(request.param.with_suffix(".json").read_text())
    unpack_vault(bare, expected.get("vault", {}))
    return bare, expected


def test_a_released_recorder_verifies_and_gives_the_same_rows(released):
    project, expected = released
    project.devs("verify", "--expect", expected["head"])
    for query, rows in expected["queries"].items():
        assert [list(row) for row in project.sql(query)] == rows, query


def test_every_state_of_a_released_recorder_can_be_restored(released):
    project, expected = released
    assert len(expected["trees"]) > 3
    for step, tree in expected["trees"].items():
        project.devs("restore", step)
        assert described(project.tree()) == tree, step


def test_work_goes_on_in_a_released_recorder(released):
    project, expected = released
    project.devs("restore", list(expected["trees"])[-1])
    assert "Add coupons" in project.devs("resume", "first").out
    assert project.json("search", "coupons", "--in", "history")
    before = project.tree()
    project.agent("later").shell("rm -r shop")
    project.devs("undo", "--session", "later")
    assert project.tree() == before


@pytest.mark.parametrize(
    "released", sorted(HERE.glob("recorders/*.sql"))[1:], indirect=True, ids=lambda path: path.stem
)
def test_a_released_vault_gives_back_data_a_database_git_and_an_outside_file(released):
    project, expected = released
    shutil.rmtree(project / ".git", ignore_errors=True)
    project.devs("restore", list(expected["trees"])[-1])
    project.devs("undo", expected["wrecked"]["step"])
    assert (project.read("data/orders.csv"), project.read("../dotfile")) == ("1,quince\n", "kept\n")
    assert apsw.Connection(str(project / "dev.db")).execute("SELECT a FROM t").fetchall() == [(7,)]
    assert project.git("rev-parse", "HEAD") == expected["wrecked"]["commit"]
    project.git("fsck", "--strict")


def test_a_released_recorder_ends_up_with_the_schema_of_a_new_one(released, tmp_path):
    """It fails if a released format is edited in place, without a migration."""

    def schema(project):
        rows = project.sql("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite_%'")
        return {name: re.sub(r"--.*|IF NOT EXISTS ", "", sql).split() for name, sql in rows}

    assert schema(released[0]) == schema(Project(tmp_path / "new").init())
