"""A ModernBERT encoder as a quantized ONNX graph, for models whose makers publish only safetensors."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy
import onnx
import safetensors

_FLOATS = {"F32": numpy.float32, "F16": numpy.float16, "BF16": ml_dtypes.bfloat16}
_SUPPORTED = {
    "model_type": "modernbert",
    "hidden_activation": "gelu",
    "attention_bias": False,
    "mlp_bias": False,
    "norm_bias": False,
}
_HEADER = '<ir_version: 9, opset_import: ["": 18, "com.microsoft": 1]>'
_MAX_BLOCK_SIZE = 128

Tensors = dict[str, Any]


def to_onnx(config_file: Path, weights: Path, tuning: Path | None, most_tokens: int) -> bytes:
    """It takes the `input_ids` of one text, without padding, and gives a vector for each token.

    `tuning` holds low-rank changes: the product of `NAME.up` and `NAME.down` is added to the weight `NAME`.
    """
    config = json.loads(config_file.read_bytes())
    for name, value in _SUPPORTED.items():
        if config.get(name) != value:
            raise ValueError(f"its {name} is {config.get(name)}, and only {value} is read from safetensors")
    graph = _Graph(config, _read_weights(weights), _read_weights(tuning) if tuning else {})
    body = "\n".join(graph.encoder(most_tokens))
    signature = f"(int64[1, tokens] input_ids) => (float[1, tokens, {config['hidden_size']}] final_norm)"
    model = onnx.parser.parse_model(f"{_HEADER} encoder {signature} {{ {body} }}")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in graph.constants.items())
    return bytes(model.SerializeToString())


def _read_weights(path: Path) -> Tensors:
    return {
        name.removeprefix("model.").removesuffix(".weight").replace(".", "_"): numpy.frombuffer(
            tensor["data"], _FLOATS[tensor["dtype"]]
        ).reshape(tensor["shape"])
        for name, tensor in safetensors.deserialize(path.read_bytes())
    }


class _Graph:
    """Writes nodes in ONNX's text form, each named as its weights are, and gathers the constants that they use."""

    def __init__(self, config: dict[str, Any], weights: Tensors, tuning: Tensors) -> None:
        self._config = config
        self._weights = weights
        self._tuning = tuning
        self.constants: Tensors = {}

    def encoder(self, most_tokens: int) -> Iterator[str]:
        yield from self._positions(most_tokens)
        table = _quantized(self._weight("embeddings_tok_embeddings"), 127)
        self.constants["table"], self.constants["table_scales"] = table
        yield "rows = Gather(table, input_ids)"
        yield "row_scales = Gather(table_scales, input_ids)"
        yield f"unscaled = Cast<to={onnx.TensorProto.FLOAT}>(rows)"
        yield "embedded = Mul(unscaled, row_scales)"
        yield self._norm("embeddings_norm", "embedded")
        state = "embeddings_norm"
        for number in range(self._config["num_hidden_layers"]):
            yield from self._layer(number, state)
            state = f"layers_{number}"
        yield self._norm("final_norm", state)

    def _layer(self, number: int, state: str) -> Iterator[str]:
        at = f"layers_{number}"
        reach = "local" if number % self._config["global_attn_every_n_layers"] else "global"
        if number:  # the first layer's input is normalized already
            yield self._norm(f"{at}_attn_norm", state)
        yield self._linear(f"{at}_attn_Wqkv", f"{at}_attn_norm" if number else state)
        yield f"{at}_q, {at}_k, {at}_v = Split<axis=2, num_outputs=3>({at}_attn_Wqkv)"
        for part in (f"{at}_q", f"{at}_k"):
            yield f"{part}_turned = com.microsoft.RotaryEmbedding({part}, zero, {reach}_cos, {reach}_sin)"
        window = ', "", "", window' if reach == "local" else ""
        yield (
            f"{at}_attn = com.microsoft.MultiHeadAttention<num_heads={self._config['num_attention_heads']}>"
            f"({at}_q_turned, {at}_k_turned, {at}_v{window})"
        )
        yield self._linear(f"{at}_attn_Wo", f"{at}_attn")
        yield f"{at}_attended = Add({state}, {at}_attn_Wo)"

        yield self._norm(f"{at}_mlp_norm", f"{at}_attended")
        yield self._linear(f"{at}_mlp_Wi", f"{at}_mlp_norm")
        yield f"{at}_signal, {at}_gate = Split<axis=2, num_outputs=2>({at}_mlp_Wi)"
        yield f"{at}_active = com.microsoft.Gelu({at}_signal)"
        yield f"{at}_gated = Mul({at}_active, {at}_gate)"
        yield self._linear_in_blocks(f"{at}_mlp_Wo", f"{at}_gated")
        yield f"{at} = Add({at}_attended, {at}_mlp_Wo)"

    def _positions(self, most_tokens: int) -> Iterator[str]:
        """The rotary tables, and the `window` that hides distant tokens from the local layers."""
        config, positions = self._config, numpy.arange(most_tokens)
        head_size = config["hidden_size"] // config["num_attention_heads"]
        for reach in ("global", "local"):
            speeds = config[f"{reach}_rope_theta"] ** -(numpy.arange(0, head_size, 2) / head_size)
            angles = numpy.outer(positions, speeds)
            self.constants[f"{reach}_cos"] = numpy.cos(angles).astype(numpy.float32)
            self.constants[f"{reach}_sin"] = numpy.sin(angles).astype(numpy.float32)
        is_near = abs(positions[:, None] - positions) <= config["local_attention"] // 2
        self.constants["widest_window"] = numpy.where(is_near, 0, -1e9).astype(numpy.float32)[None, None]
        self.constants |= {"zero": numpy.array([0]), "corner": numpy.array([0, 0]), "last_axes": numpy.array([2, 3])}
        yield "length = Shape<start=1>(input_ids)"
        yield "square = Concat<axis=0>(length, length)"
        yield "window = Slice(widest_window, corner, square, last_axes)"

    def _norm(self, name: str, source: str) -> str:
        self.constants[f"{name}_w"] = self._weight(name)
        return f"{name} = LayerNormalization<epsilon={self._config['norm_eps']:e}>({source}, {name}_w)"

    def _linear(self, name: str, source: str) -> str:
        weights, scales = _quantized(self._weight(name), 63)  # a full 8 bits overflow on x86 without VNNI
        self.constants[f"{name}_w"], self.constants[f"{name}_scales"] = weights.T, scales.ravel()
        return f"{name} = com.microsoft.DynamicQuantizeMatMul({source}, {name}_w, {name}_scales)"

    def _linear_in_blocks(self, name: str, source: str) -> str:
        """For an input with a few huge values: under one scale, they would round all the others to nothing."""
        outputs, inputs = self._weights[name].shape
        block = math.gcd(inputs, _MAX_BLOCK_SIZE)
        weights, scales = _quantized(self._weight(name).reshape(outputs, -1, block), 127)
        self.constants[f"{name}_w"], self.constants[f"{name}_scales"] = weights.view(numpy.uint8) ^ 128, scales.ravel()
        shape = f"K={inputs}, N={outputs}, bits=8, block_size={block}, accuracy_level=4"
        return f"{name} = com.microsoft.MatMulNBits<{shape}>({source}, {name}_w, {name}_scales)"

    def _weight(self, name: str) -> Any:
        weight = self._weights[name].astype(numpy.float32)
        if f"{name}_up" in self._tuning:
            weight += numpy.matmul(self._tuning[f"{name}_up"], self._tuning[f"{name}_down"], dtype=numpy.float32)
        return weight


def _quantized(values: Any, top: int) -> tuple[Any, Any]:
    """Whole numbers up to `top`, and the scale of each run along the last axis."""
    scales = numpy.maximum(abs(values).max(axis=-1, keepdims=True), 1e-12) / top
    return numpy.rint(values / scales).astype(numpy.int8), scales
