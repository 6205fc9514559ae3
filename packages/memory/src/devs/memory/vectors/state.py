"""`.devs/memory.json`: whether vectors are on, which model made them, and how far they have got."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from devs.core import BusyError, TextIndex, locked
from devs.memory.results import IndexState
from devs.memory.saved import write_own_file
from devs.memory.vectors.model import weights_in

STORE_NAME = "memory.lance"


class VectorState(BaseModel):
    model_config = ConfigDict(defer_build=True)

    recorder_id: str  # a file that came with a clone names another, and so turns nothing on
    state: IndexState = "off"
    model: str = ""  # as in the settings
    model_folder: str = ""  # kept so that a search need not import the hub's client
    fingerprint: str = ""
    store_id: str = ""  # new with each rebuild; empty if one is needed
    is_built: bool = False  # whether this store was ever complete
    generation: int = 0  # of the text index, whose chunk ids the next field counts in
    embedded_through: int = 0
    embedded_ahead: int = 0  # how many later chunks have a vector too, since the newest history goes first
    vectors: int = 0
    added_since_pruning: int = 0
    tokens: int = 0
    started_at: str | None = None
    finished_at: str | None = None
    last_error: str | None = None

    def has_model(self, name: str) -> bool:
        """Whether the vectors are that model's, and its files are still there."""
        return name == self.model and weights_in(Path(self.model_folder)) is not None


def read_state(index: TextIndex) -> VectorState:
    try:
        with open(_path(index), "rb") as file:
            state = VectorState.model_validate_json(file.read())
    except FileNotFoundError:
        return VectorState(recorder_id=index.recorder_id)
    except (OSError, ValidationError):
        return VectorState(recorder_id=index.recorder_id, last_error="the state of the vectors could not be read")
    return state if state.recorder_id == index.recorder_id else VectorState(recorder_id=index.recorder_id)


def write_state(index: TextIndex, state: VectorState) -> None:
    """Only while holding `indexing_lock`."""
    write_own_file(_path(index), state.model_dump_json(indent=2).encode())


def indexing_lock(index: TextIndex, wait_seconds: float) -> AbstractContextManager[None]:
    return locked(_lock_path(index), wait_seconds)


def is_being_indexed(index: TextIndex) -> bool:
    return is_held(_lock_path(index))


def is_held(lock_path: str) -> bool:
    try:
        with locked(lock_path, 0.02):  # long enough for another such probe to let go
            return False
    except BusyError:
        return True


def _lock_path(index: TextIndex) -> str:
    return os.path.join(index.recorder_dir, "memory.lock")


def _path(index: TextIndex) -> str:
    return os.path.join(index.recorder_dir, "memory.json")
