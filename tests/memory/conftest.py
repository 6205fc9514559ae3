import os
from pathlib import Path

import pytest

from devs.core import DevsError
from devs.core.base.settings import Settings
from devs.memory.vectors.model import fetch_model
from support.project import REPOSITORY


@pytest.fixture(scope="session")
def hub_cache():
    """A cache that holds the real model, fetched by name once for the checkout."""
    cache = REPOSITORY / ".tools" / "models"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", str(cache))  # read when the hub's client is first imported, which is here
        try:
            fetch_model(Settings().embedding_model, Path("/"))
        except DevsError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(error.message)
    return cache


@pytest.fixture
def model(hub_cache, monkeypatch):
    """The folder of the default model, which commands will find in the cache."""
    monkeypatch.setenv("HF_HUB_CACHE", str(hub_cache))
    return fetch_model(Settings().embedding_model, Path("/"))
