"""Teach the default model to find a step from a description, and write the change where `devs index` looks for it."""

import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy, linear, normalize
from transformers import AutoModel, AutoTokenizer

from devs.core.base.settings import Settings
from devs.memory.ranking.history import FOR_THE_GIST, FOR_THE_TOKENS
from devs.memory.vectors.fetching import tuning_for
from devs.memory.vectors.model import MAX_TOKENS, UNRELATED
from tuning.examples import Example, sessions

RANK = 8
EPOCHS = 2
LEARNING_RATE = 2e-3
WARM_UP_BATCHES = 8
SHARE_KEPT = 0.6  # of the change. Going part of the way keeps more of what the model knew, and ranks better
SESSIONS_PER_BATCH = 4  # a step's neighbours are the wrong answers that are hardest to tell from it
TEXTS_PER_PASS = 16
KEPT_BY_SIGNS = 0.8  # of a cosine, when one side has only a bit for each dimension
FOR_THE_GIST_ALONE = 15  # candidates are found by it alone, so it has a loss of its own


class Tunable(torch.nn.Module):
    """A frozen linear layer, plus the product of two thin matrices that starts at zero."""

    def __init__(self, frozen: torch.nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen.weight.detach().bfloat16()
        self.down = torch.nn.Parameter(torch.randn(RANK, frozen.in_features) / frozen.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.bfloat16()
        return linear(inputs, self.frozen) + linear(linear(inputs, self.down), self.up)


class Encoder:
    def __init__(self, name: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model = AutoModel.from_pretrained(name, dtype=torch.float32).requires_grad_(False)
        for path, layer in list(self._model.named_modules()):
            if isinstance(layer, torch.nn.Linear):
                self._model.set_submodule(path, Tunable(layer))
        self.changes = {path: weight for path, weight in self._model.named_parameters() if weight.requires_grad}

    def tokens_of(self, texts: Sequence[str]) -> dict[str, Tensor]:
        """Texts of about one length go together, so that little is padding."""
        ids = {text: self._tokenizer.encode(text.strip(), truncation=True, max_length=MAX_TOKENS) for text in texts}
        ordered = sorted(ids, key=lambda text: len(ids[text]))
        found = {}
        for start in range(0, len(ordered), TEXTS_PER_PASS):
            group = ordered[start : start + TEXTS_PER_PASS]
            padded = self._tokenizer.pad({"input_ids": [ids[text] for text in group]}, return_tensors="pt")
            with torch.autocast("cpu", torch.bfloat16):
                outputs = self._model(**padded).last_hidden_state.float()
            found |= {text: output[: len(ids[text])] for text, output in zip(group, outputs, strict=True)}
        return found


def wholes(texts: Sequence[Tensor]) -> Tensor:
    return normalize(torch.stack([tokens[0] for tokens in texts]))


def loss_of(encoder: Encoder, steps: Sequence[Example]) -> Tensor:
    """Each search should pick its step from the batch, by the evidence that ranks history."""
    with torch.no_grad():
        samples = list(encoder.tokens_of(UNRELATED).values())
        unrelated = 1 - (torch.pdist(wholes(samples)) ** 2).mean() / 2
        typical_token = torch.cat(samples).mean(0)
    asked = [search for step in steps for search in step.searches]
    answers = torch.tensor([number for number, step in enumerate(steps) for _ in step.searches])
    tokens = encoder.tokens_of([*asked, *(step.text for step in steps), *(step.gist for step in steps)])

    cosines = wholes([tokens[search] for search in asked]) @ wholes([tokens[step.gist] for step in steps]).T
    gists = (cosines - unrelated) / (1 - unrelated)
    words = [tokens[search][1:-1] for search in asked]
    every_word = normalize(torch.cat(words) - typical_token)
    nearest = torch.stack([(every_word @ normalize(tokens[s.text] - typical_token).T).amax(1) for s in steps], 1)
    matches = KEPT_BY_SIGNS * torch.stack([rows.mean(0) for rows in nearest.split([len(own) for own in words])])
    both = cross_entropy(FOR_THE_GIST * gists + FOR_THE_TOKENS * matches, answers)
    return both + cross_entropy(FOR_THE_GIST_ALONE * gists, answers) / 2


def train(encoder: Encoder, data: list[list[Example]]) -> None:
    starts = range(0, len(data), SESSIONS_PER_BATCH)
    total = EPOCHS * len(starts)
    optimizer = torch.optim.AdamW(encoder.changes.values(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / WARM_UP_BATCHES, 1 - n / total))
    chance, began, losses = random.Random(0), time.monotonic(), []
    for _ in range(EPOCHS):
        chance.shuffle(data)
        for start in starts:
            loss = loss_of(encoder, [step for session in data[start : start + SESSIONS_PER_BATCH] for step in session])
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(encoder.changes.values(), 1)
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
            if len(losses) % 10 == 0:
                recent, seconds = statistics.mean(losses[-10:]), time.monotonic() - began
                print(f"{len(losses)} of {total} batches: loss {recent:.2f}, {seconds:.0f} s", flush=True)


def main() -> None:
    torch.manual_seed(0)
    name = Settings().embedding_model
    encoder = Encoder(name)
    train(encoder, sessions())
    path = tuning_for(Path(hf_hub_download(name, "model.safetensors")).parent)
    path.parent.mkdir(exist_ok=True)
    factors = {key: (weight.detach() * SHARE_KEPT**0.5).half() for key, weight in encoder.changes.items()}
    save_file(factors, path, {"base_model": name})
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
