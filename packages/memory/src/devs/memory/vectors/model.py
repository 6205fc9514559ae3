"""The embedding model: where its files are, and how text becomes a vector."""

import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from devs.core import DevsError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Vector = NDArray[Any]

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_MAX_TOKENS = 256
_HINT = "devs config set embedding_model NAME_OR_FOLDER, with an ONNX model and its tokenizer.json"


def fetch_model(name: str, root: Path) -> Path:
    """The folder that holds the model. One from the hub is downloaded, unless the hub's cache already has it."""
    folder = root / Path(name).expanduser()
    if folder.is_dir():
        return folder
    if name.startswith((".", "/", "~")):
        raise DevsError(f"the model folder {folder} does not exist", _HINT)

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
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
        cached = try_to_load_from_cache(name, "tokenizer.json")
        if isinstance(cached, str) and _weights_in(Path(cached).parent):
            return Path(cached).parent
        get_hf_file_metadata(hf_hub_url(name, "tokenizer.json"))  # offline, a download retries for half a minute
        # The tokenizer comes last, so that its presence above means a finished download.
        any(download_if_there(file) for file in _WEIGHTS)
        download_if_there(_POOLING)
        return Path(hf_hub_download(name, "tokenizer.json")).parent
    except Exception as error:  # the client lets through the errors of its HTTP library, of TLS and of the disk
        cause = str(error).strip().partition("\n")[0]
        hint = "devs index once the hub is in reach, or devs config set embedding_model FOLDER"
        raise DevsError(f"cannot fetch the model {name}: {cause}", hint) from error


def _weights_in(folder: Path) -> Path | None:
    return next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)


class Embedder:
    """A loaded model. `embed` works on the calling thread alone, and many threads may call it at once."""

    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        weights = _weights_in(folder)
        if weights is None:
            raise DevsError(f"{folder} holds no ONNX model", _HINT)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            with weights.open("rb") as file:
                self.fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
            # The file's own settings pad and cut every text to 128 tokens, about half a chunk.
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(_MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
            self._first_token_only = bool(pooling.get("pooling_mode_cls_token"))
            self._inputs = [argument.name for argument in self._session.get_inputs()]
            self.dimensions = len(self.embed("")[0])
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise DevsError(f"cannot load the model in {folder}: {error}", _HINT) from error

    def embed(self, text: str) -> "tuple[Vector, int]":
        """A vector of length 1, and the number of tokens read.

        Texts go one at a time: a quantized model scales a batch as a whole, so that neighbours would change a vector.
        """
        import numpy

        tokens = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": numpy.ones_like(tokens),
            "token_type_ids": numpy.zeros_like(tokens),
        }
        vector = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        if vector.ndim == 2:
            vector = vector[0] if self._first_token_only else vector.mean(axis=0)
        return (vector / (numpy.linalg.norm(vector) or 1)).astype(numpy.float32), tokens.size
