import os
from concurrent.futures import ThreadPoolExecutor

import structlog

from devs.core import diagnostics
from devs.core.base import clock
from devs.core.diagnostics import recent, report


def test_a_report_is_a_masked_line_in_a_private_file(devs_dir, capfd):
    token = "ghp_" + "a1B2" * 9
    try:
        raise ValueError(f"bad {token}")
    except ValueError as error:
        report(str(devs_dir), "hook_failed", level="error", error=error, path=b"a\xff", nested={"password": "hunter2"})
    [entry] = recent(str(devs_dir))
    assert (entry["event"], entry["level"], entry["error"]) == ("hook_failed", "error", "ValueError: bad [masked]")
    assert (entry["path"], entry["nested"]) == ("a\\xff", {"password": "[masked]"})
    assert entry["exception"].startswith("Traceback")
    assert token not in (devs_dir / "devs.log").read_text()
    assert (devs_dir / "devs.log").stat().st_mode & 0o777 == 0o600
    assert capfd.readouterr() == ("", "")
    assert not structlog.is_configured()


def test_recent_filters_and_passes_over_damage(devs_dir):
    (devs_dir / "devs.log").write_bytes(b'{"at": "2020-01-01T00:00:00.000Z", "event": "a"}\n\xff{\n[1]\n')
    report(str(devs_dir), "a")
    report(str(devs_dir), "b")
    assert [entry["event"] for entry in recent(str(devs_dir), event="a")] == ["a", "a"]
    assert [entry["event"] for entry in recent(str(devs_dir), since=clock.ago(600))] == ["a", "b"]


def test_the_log_is_capped_and_keeps_the_newest_lines(devs_dir, monkeypatch):
    monkeypatch.setattr(diagnostics, "MAX_LOG_SIZE", 1000)
    for number in range(60):
        report(str(devs_dir), "tick", number=number)
    numbers = [entry["number"] for entry in recent(str(devs_dir))]
    assert numbers == list(range(numbers[0], 60))
    assert 1000 < sum(file.stat().st_size for file in devs_dir.iterdir()) < 2300


def test_writers_at_once_keep_every_line_across_a_rotation(devs_dir, monkeypatch):
    monkeypatch.setattr(diagnostics, "MAX_LOG_SIZE", 7000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: report(str(devs_dir), "tick", number=number), range(100)))
    assert (devs_dir / "devs.log.1").exists()
    assert sorted(entry["number"] for entry in recent(str(devs_dir))) == list(range(100))


def test_a_missing_folder_is_not_made_and_a_link_is_not_followed(devs_dir, tmp_path):
    report(str(tmp_path / "gone"), "a")
    (devs_dir / "devs.log").symlink_to(tmp_path / "elsewhere")
    report(str(devs_dir), "a")
    assert os.listdir(tmp_path) == ["project"]
    assert recent(str(tmp_path / "gone")) == []
