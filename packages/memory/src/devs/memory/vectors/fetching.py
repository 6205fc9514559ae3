"""Getting a model's files, and making ONNX of those that lack it."""

import hashlib
import os
from pathlib import Path

from devs.core import DevsError, cache_dir, write_atomically
from devs.memory.vectors.model import HINT, MAX_TOKENS, POOLING, TOKENIZER, WEIGHTS, weights_in

_SAFETENSORS = "model.safetensors"
_CONFIG = "config.json"
# Raise it whenever the same files would give another graph.
_CONVERSION = 1


def fetch_model(name: str, root: Path) -> Path:
    """A folder that `Embedder` can load. A model from the hub is downloaded, unless the hub's cache already has it."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    folder = root / Path(name).expanduser()
    if not folder.is_dir():
        if name.startswith((".", "/", "~")):
            raise DevsError(f"the model folder {folder} does not exist", HINT)
        folder = _download(name)
    if weights_in(folder) or not (folder / _SAFETENSORS).is_file():
        return folder
    try:
        return _converted(folder)
    except KeyError as error:
        raise DevsError(f"cannot convert the model {name}: it lacks {error}", HINT) from error
    except Exception as error:  # safetensors and onnx have no common base for theirs
        raise DevsError(f"cannot convert the model {name}: {error}", HINT) from error


def _download(name: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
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
        cached = try_to_load_from_cache(name, TOKENIZER)
        if isinstance(cached, str) and _has_weights(Path(cached).parent):
            return Path(cached).parent
        get_hf_file_metadata(hf_hub_url(name, TOKENIZER))  # offline, a download retries for half a minute
        # The tokenizer comes last, so that its presence above means a finished download.
        if not any(download_if_there(file) for file in WEIGHTS):
            download_if_there(_CONFIG)
            download_if_there(_SAFETENSORS)
        download_if_there(POOLING)
        return Path(hf_hub_download(name, TOKENIZER)).parent
    except Exception as error:  # the client lets through the errors of its HTTP library, of TLS and of the disk
        cause = str(error).strip().partition("\n")[0]
        hint = "devs index once the hub is in reach, or devs config set embedding_model FOLDER"
        raise DevsError(f"cannot fetch the model {name}: {cause}", hint) from error


def _has_weights(folder: Path) -> bool:
    return bool(weights_in(folder)) or ((folder / _SAFETENSORS).is_file() and (folder / _CONFIG).is_file())


def _converted(source: Path) -> Path:
    """A folder in the user's cache, made once for each set of files."""
    copied = [TOKENIZER, POOLING] if (source / POOLING).is_file() else [TOKENIZER]
    digest = hashlib.sha256(f"{_CONVERSION} {MAX_TOKENS}".encode())
    for name in (_CONFIG, _SAFETENSORS, *copied):
        with (source / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    folder = Path(cache_dir(), "models", digest.hexdigest()[:16])
    if not weights_in(folder):
        from devs.memory.vectors.modernbert import to_onnx

        graph = to_onnx(source, MAX_TOKENS)
        # The weights come last, so that their presence above means a finished folder.
        for name in copied:
            write_atomically(str(folder / name), (source / name).read_bytes())
        write_atomically(str(folder / WEIGHTS[-1]), graph)
    return folder
