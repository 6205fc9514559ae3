"""Which commands count as checks, and how each run ended."""

import pytest

from devs.core import Recorder
from devs.core.review.command_lines import runs_in
from support.quick import QuickAgent

PASSED, FAILED = "..\n2 passed in 0.03s\n", "F.\n1 failed, 1 passed in 0.03s\n"
# A command, its output, whether its exit status was 0, and the status of the check.
CASES = [
    ("pytest -q", "", True, "passed"),
    ("pytest -q", "", False, "failed"),
    ("cd api && CI=1 uv run python -m pytest tests 2>&1", "", True, "passed"),
    ("timeout 60 .venv/bin/python3.12 -m unittest", "", False, "failed"),
    ("pytest | tail -3", PASSED, True, "passed"),
    ("pytest 2>&1 | tail -3", FAILED, True, "failed"),
    ("pytest | tail -3", "\x1b[31m=== 1 error in 0.1s ===\x1b[0m", True, "failed"),
    ("pytest | head -1", "collected 2 items", True, "unknown"),
    ("pytest | tail -1", "no tests ran in 0.01s", True, "unknown"),
    ("pytest || true", "", True, "unknown"),
    ("pytest; echo done", FAILED, True, "failed"),
    ("pytest || exit 1; echo done", "", True, "passed"),
    ("pytest &", "", True, "unknown"),
    ("! pytest", "", True, "unknown"),
    ("true || pytest", "", True, "unknown"),
    ("if pytest; then echo yes; fi", "", True, "unknown"),
    ("out=$(pytest); echo $out", "", True, "unknown"),
    ("(cd api; pytest) | tail", "", True, "unknown"),
    ("set -o pipefail; pytest | tail", "", True, "passed"),
    ("set -e\npytest\necho done", "", True, "passed"),
    ("pytest && git push", "rejected", False, "unknown"),
    ("pytest && git push", PASSED + "rejected", False, "passed"),
    ("pytest a | tail -1; pytest b | tail -1", PASSED, True, "unknown"),
    ("bash -lc 'npm test | tail'", "Tests: 1 failed, 4 passed, 5 total", True, "failed"),
    ("npm run test:unit | tail", "Tests:       5 passed, 5 total", True, "passed"),
    ("npx tsc --noEmit | head", "", True, "unknown"),
    ("pnpm vitest run", "", True, "passed"),
    ("go test ./... | head -1", "ok  \tx/a\t0.01s", True, "unknown"),
    ("go test ./... | tail", "ok  \tx/a\t0.01s\nFAIL\tx/b\t0.01s\nFAIL", True, "failed"),
    ("cargo test 2>&1 | tail", "test result: ok. 3 passed; 0 failed", True, "passed"),
    ("ruff check . | tail", "Found 2 errors.", True, "failed"),
    ("make -j4 test", "", True, "passed"),
    ("./scripts/verify --fast", "", True, "passed"),
    ("pytest | tail -2", "(to show a full traceback on KeyboardInterrupt use --full-trace)\n" + PASSED, True, "failed"),
    ("npm test | tail", "ℹ pass 1\nℹ fail 0\nℹ cancelled 1", True, "failed"),
    ("npx vitest run | tail", "      Tests  5 passed (5)\n     Errors  1 error", True, "failed"),
    ("make test 2>&1 | tail", PASSED + "false\nmake: *** [Makefile:3: test] Error 1", True, "failed"),
    ("mise exec -- golangci-lint run ./... | tail", "0 issues.", True, "passed"),
    ("mise run lint 2>&1 | tail -5", "2 issues:\n* dupl: 2", True, "failed"),
    ("docker compose exec -T web pytest", "", False, "failed"),
    ("ruff check --exit-zero .", "Found 2 errors.", True, "failed"),
    ("set -e; [ -d api ] && pytest api; echo done", "done", True, "unknown"),
    ("docker exec -d web pytest", "", True, None),
    ("make -n test", "", True, None),
    ("make -C tests clean", "", True, None),
    ("npm install --prefix web test", "", True, None),
    ("echo pytest", "pytest", True, None),
    ("git commit -m 'make test pass'", "", True, None),
    ("pip install pytest", "", True, None),
    ("pytest --version", "", True, None),
    ("ruff format .", "", True, None),
    ("cat > run.sh <<EOF\npytest\nEOF", "", True, None),
    ("pytest 'unclosed", "", False, None),
]


def test_each_command_gets_its_status(project):
    project.devs("config", "set", "check_commands", "just-so, scripts/verify")
    agent = QuickAgent(project)
    agent.prompt("Check it")
    for command, output, succeeded, _ in CASES:
        call = agent.start("Bash", command=command)
        agent.end(call, {"stdout": output}, None if succeeded else f"Exit code 1\n{output}")
    calls = [step for (step,) in project.sql("SELECT step_id FROM tool_calls")]
    found = {check["step"]: check["status"] for check in project.json("review")["checks"]}
    assert [(*case[:3], found.get(step)) for step, case in zip(calls, CASES, strict=True)] == CASES


@pytest.mark.parametrize(
    ("kind", "commands"),
    [
        ("test", ["make clean lint test", "npm --prefix web test", "yarn workspace api test", "go test -count=1 ."]),
        ("lint", ["mise run fmt:check", "pnpm -F web run lint"]),
        ("build", ["go test -c ./cmd", "make -C src -j4"]),
    ],
)
def test_a_check_has_its_kind(kind, commands):
    assert [run.runner.kind for command in commands for run in runs_in(command, ())] == [kind] * len(commands)


@pytest.mark.parametrize(("output", "status"), [("", "unknown"), (FAILED, "failed"), (PASSED, "passed")])
def test_an_agent_that_reports_no_exit_status_is_judged_by_the_output(project, output, status):
    agent = QuickAgent(project, name="codex")
    agent.prompt("Check it")
    agent.use("Bash", output, command="pytest")
    with Recorder.open(project.root) as recorder:
        assert [check.status for check in recorder.review().checks] == [status]


def test_a_run_in_the_background_has_not_passed(project):
    agent = QuickAgent(project)
    agent.prompt("Check it")
    agent.use("Bash", {"backgroundTaskId": "b1"}, command="pytest", run_in_background=True)
    assert [check["status"] for check in project.json("review")["checks"]] == ["unknown"]
