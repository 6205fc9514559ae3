"""Models that come as safetensors."""

import json
import math
import shutil

import numpy
import pytest
from safetensors.numpy import save_file

from devs.core import DevsError
from devs.memory import Memory
from devs.memory.vectors import fetching
from devs.memory.vectors.fetching import fetch_model
from devs.memory.vectors.model import Embedder

onnxruntime = pytest.importorskip("onnxruntime")

WIDTH, INNER, HEADS = 64, 96, 2
CONFIG = {
    "model_type": "modernbert",
    "hidden_activation": "gelu",
    "attention_bias": False,
    "mlp_bias": False,
    "norm_bias": False,
    "norm_eps": 1e-5,
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_hidden_layers": 3,
    "global_attn_every_n_layers": 2,
    "global_rope_theta": 80000,
    "local_rope_theta": 100,
    "local_attention": 8,
}


@pytest.fixture
def weights():
    chance = numpy.random.default_rng(0)
    shapes = {"embeddings.tok_embeddings": (50, WIDTH), "embeddings.norm": (WIDTH,), "final_norm": (WIDTH,)}
    for at in (f"layers.{number}" for number in range(3)):
        shapes |= {f"{at}.attn.Wqkv": (3 * WIDTH, WIDTH), f"{at}.attn.Wo": (WIDTH, WIDTH)}
        shapes |= {f"{at}.mlp.Wi": (2 * INNER, WIDTH), f"{at}.mlp.Wo": (WIDTH, INNER)}
        shapes |= {f"{at}.attn_norm": (WIDTH,), f"{at}.mlp_norm": (WIDTH,)}
    return {
        name: chance.normal(1, 0.2, shape) if len(shape) == 1 else chance.normal(0, shape[1] ** -0.5, shape)
        for name, shape in shapes.items()
    }


