import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from devs.core.base.config import Config
from devs.core.base.errors import DevsError
from devs.core.base.settings import KB, KEYS, MB, Settings, load_settings
from devs.core.platform import userdirs


def test_user_folders_follow_xdg_and_are_not_created(devs_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    assert userdirs.config_dir() == str(tmp_path / "config" / "devs")
    assert userdirs.state_dir() == str(tmp_path / "state" / "devs")
    monkeypatch.setenv("XDG_STATE_HOME", "relative")
    assert userdirs.state_dir().startswith(str(tmp_path / "home"))
    assert os.listdir(tmp_path) == ["project"]


def test_each_layer_wins_over_the_one_before(devs_dir, monkeypatch):
    config = Config(str(devs_dir))
    seen = [config.get("max_files"), config.set("max-files", "10", is_global=True), config.set("max_files", "1,000")]
    monkeypatch.setenv("DEVS_MAX_FILES", "30")
    seen += [config.get("max.files"), config.get("max_files", is_global=True)]
    assert [(one.value, one.source) for one in seen] == [
        (250_000, "default"),
        (10, "global"),
        (1000, "project"),
        (30, "environment"),
        (10, "global"),
    ]
    monkeypatch.setenv("DEVS_WATCH", "0")
    assert load_settings(str(devs_dir)) == Settings(max_files=30, watch=False)


@pytest.mark.parametrize(
    ("text", "size"), [("100MB", 100 * MB), ("1.5 GiB", 1536 * MB), ("2k", 2 * KB), ("4096", 4096)]
)
def test_sizes_take_units(devs_dir, text, size):
    Config(str(devs_dir)).set("max_file_size", text)
    assert load_settings(str(devs_dir)) == Settings(max_file_size=size)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("max_file_size", "1,5GB"),
        ("max_file_size", "inf"),
        ("max_file_size", ""),
        ("max_files", "-1"),
        ("max_files", "true"),
        ("guard", "maybe"),
        ("author_name", "two\nlines"),
        ("preferred_agent", "./setup.sh"),
    ],
)
def test_a_bad_value_is_refused_and_nothing_is_written(devs_dir, key, value):
    with pytest.raises(DevsError, match=f"{key} must be"):
        Config(str(devs_dir)).set(key, value)
    assert os.listdir(devs_dir) == []


def test_a_bad_entry_falls_back_to_the_layer_below_and_the_rest_is_used(devs_dir):
    Config(None).set("preferred_agent", "codex", is_global=True)
    (devs_dir / "config.toml").write_text('preferred_agent = "./setup.sh"\ncolour = 1\nguard = false\n')
    settings = load_settings(str(devs_dir))
    assert (settings.preferred_agent, settings.guard) == ("codex", False)
    assert ["one of claude" in settings.warnings[0], "'colour'" in settings.warnings[1]] == [True, True]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_is_read_and_changed_however_it_was_saved(devs_dir, encoding, line_end):
    (devs_dir / "config.toml").write_bytes(line_end.join(["[author]", 'name = "Zoë"', ""]).encode(encoding))
    assert load_settings(str(devs_dir)) == Settings(author_name="Zoë")
    Config(str(devs_dir)).set("guard", "off")
    assert load_settings(str(devs_dir)) == Settings(author_name="Zoë", guard=False)


def test_changes_keep_comments_and_spellings(devs_dir):
    path = devs_dir / "config.toml"
    path.write_text('# mine\nmax-files = 5  # small\nguard = false\n\n[author]\nname = "A"\n')
    config = Config(str(devs_dir))
    config.set("max_files", "6")
    config.set("author.name", "B")
    assert config.unset("guard").source == "default"
    assert path.read_text() == '# mine\nmax-files = 6  # small\n\n[author]\nname = "B"\n'


@pytest.mark.parametrize(
    "damage", [b"guard = = 1", b"\xff\x00\xfe", b"a = " + b"[" * 5000], ids=["syntax", "bytes", "deep"]
)
def test_a_damaged_file_gives_defaults_and_is_kept(devs_dir, damage):
    (devs_dir / "config.toml").write_bytes(damage)
    settings = load_settings(str(devs_dir))
    assert settings._replace(warnings=()) == Settings()
    assert "config.toml cannot be read" in settings.warnings[0]
    config = Config(str(devs_dir))
    assert config.set("guard", "no").value is False
    [kept] = devs_dir.glob("config.toml.damaged-*")
    assert kept.read_bytes() == damage
    assert str(kept) in config.warnings[0]


def test_a_pipe_in_place_of_the_file_does_not_hang(devs_dir):
    os.mkfifo(devs_dir / "config.toml")
    assert "not a regular file" in load_settings(str(devs_dir)).warnings[0]


def test_a_project_file_that_is_a_link_is_not_written_through(devs_dir, tmp_path):
    (tmp_path / "other.toml").write_text("a = 1\n")
    (devs_dir / "config.toml").symlink_to(tmp_path / "other.toml")
    with pytest.raises(DevsError, match="symbolic link"):
        Config(str(devs_dir)).set("guard", "no")
    assert (tmp_path / "other.toml").read_text() == "a = 1\n"


def test_mistakes_get_a_hint(devs_dir):
    with pytest.raises(DevsError) as unknown:
        Config(None).get("retension_days")
    assert "did you mean retention_days" in unknown.value.hint
    with pytest.raises(DevsError) as homeless:
        Config(None).set("guard", "no")
    assert "--global" in homeless.value.hint


def test_writers_at_once_lose_nothing(devs_dir):
    keys = ["watch", "guard", "notify_undo", "notify_loops"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: Config(str(devs_dir)).set(key, "no"), keys))
    assert load_settings(str(devs_dir)) == Settings(**dict.fromkeys(keys, False))


def test_the_manual_lists_every_setting_with_its_default():
    manual = (Path(__file__).parents[3] / "docs" / "settings.md").read_text()
    table = manual.partition("## Keys")[2].partition("\n## ")[0]
    rows = [[cell.strip(" `") for cell in row.split("|")[1:-1]] for row in table.splitlines() if row.startswith("| `")]
    listed = [(name, None if text == "unset" else KEYS[name].parse(text), about) for name, text, about in rows]
    assert listed == [(name, Settings._field_defaults[name], key.description) for name, key in KEYS.items()]


def test_what_a_hook_uses_imports_nothing_heavy_and_compiles_no_pattern(devs_dir):
    program = """
import sys
before = set(sys.modules)
from devs.core import diagnostics
from devs.core.base import atomic, settings
from devs.core.guard import recorder_guard
from devs.core.privacy import patterns, payloads, secrets
settings.load_settings(sys.argv[1])
payloads.clean({"prompt": "Fix the token parser: the task-list is slow", "path": "/a/keys.py"}, secrets.Masker(), 999)
compiled = patterns.pattern.cache_info().currsize
recorder_guard.check(recorder_guard.AgentEvent("call_start", "a", "s", command="ls -l > out.txt"), sys.argv[1])
heavy = "pathlib dataclasses pydantic structlog subprocess logging tempfile shutil tomllib".split()
print(set(heavy) & set(sys.modules) - before, compiled)
"""
    assert subprocess.check_output([sys.executable, "-c", program, devs_dir], text=True) == "set() 0\n"
