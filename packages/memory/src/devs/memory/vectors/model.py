"""The embedding model: how text becomes vectors, and how alike two texts are."""

import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from devs.core import DevsError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Vector = NDArray[Any]

WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
MAX_TOKENS = 256
HINT = "devs config set embedding_model NAME_OR_FOLDER, with an ONNX or ModernBERT model and its tokenizer.json"

# Some models put any two texts at a cosine of 0.7, and others at 0. These show what "nothing in common" looks like.
UNRELATED = (
    "Now let me read the file and check how it works.",
    "def parse(line):\n    return [int(word) for word in line.split()]",
    "error: could not connect to the database on port 5432",
    "Why is the button misaligned on small screens?",
    "make install PREFIX=/usr/local",
    "The river floods the lower fields every spring.",
    "Refunds are issued within thirty days of purchase.",
    "SELECT name FROM customers WHERE country = 'Peru'",
    "add a cache for slow image downloads",
    "She played the violin at her brother's wedding.",
    "const total = items.map((item) => item.price);",
    "Done. The migration ran and the service is up again.",
)


class Embedding(NamedTuple):
    vector: "Vector"  # of the whole text, of length 1
    tokens: "Vector"  # a row for each token, less what all tokens have in common

    @property
    def signs(self) -> bytes:
        """The tokens at one bit for each dimension, which ranks as well as the full numbers do."""
        import numpy

        return numpy.packbits(self.tokens > 0, axis=1).tobytes()

    def matched_in(self, signs: bytes) -> float:
        """The mean, over this text's tokens, of the cosine to the nearest token of another text."""
        import numpy

        own = self.tokens[1:-1] if len(self.tokens) > 2 else self.tokens  # without the marks at either end
        dimensions = own.shape[1]
        packed = numpy.frombuffer(signs, numpy.uint8).reshape(-1, -(-dimensions // 8))
        others = numpy.unpackbits(packed, axis=1, count=dimensions).astype(numpy.float32) * 2 - 1
        return float((own @ others.T).max(axis=1).mean() / dimensions**0.5)


def weights_in(folder: Path) -> Path | None:
    return next((folder / file for file in WEIGHTS if (folder / file).is_file()), None)


class Embedder:
    """A loaded model. `embed` works on the calling thread alone, and many threads may call it at once."""

    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import numpy
        import onnxruntime
        import tokenizers

        weights = weights_in(folder)
        if weights is None:
            raise DevsError(f"{folder} holds no model", HINT)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            with weights.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
            digest.update("".join(UNRELATED).encode())  # stored signs depend on them
            self.fingerprint = digest.hexdigest()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
            # A file's own settings may pad and cut every text to 128 tokens, about half a chunk.
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).is_file() else {}
            self._first_token_only = bool(pooling.get("pooling_mode_cls_token"))
            self._inputs = [argument.name for argument in self._session.get_inputs()]
            samples = [self._encode(text) for text in UNRELATED]
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise DevsError(f"cannot load the model in {folder}: {error}", HINT) from error
        vectors = numpy.array([self._pooled(tokens) for tokens in samples])
        self.dimensions = vectors.shape[1]
        self._unrelated_cosine = float((vectors @ vectors.T)[numpy.triu_indices(len(vectors), 1)].mean())
        self._typical_token = numpy.concatenate(samples).mean(axis=0)

    def embed(self, text: str) -> Embedding:
        """Texts go one at a time: a quantized model scales a batch as a whole, so neighbours would change a vector."""
        tokens = self._encode(text)
        return Embedding(self._pooled(tokens), _of_length_one(tokens - self._typical_token))

    def similarity(self, cosine: float) -> float:
        """The same scale for every model: about 0 for unrelated texts, and 1 for equal ones."""
        return (cosine - self._unrelated_cosine) / max(1 - self._unrelated_cosine, 1e-6)

    def _encode(self, text: str) -> "Vector":
        """A row for each token, or just one from a model that pools them itself."""
        import numpy

        ids = numpy.array([self._tokenizer.encode(text.strip()).ids], dtype=numpy.int64)
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return numpy.atleast_2d(output).astype(numpy.float32)

    def _pooled(self, tokens: "Vector") -> "Vector":
        return _of_length_one(tokens[0] if self._first_token_only else tokens.mean(axis=0))


def _of_length_one(vectors: "Vector") -> "Vector":
    import numpy

    scaled: Vector = vectors / numpy.maximum(numpy.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
