"""Reading a command before it runs, and saving a large folder that it deletes. No command is run."""

import json
import shlex
import statistics
from functools import partial
from pathlib import Path

from benchmarks.harness import DEVS, run, scratch, side_by_side, timed
from devs.core import Recorder
from devs.core.agents.events import AgentEvent
from devs.core.base.locate import Location
from devs.core.capture.spool import PendingEvent
from devs.core.hook.gate import Gate

COMMANDS = Path(__file__).resolve().parents[2] / "shared" / "data" / "commands" / "commands.jsonl"
FILES = 50_000


def is_stopped(root: Path, command: str) -> bool:
    event = AgentEvent("call_start", "claude", "session", id=str(hash(command)), command=command, cwd=str(root))
    gate = Gate(Location(str(root)), PendingEvent(event, "", None), has_environment=True)
    return bool(gate.denial() or gate.decide(False, 0.0))


def split(command: str) -> None:
    lexer = shlex.shlex(command.replace("\\", "").replace("'", "").replace('"', ""), punctuation_chars=True)
    list(lexer)


def real_commands(root: Path) -> None:
    commands = [json.loads(line).replace("/project", str(root)) for line in COMMANDS.read_text().splitlines()]
    stopped = [command for command in commands if is_stopped(root, command)]
    times = [(timed(partial(is_stopped, root, command)), timed(partial(split, command))) for command in commands]
    ours, plain = map(statistics.median, zip(*times, strict=True))
    print(f"{len(stopped)} of {len(commands):,} real commands are stopped", *map(repr, stopped), sep="\n  ")
    print(f"judging one: median {ours * 1000:.2f} ms, {ours / plain:.1f} x splitting it with shlex")


def chained_cd(root: Path) -> None:
    short, long = side_by_side(*(partial(is_stopped, root, "make\n" + "cd a\n" * n) for n in (400, 1600)), rounds=3)
    print(f"1,600 lines of cd: {long * 1000:.0f} ms, {long / short:.1f} x 400 lines")


def large_deletion(root: Path, folder: Path) -> None:
    for number in range(FILES):
        if number % 100 == 0:
            (inner := folder / str(number)).mkdir(parents=True)
        (inner / f"{number}.txt").write_text(str(number))
    payload = {"session_id": "s", "cwd": str(root), "hook_event_name": "PreToolUse", "tool_use_id": "1"}
    payload |= {"tool_name": "Bash", "tool_input": {"command": f"rm -rf {folder}"}}
    hook = timed(partial(run, DEVS, "hook", "claude", cwd=root, input=json.dumps(payload).encode()))
    saved = sum(path.stat().st_nlink > 1 for path in folder.rglob("*.txt"))
    plain = timed(partial(run, "cp", "-al", folder, folder.with_name("linked")))
    print(f"saving {saved:,} of {FILES:,} files: {hook:.1f} s for the whole hook, {hook / plain:.1f} x cp -al")


def main() -> None:
    with scratch() as folder:
        (root := folder / "project").mkdir()
        run("git", "init", "-q", "-b", "topic", root)
        Recorder.init(root)
        if COMMANDS.exists():
            real_commands(root)
        chained_cd(root)
        large_deletion(root, folder / "home" / "Documents")


if __name__ == "__main__":
    main()
