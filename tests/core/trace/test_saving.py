"""What is saved, refused and passed over, and whose it is."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from support import wrecking
from support.project import DEVS

EFFECTS = "SELECT kind, target, change, restorable FROM side_effects ORDER BY target"


def hook(project, event, call):
    payload = {"session_id": "s", "cwd": str(project.root), "hook_event_name": event, "tool_use_id": call}
    payload |= {"tool_name": "Bash", "tool_input": {"command": f"./{call}.sh"}}
    return f"echo {shlex.quote(json.dumps(payload))} | {DEVS} hook claude\n"


def call(project, name, script):
    return f"{hook(project, 'PreToolUse', name)}{script}\n{hook(project, 'PostToolUse', name)}"


def test_each_call_gets_what_was_destroyed_while_it_was_open(project, traced, outside):
    first, second = call(project, "one", 'echo 1 >"$OUT/a"'), call(project, "two", 'echo 2 >"$OUT/a"; rm -r "$OUT/sub"')
    before = wrecking.contents(outside)
    traced(f'rm "$OUT/b"\n{first}{second}')
    run, one, two = (step for (step,) in project.sql("SELECT step_id FROM tool_calls ORDER BY 1"))
    owners = [(step, os.path.basename(path)) for step, path in project.sql("SELECT step_id, target FROM side_effects")]
    assert sorted(owners) == [(run, "b"), (one, "a"), (two, "a"), (two, "sub")]
    project.devs("undo", two)
    assert ((outside / "a").read_text(), (outside / "sub/c").exists()) == ("1\n", True)
    project.devs("undo", one)
    project.devs("undo", run)
    assert wrecking.contents(outside) == before


def test_a_file_that_stays_open_is_saved_again_for_the_next_call(project, traced, outside):
    traced(call(project, "one", 'exec 3>>"$OUT/a"; sleep 0.1') + call(project, "two", "echo more >&3"))
    project.devs("undo", project.sql("SELECT max(step_id) FROM tool_calls")[0][0])
    assert (outside / "a").read_text() == "a\n" * 1000


def test_caches_builds_devices_new_files_and_agents_state_are_passed_over(project, traced, outside, home):
    passed = [home / ".cache/x", home / ".claude/projects/x", home / ".claude.json", outside / "node_modules/m/x"]
    for path in passed:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    traced(f'rm {shlex.join(map(str, passed))}; echo >/dev/null; echo >"$OUT/new"; echo 2 >"$OUT/new"; : >>"$OUT/a"')
    assert project.sql(EFFECTS) == []


def test_a_runaway_deletion_stops_at_the_budget_with_nothing_lost(project, traced, outside):
    project.devs("config", "set", "protect_size", "5KB")
    before = wrecking.contents(outside)
    said = traced('rm -r "$OUT"', status=1).err
    assert "Permission denied" in said
    assert "devs stopped this" in said and "warning: step" in said and "protect_size" in said
    assert ("irreversible", "stopped") in [(kind, change) for kind, _, change, _ in project.sql(EFFECTS)]
    project.devs("undo")
    assert wrecking.contents(outside) == before


@pytest.mark.parametrize(
    "script",
    [
        "mv tree old; rm -r old",
        "mv tree old; mkdir tree; echo new >tree/big; rm -r old",
        "mkdir bin; mv tree bin; mv bin bin2; rm -r bin2",
        "echo first >tree/small; mv tree old; echo second >old/small; rm -r old",
        "mv tree/big big; : >big; rm big",
        'mv tree "$TMPDIR/trash"; rm -r "$TMPDIR/trash"',
        "mv tree node_modules; rm -r node_modules",
    ],
)
def test_what_is_too_large_to_save_at_its_move_is_saved_at_its_deletion(traced, project, outside, script, monkeypatch):
    (temporary := outside.with_name("temporary")).mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    (outside / "tree").mkdir()
    (outside / "tree/small").write_text("small")
    with (outside / "tree/big").open("wb") as big:
        big.write(b"big")
        big.truncate(65 << 20)
    before = wrecking.contents(outside)
    traced(f'cd "$OUT"; {script}')
    project.devs("undo")
    assert wrecking.contents(outside) == before


@pytest.mark.parametrize("script", ["rm -r data", "mv data old; rm -r old", "mv data/big big; rm big"])
def test_ignored_data_that_is_too_large_for_a_copy_comes_back(project, traced, script):
    project.devs("config", "set", "protect_size", "5KB")
    project.write({".gitignore": "data/\nold/\nbig\n", "data/big": "big\n" * 5000, "tidy.sh": script})
    traced("sh tidy.sh")
    project.devs("undo")
    assert project.read("data/big") == "big\n" * 5000


def test_a_link_to_what_cannot_be_saved_is_no_way_to_overwrite_it(project, traced, outside):
    project.devs("config", "set", "protect_size", "1KB")
    assert "devs stopped this" in traced('cd "$OUT"; ln a other; (: >other) || true').err
    assert (outside / "a").read_text() == "a\n" * 1000


def test_a_database_outside_comes_back_with_what_its_log_held(project, traced, outside):
    def python(sql, ending=""):
        code = (
            f"import os, sqlite3; db = sqlite3.connect({str(outside / 'x.db')!r}); db.executescript({sql!r}); {ending}"
        )
        return [sys.executable, "-c", code]

    subprocess.run(python("PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 7", "os._exit(0)"), check=True)
    traced(shlex.join(python("DROP TABLE t", "db.close()")))
    project.devs("undo")
    subprocess.run(python("", "assert db.execute('SELECT * FROM t').fetchall() == [(7,)]"), check=True)


def test_with_irreversible_at_warn_it_goes_on_and_undo_says_what_is_lost(project, traced, outside):
    project.devs("config", "set", "protect_size", "5KB")
    project.devs("config", "set", "irreversible", "warn")
    assert "cannot be undone" in traced('rm -r "$OUT"').err
    assert "not protected" in project.devs("undo", status=3).out


@pytest.mark.parametrize(
    "script",
    [
        "echo x >.devs/planted",
        "rm .devs/state.sqlite",
        "ln -s .devs way; truncate -s 0 way/state.sqlite",
        "mv .devs elsewhere",
        'rm -r "$HOME/.local/state/devs"',
        'mv "$HOME/.local" "$HOME/moved"',
    ],
)
def test_only_devs_writes_the_recorder_and_the_vault(project, traced, script):
    assert "Permission denied" in traced(f"({script}) || echo refused >note").err
    assert project.read("note") == "refused\n"


def test_devs_itself_and_readers_still_work_under_it(project, traced):
    count = "import sqlite3; print(*sqlite3.connect('.devs/state.sqlite').execute('SELECT count(*) > 0 FROM steps'))"
    assert traced(f'{DEVS} note kept >/dev/null; {sys.executable} -c "{count}"').out == "(1,)\n"


def test_a_change_that_no_traced_process_made_is_the_persons(project, outside):
    script = call(project, "build", "echo built >made.py; echo ready; read -r _")
    command = [DEVS, "run", "--trace", "--", "sh", "-ec", script]
    with subprocess.Popen(command, cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"ready\n"
        project.write({"mine.bin": "by hand"})
        run.communicate(b"\n")
    owners = "SELECT path, kind, certain FROM file_changes JOIN steps ON id = step_id WHERE path LIKE 'm%' ORDER BY 1"
    assert project.sql(owners) == [("made.py", "tool", 1), ("mine.bin", "outside", 1)]
    project.devs("undo")
    assert ((project / "made.py").exists(), project.read("mine.bin")) == (False, "by hand")


@pytest.mark.parametrize("wreck", ["rm", "truncate -s 1"])
def test_what_a_person_wrote_during_the_call_that_destroys_it_comes_back(project, wreck):
    project.write({".gitignore": "data/\n.env\n", "data/old": "old", ".env": "A=1", "old.py": "old"})
    mine = {name: f"my {name}" for name in ("data/old", "data/new", ".env", "old.py", "new.py")}
    script = call(project, "build", f"echo ready; read -r _; {wreck} {' '.join(mine)}")
    command = [DEVS, "run", "--trace", "--", "sh", "-ec", script]
    with subprocess.Popen(command, cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"ready\n"
        project.write(mine)
        run.communicate(b"\n")
    for verb in ("undo", "redo", "undo"):
        project.devs(verb)
        back = [name for name in mine if (project / name).exists() and project.read(name) == mine[name]]
        assert back == (list(mine) if verb == "undo" else [])


def test_a_file_that_its_owner_may_not_read_comes_back(project, traced, outside):
    (outside / "a").chmod(0)
    traced('rm -f "$OUT/a"')
    without_root = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    subprocess.run([*without_root, DEVS, "undo"], cwd=project.root, check=True)
    assert ((outside / "a").stat().st_mode & 0o777, (outside / "a").stat().st_size) == (0, 2000)


def test_a_folder_that_a_sandbox_mounts_elsewhere_is_saved_under_its_real_path(project, traced, outside, tmp_path):
    sandbox = ["unshare", "--mount", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*sandbox, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs a mount namespace")
    (place := tmp_path / "place").mkdir()
    traced(shlex.join([*sandbox, "sh", "-ec", f"mount --bind {outside}/sub {place}; rm {place}/c"]))
    assert project.sql(EFFECTS) == [("outside", f"{outside}/sub/c", "deleted", 1)]
