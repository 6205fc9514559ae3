import os
from pathlib import Path

import pytest

from devs.core import DevsError
from devs.core.base.settings import Settings
from devs.memory.vectors.fetching import fetch_model
from support.project import REPOSITORY

SMALL_MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="session")
def hub_cache():
    """A cache that holds a small real model, fetched by name once for the checkout."""
    cache = REPOSITORY / ".tools" / "models"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", str(cache))  # read when the hub's client is first imported, which is here
        try:
            fetch_model(SMALL_MODEL, Path("/"))
        except DevsError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(error.message)
    return cache


@pytest.fixture
def model(hub_cache, project, monkeypatch):
    """The folder of the small model, which the project is set to use and will find in the cache."""
    monkeypatch.setenv("HF_HUB_CACHE", str(hub_cache))
    project.devs("config", "set", "--global", "embedding_model", SMALL_MODEL)
    return fetch_model(SMALL_MODEL, Path("/"))


@pytest.fixture
def default_model(hub_cache, monkeypatch):
    """Some mirrors of the hub lack it."""
    monkeypatch.setenv("HF_HUB_CACHE", str(hub_cache))
    try:
        return fetch_model(Settings().embedding_model, Path("/"))
    except DevsError as error:
        if "cannot fetch" not in error.message:
            raise
        pytest.skip(error.message)
