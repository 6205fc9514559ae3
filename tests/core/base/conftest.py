import os

import pytest


@pytest.fixture
def devs_dir(tmp_path, monkeypatch):
    """An empty `.devs/`, with a scratch home and no inherited settings."""
    for name in [name for name in os.environ if name.startswith(("DEVS_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    folder = tmp_path / "project" / ".devs"
    folder.mkdir(parents=True)
    return folder
