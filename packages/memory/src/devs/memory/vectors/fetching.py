"""Getting a model's files, and making ONNX of those that lack it."""

import hashlib
import os
from pathlib import Path

from devs.core import DevsError, cache_dir, write_atomically
from devs.memory.vectors.model import HINT, MAX_TOKENS, POOLING, TOKENIZER, WEIGHTS, weights_in

# Each file here is for the weights whose hash it is named after, and teaches them how people ask for a step.
TUNINGS = Path(__file__).with_name("tunings")

_SAFETENSORS = "model.safetensors"
_CONFIG = "config.json"
# Raise it whenever the same files would give another graph.
_CONVERSION = 1


def fetch_model(name: str, root: Path, *, may_download: bool = True) -> Path:
    """A folder that `Embedder` can load. A model from the hub is downloaded, unless the hub's cache already has it."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    folder = root / Path(name).expanduser()
    if not folder.is_dir():
        if name.startswith((".", "/", "~")):
            raise DevsError(f"the model folder {folder} does not exist", HINT)
        cached = _in_the_hubs_cache(name)
        if not cached and not may_download:
            raise DevsError(f"the model {name} has yet to be downloaded", "devs index")
        folder = cached or _download(name)
    if weights_in(folder) or not (folder / _SAFETENSORS).is_file():
        return folder
    try:
        return _converted(folder)
    except KeyError as error:
        raise DevsError(f"cannot convert the model {name}: it lacks {error}", HINT) from error
    except Exception as error:  # safetensors and onnx have no common base for theirs
        raise DevsError(f"cannot convert the model {name}: {error}", HINT) from error


def tuning_for(folder: Path) -> Path:
    """It exists only for the default model."""
    return TUNINGS / f"{_hash_of(folder / _SAFETENSORS)[:16]}.safetensors"


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download(name: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError

    def download_if_there(file: str) -> bool:
        try:
            hf_hub_download(name, file)
        except RemoteEntryNotFoundError:
            return False
        except LocalEntryNotFoundError as error:
            # A mirror answers with a bare 404, which the client takes for a hub that is out of reach.
            if isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404:
                return False
            raise
        return True

    try:
        get_hf_file_metadata(hf_hub_url(name, TOKENIZER))  # offline, a download retries for half a minute
        # The tokenizer comes last, so that its presence means a finished download.
        if not any(download_if_there(file) for file in WEIGHTS):
            download_if_there(_CONFIG)
            download_if_there(_SAFETENSORS)
        download_if_there(POOLING)
        return Path(hf_hub_download(name, TOKENIZER)).parent
    except Exception as error:  # the client lets through the errors of its HTTP library, of TLS and of the disk
        cause = str(error).strip().partition("\n")[0]
        hint = "devs index once the hub is in reach, or devs config set embedding_model FOLDER"
        raise DevsError(f"cannot fetch the model {name}: {cause}", hint) from error


def _in_the_hubs_cache(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        tokenizer = try_to_load_from_cache(name, TOKENIZER)
    except (OSError, ValueError):  # the download says what is wrong with the name
        return None
    if not isinstance(tokenizer, str):
        return None
    folder = Path(tokenizer).parent
    return folder if weights_in(folder) or all((folder / file).is_file() for file in (_SAFETENSORS, _CONFIG)) else None


def _converted(source: Path) -> Path:
    """A folder in the user's cache, made once for each set of files."""
    copied = [TOKENIZER, POOLING] if (source / POOLING).is_file() else [TOKENIZER]
    named_after_weights = tuning_for(source)
    tuning = named_after_weights if named_after_weights.is_file() else None
    inputs = [source / name for name in (_CONFIG, *copied)] + ([tuning] if tuning else [])
    identity = (_CONVERSION, MAX_TOKENS, named_after_weights.name, *map(_hash_of, inputs))
    folder = Path(cache_dir(), "models", hashlib.sha256(repr(identity).encode()).hexdigest()[:16])
    if not weights_in(folder):
        from devs.memory.vectors.modernbert import to_onnx

        graph = to_onnx(source / _CONFIG, source / _SAFETENSORS, tuning, MAX_TOKENS)
        # The weights come last, so that their presence above means a finished folder.
        for name in copied:
            write_atomically(str(folder / name), (source / name).read_bytes())
        write_atomically(str(folder / WEIGHTS[-1]), graph)
    return folder
