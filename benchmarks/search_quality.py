"""How good the hits are: NDCG@10 on code, and recall@5 on real transcripts.

`scripts/bench search_quality [code] [libraries] [history] [development]` runs the named parts, by default code and
history. All but libraries need the public data in ../shared/data. Adjust history's ranking on development alone.
"""

import importlib.util
import json
import math
import os
import shutil
import statistics
import sys
import tarfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CACHE, DEVS, run, scratch
from devs.core import Recorder, stem
from devs.memory import Memory
from devs.memory.text.words import split_words

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / "shared" / "data"
MODES = ("keyword", "hybrid")
RARE_SHARE = 0.03  # a word is rare if at most this share of the steps has it

Questions = list[tuple[str, set[str]]]


def use_cached_model() -> None:
    os.environ.setdefault("HF_HUB_CACHE", str(CACHE.parent / "models"))


def public_sources() -> dict[str, tuple[Path, str]]:
    """Each project's searched folder, and its path in the labels. They are fetched once, with pip and npm."""
    flask, redux = CACHE / "flask", CACHE / "redux"
    if not flask.exists():
        run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "-t", flask, "flask==3.1.2")
    if not (redux / "package").exists():
        redux.mkdir(parents=True, exist_ok=True)
        run("npm", "pack", "--silent", "redux@5.0.1", cwd=redux)
        with tarfile.open(redux / "redux-5.0.1.tgz") as archive:
            archive.extractall(redux, filter="data")
    return {"flask": (flask / "flask", "src/flask"), "redux": (redux / "package" / "src", "src")}


def table(name: str) -> Iterator[list[str]]:
    return (line.split("\t") for line in (HERE / name).read_text().splitlines() if not line.startswith("#"))


def ndcg(paths: list[str], targets: set[str]) -> float:
    """Each target counts once, at the rank of its first hit."""
    gain = sum(1 / math.log2(paths.index(target) + 2) for target in targets if target in paths)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(len(targets)))


def score_code(title: str, projects: dict[str, tuple[Path, str, Questions]], note: str = "") -> None:
    scores: dict[str, list[float]] = {mode: [] for mode in MODES}
    for name, (source, folder, questions) in projects.items():
        with scratch() as root:
            shutil.copytree(source, root / name / folder, ignore=shutil.ignore_patterns("__pycache__"))
            run(DEVS, "init", "--no-hooks", cwd=root / name)
            memory = Memory(root / name)
            memory.index()
            for mode in MODES:
                for question, targets in questions:
                    result = memory.search(question, scope="code", mode=mode)
                    assert result.mode == mode, result.notices
                    scores[mode].append(ndcg([hit.path for hit in result.hits], targets))
        print(f"  {name}:", ", ".join(f"{m} {statistics.mean(scores[m][-len(questions) :]):.3f}" for m in MODES))
    means = ", ".join(f"{mode} {statistics.mean(scores[mode]):.3f}" for mode in MODES)
    print(f"NDCG@10, {len(scores['hybrid'])} {title}: {means}{note}", flush=True)


def code() -> None:
    projects = {}
    for name, (source, folder) in public_sources().items():
        labels = json.loads((DATA / "search" / f"{name}.json").read_text())
        projects[name] = source, folder, [(one["query"], {*one["relevant"], *one["secondary"]}) for one in labels]
    score_code("model-labelled queries of semble's benchmark", projects, "  target 0.88")


def libraries() -> None:
    projects: dict[str, tuple[Path, str, Questions]] = {}
    for package, question, answers in table("code_questions.tsv"):
        source = Path(importlib.util.find_spec(package).origin).parent
        projects.setdefault(package, (source, "", []))[2].append((question, set(answers.split())))
    score_code("model-labelled questions on installed libraries", projects)


def step_texts(root: Path) -> dict[int, tuple[str, str]]:
    """Each step's kind and text, read with plain SQL. Injected text answers no question."""
    with Recorder.open(root) as recorder:
        rows = recorder.sql(
            "SELECT step_id, CASE role WHEN 'user' THEN 'prompt' WHEN 'assistant' THEN 'message' END, text"
            " FROM messages UNION ALL SELECT step_id, 'tool', tool || ' ' || coalesce(input, '') || ' '"
            " || coalesce(output, '') FROM tool_calls"
        ).rows
    return {step: (kind, (text or "").replace("\\n", "\n")) for step, kind, text in rows}


def answering_steps(texts: dict[int, tuple[str, str]], answers: list[str]) -> set[int]:
    wanted = [(kind, cues.split(" & ")) for kind, _, cues in (answer.partition(": ") for answer in answers)]
    return {
        step
        for step, (step_kind, text) in texts.items()
        if any(kind == step_kind and all(cue in text for cue in cues) for kind, cues in wanted)
    }


def history(questions: str = "history_questions.tsv", note: str = "  target 0.9") -> None:
    with scratch() as root:
        project = root / "project"
        project.mkdir()
        run(DEVS, "init", "--no-hooks", cwd=project)
        synthetic = ("catalogue", "minimal", ".meta.")
        files = sorted((DATA / "transcripts").rglob("*.json*"))
        run(DEVS, "import", *(file for file in files if not any(word in file.name for word in synthetic)), cwd=project)
        memory = Memory(project)
        memory.index()
        texts = step_texts(project)
        stems = {step: set(map(stem, split_words(text))) for step, (_, text) in texts.items()}
        counts = Counter(word for words in stems.values() for word in words)
        rare = {word for word, count in counts.items() if count <= RARE_SHARE * len(texts)}

        found: dict[tuple[str, str], list[bool]] = {}
        faults = []
        for sort, question, *answers in table(questions):
            steps = answering_steps(texts, answers)
            shared = rare & set(map(stem, split_words(question))) & set().union(*(stems[step] for step in steps))
            if not steps or (sort.endswith("paraphrase") and shared):
                faults.append(f"bad label for {question!r}: steps {sorted(steps)}, shared rare words {sorted(shared)}")
            for mode in MODES:
                hits = memory.search(question, scope="history", mode=mode, limit=5).hits
                for group in ("all", sort, *["held-out"] * sort.startswith("held-out")):
                    found.setdefault((group, mode), []).append(any(hit.step in steps for hit in hits))
    if faults:
        sys.exit("\n".join(faults))
    for group in sorted({group for group, _ in found}):
        means = ", ".join(f"{mode} {statistics.mean(found[group, mode]):.3f}" for mode in MODES)
        title = f"recall@5 in {len(texts)} steps, {len(found[group, 'hybrid'])} model-labelled questions ({group})"
        print(f"{title}: {means}{note * (group == 'all')}")


def development() -> None:
    history("history_development.tsv", note="")


if __name__ == "__main__":
    use_cached_model()
    for part in sys.argv[1:] or ("code", "history"):
        if part != "libraries" and not DATA.exists():
            print(f"{part}: skipped, since {DATA} is absent")
        else:
            {"code": code, "libraries": libraries, "history": history, "development": development}[part]()