@pytest.fixture
def folder(tmp_path, weights):
    save_file({f"{k}.weight": v.astype(numpy.float16) for k, v in weights.items()}, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    (tmp_path / "tokenizer.json").write_text("{}")
    return tmp_path


def in_plain_numpy(weights, ids):
    def norm(x, name):
        x = x - x.mean(-1, keepdims=True)
        return x / numpy.sqrt(x.var(-1, keepdims=True) + 1e-5) * weights[name]

    def turned(x, theta):
        half = x.shape[-1] // 2
        z = (x[..., :half] + 1j * x[..., half:]) * numpy.exp(
            1j * places[:, None] / theta ** (numpy.arange(half) / half)
        )
        return numpy.concatenate([z.real, z.imag], -1)

    places = numpy.arange(len(ids))
    state = norm(weights["embeddings.tok_embeddings"][ids], "embeddings.norm")
    for number, (theta, reach) in enumerate([(80000, 999), (100, 4), (80000, 999)]):
        at = f"layers.{number}"
        mixed = (norm(state, f"{at}.attn_norm") if number else state) @ weights[f"{at}.attn.Wqkv"].T
        q, k, v = mixed.reshape(len(ids), 3, HEADS, -1).transpose(1, 2, 0, 3)
        odds = numpy.exp(turned(q, theta) @ turned(k, theta).transpose(0, 2, 1) / math.sqrt(WIDTH // HEADS))
        odds *= abs(places[:, None] - places) <= reach
        heard = (odds / odds.sum(-1, keepdims=True) @ v).transpose(1, 0, 2).reshape(len(ids), -1)
        state = state + heard @ weights[f"{at}.attn.Wo"].T
        signal, gate = numpy.split(norm(state, f"{at}.mlp_norm") @ weights[f"{at}.mlp.Wi"].T, 2, -1)
        active = signal * (1 + numpy.vectorize(math.erf)(signal / math.sqrt(2))) / 2
        state = state + (active * gate) @ weights[f"{at}.mlp.Wo"].T
    return norm(state, "final_norm")


def through_onnx(folder, ids):
    session = onnxruntime.InferenceSession(fetch_model(str(folder), folder) / "model.onnx")
    return session.run(None, {"input_ids": ids[None]})[0][0]


def is_close(ours, expected):
    return numpy.linalg.norm(ours - expected) < 0.05 * numpy.linalg.norm(expected)


@pytest.mark.parametrize("length", [1, 7, 256])
def test_the_graph_computes_what_the_architecture_does(folder, weights, length):
    ids = numpy.random.default_rng(1).integers(50, size=length)
    assert is_close(through_onnx(folder, ids), in_plain_numpy(weights, ids))


def test_a_tuning_changes_the_weights_that_it_is_named_after_and_no_others(folder, weights, monkeypatch):
    monkeypatch.setattr(fetching, "TUNINGS", folder)
    chance, ids = numpy.random.default_rng(2), numpy.arange(20)
    up, down = chance.normal(0, 0.3, (WIDTH, 2)), chance.normal(0, 0.3, (2, INNER))
    factors = {"layers.1.mlp.Wo.up": up.astype(numpy.float16), "layers.1.mlp.Wo.down": down.astype(numpy.float16)}
    save_file(factors, folder / "0123456789abcdef.safetensors")
    assert is_close(through_onnx(folder, ids), in_plain_numpy(weights, ids))

    (folder / "0123456789abcdef.safetensors").rename(fetching.tuning_for(folder))
    tuned = through_onnx(folder, ids)
    assert not is_close(tuned, in_plain_numpy(weights, ids))
    assert is_close(tuned, in_plain_numpy({**weights, "layers.1.mlp.Wo": weights["layers.1.mlp.Wo"] + up @ down}, ids))


def test_the_shipped_tuning_fits_the_default_model(default_model, hub_cache):
    [weights] = hub_cache.glob("models--ibm-granite--*/snapshots/*/model.safetensors")
    assert list(fetching.TUNINGS.iterdir()) == [fetching.tuning_for(weights.parent)]


def test_a_model_is_converted_once_into_the_cache_and_again_when_it_changes(folder, home):
    before = set(folder.iterdir())
    converted = fetch_model(str(folder), folder)
    made = (converted / "model.onnx").stat().st_ino
    assert converted.is_relative_to(home) and set(folder.iterdir()) == before
    assert (fetch_model(str(folder), folder) / "model.onnx").stat().st_ino == made
    (folder / "config.json").write_text(json.dumps({**CONFIG, "local_attention": 16}))
    assert fetch_model(str(folder), folder) != converted


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.json", json.dumps({**CONFIG, "model_type": "bert"}), "its model_type is bert"),
        ("config.json", json.dumps({**CONFIG, "mlp_bias": True}), "its mlp_bias is True"),
        ("config.json", json.dumps({**CONFIG, "num_hidden_layers": 4}), "it lacks 'layers_3"),
        ("config.json", "{", "cannot convert"),
        ("model.safetensors", "cut off", "cannot convert"),
    ],
)
def test_a_model_that_cannot_be_converted_is_refused_with_the_cause(folder, file, content, cause):
    (folder / file).write_text(content)
    with pytest.raises(DevsError, match=cause):
        fetch_model(str(folder), folder)


def test_the_default_model_finds_a_step_and_a_function_from_a_description(project, default_model):
    project.write({"a.py": "def thumbnail(image, size):\n    return image.resize(size)\n", "b.py": "TAX = 0.2\n"})
    for text in ("The automobile would not start", "Postgres was chosen"):
        project.devs("note", text)
    assert project.json("index")["model"] == "ibm-granite/granite-embedding-small-english-r2"
    assert project.json("search", "make a photo smaller")[0]["path"] == "a.py"
    assert "automobile" in project.json("search", "broken car")[0]["text"]


def test_a_cleaned_cache_costs_no_vectors_and_a_new_tuning_is_taken_up(project, default_model, monkeypatch, tmp_path):
    project.devs("note", "The automobile would not start")
    project.devs("index")
    stored = set((project / ".devs/memory.lance").rglob("data/*"))
    shutil.rmtree(default_model)
    assert "files were deleted" in project.devs("search", "automobile").err
    Memory(project.root).catch_up()
    assert "automobile" in project.json("search", "broken car")[0]["text"]
    assert stored <= set((project / ".devs/memory.lance").rglob("data/*"))

    monkeypatch.setattr(fetching, "TUNINGS", tmp_path)
    project.devs("index")
    assert stored.isdisjoint((project / ".devs/memory.lance").rglob("data/*"))


@pytest.mark.parametrize("which", ["model", "default_model"])
def test_similarity_has_one_scale_for_every_model(request, which):
    embedder = Embedder(request.getfixturevalue(which))
    texts = ("the car would not start", "my automobile has broken down", "sort the table by its date column")
    car, automobile, table = (embedder.embed(text) for text in texts)
    assert (
        embedder.similarity(car.vector @ table.vector)
        < 0.15
        < 0.3
        < embedder.similarity(car.vector @ automobile.vector)
    )
    assert car.matched_in(table.signs) < car.matched_in(automobile.signs) < car.matched_in(car.signs)
