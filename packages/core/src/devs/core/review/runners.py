"""The programs that check work, and the lines in which they sum up a run."""

from typing import NamedTuple

from devs.core.review.models import CheckKind


class Runner(NamedTuple):
    """Each pattern is a regular expression. `command` matches the start of a command, and the others a line."""

    kind: CheckKind
    command: str
    passed: str = ""  # empty for one that says nothing when all is well
    failed: str = ""
    is_per_part: bool = False  # it sums up each package, so a passing line counts only if the output's end is there


_SOME = r"[1-9]\d*"
_OPTIONS = r"(?: (?:--filter|--prefix|--workspace|--cwd|--dir|workspace|-[CFw]) \S+| -\S+)*"
_SCRIPT = rf"(?:npm|pnpm|yarn|bun){_OPTIONS}(?: run(?:-script)?{_OPTIONS})?"
# These take several targets at once, as in `make clean lint test`.
_TASK = r"(?:g?make|just|task|rake|nx|turbo)(?: \S+)*?(?<! -[Cf])|mise(?: run)?|deno task|composer(?: run)?|poe"
_JVM = r"(?:mvnw?|gradlew?|sbt)(?: \S+)*? (?:\S*:)?"
_JVM_PASSED, _JVM_FAILED = r"BUILD SUCCESS", r"BUILD FAIL|^\[error\] "
_CARGO = r"cargo(?: \+\S+)?"
_CARGO_PASSED, _CARGO_FAILED = r"^\s*Finished .* in ", r"^error(?:\[E\d+\])?: "

# Any of these marks a failure of whatever was run through a task runner.
TASK_FAILED = r"^npm (?:ERR!|error) |ELIFECYCLE|^g?make(?:\[\d+\])?: \*\*\*|^error Command failed|^error: Recipe "

RUNNERS = (
    Runner(
        "test",
        r"pytest|py\.test",
        rf"^[= ]*{_SOME} passed\b.* in \d",
        rf"^[= ]*(?:\d+ \w+, )*{_SOME} (?:failed|errors?)\b.* in \d|^FAILED \S+::|^FAIL Required test coverage"
        r"|^!+ .*(?:Interrupt|Exit)|traceback on KeyboardInterrupt|^INTERNALERROR>|^ERROR: file or directory not",
    ),
    Runner("test", r"unittest|nose2|(?:manage\.py|django-admin) test", r"^OK(?: \(.*\))?$", r"^FAILED \(.*\)$"),
    Runner("test", r"tox|nox", r"congratulations :\)", r"evaluation failed :\(|^nox > Session .* failed"),
    Runner(
        "test",
        r"jest|vitest|react-scripts test",
        rf"^\s*Tests:? .*\b{_SOME} passed",
        rf"^\s*(?:Test \w+|Tests):? .*\b{_SOME} failed"
        rf"|^\s*Errors +{_SOME} error|threshold.* not met|not meet .*threshold",
    ),
    Runner("test", r"mocha", rf"^\s*{_SOME} passing\b", rf"^\s*{_SOME} failing\b", True),
    Runner("test", r"playwright test", rf"^\s*{_SOME} passed \(", rf"^\s*{_SOME} failed$"),
    Runner(
        "test",
        r"node(?: -\S+)* --test|bun test",
        r"^(?:[#ℹ] fail 0|\s*0 fail)$",
        rf"^[#ℹ] (?:fail|cancelled) {_SOME}|^✖ failing tests:|^\s*{_SOME} fail$",
    ),
    Runner("test", r"deno test", r"^ok \| \d+ passed", r"^FAILED \| "),
    Runner(
        "test", r"go test(?!.* -c\b(?!-))|gotestsum", r"^ok\s+\S+\s+(?:[\d.]+s|\(cached\))", r"^(?:--- )?FAIL\b", True
    ),
    Runner(
        "test",
        rf"{_CARGO} (?:test|t|nextest)",
        r"^test result: ok\.|^\s*Summary .* tests? run: \d+ passed(?!.*(?:failed|timed out))",
        rf"^test result: FAILED|{_CARGO_FAILED}",
        True,
    ),
    Runner(
        "test",
        r"rspec|mix test",
        rf"\b{_SOME} (?:examples?|tests?), 0 failures(?!.*error)",
        rf"\b(?:examples?|tests?), {_SOME} failure",
    ),
    Runner(
        "test", r"rails test", r" assertions, 0 failures, 0 errors", rf" assertions, .*\b{_SOME} (?:failures|errors)"
    ),
    Runner("test", r"phpunit|pest|(?:php )?artisan test", r"^OK \(\d+ tests?", r"^(?:FAILURES|ERRORS)!"),
    Runner("test", r"dotnet test", r"^Passed! ", r"^Failed! ", True),
    Runner("test", r"ctest", r"^100% tests passed", rf"tests passed, {_SOME} tests failed"),
    Runner("test", r"(?:dart|flutter) test", r"All tests passed!", r"Some tests failed"),
    Runner("test", rf"{_JVM}(?:test\w*|check|verify)", _JVM_PASSED, _JVM_FAILED),
    Runner("test", r"(?:swift|ng|bazel|zig(?: build)?|meson|stack|cabal|hatch) test|bats|cypress run|ava"),
    Runner(
        "lint",
        r"ruff(?: check| format(?: \S+)* --check| \S*[./]\S*|$)",
        r"^All checks passed!|^\d+ files? already formatted|^Found .*, 0 remaining",
        r"^Found \d+ errors?(?!.*, 0 remaining)\b|would be reformatted",
    ),
    Runner("lint", r"mypy", r"^Success: no issues found", r"^Found \d+ errors? in "),
    Runner("lint", r"(?:based)?pyright", r"^0 errors, ", rf"^{_SOME} errors?, "),
    Runner("lint", r"eslint|stylelint|(?:next|ng) lint", "", rf"\d+ problems? \({_SOME} error|found too many warnings"),
    Runner("lint", r"(?:vue-)?tsc", "", r"\berror TS\d+"),
    Runner("lint", r"rubocop", r"no offenses detected", rf"\b{_SOME} offenses? detected"),
    Runner("lint", rf"{_CARGO} (?:clippy|check)", _CARGO_PASSED, _CARGO_FAILED),
    Runner("lint", r"golangci-lint run", r"^0 issues\.$", rf"^{_SOME} issues?:$"),
    Runner("lint", r"pre-commit run", "", r"\.{3}Failed$"),
    Runner(
        "lint",
        r"(?:black|isort|prettier|cargo fmt)(?: \S+)* --check(?:-only)?",
        r"^All matched files use|^\d+ files? would be left unchanged",
        r"would be reformatted|Code style issues",
    ),
    Runner("lint", r"flake8|pylint|pyflakes|lint-imports|shellcheck|staticcheck|go vet|phpstan|oxlint"),
    Runner(
        "lint",
        r"biome (?:check|lint|ci)|deno (?:lint|check)|ty check|swiftlint|(?:dart|flutter) analyze|terraform validate",
    ),
    Runner("build", rf"{_CARGO} build", _CARGO_PASSED, _CARGO_FAILED),
    Runner("build", rf"{_JVM}(?:build|package|compile\w*|install|assemble\w*)", _JVM_PASSED, _JVM_FAILED),
    Runner(
        "build",
        r"dotnet build|xcodebuild",
        r"^Build succeeded|\*\* (?:BUILD|TEST) SUCCEEDED",
        r"^Build FAILED|\*\* (?:BUILD|TEST) FAILED",
    ),
    Runner("build", r"(?:vite|next) build", r"\bbuilt in \d", r"^error during build|Failed to compile"),
    Runner(
        "build",
        r"(?:go|swift|zig|bazel|uv|docker|ng) build|go test|py_compile|compileall"
        r"|cmake --build|ninja|webpack|mix compile",
    ),
)


def _task(kind: CheckKind, names: str) -> Runner:
    """A project's own script, which may use any runner of its kind."""
    failed = "|".join([TASK_FAILED, *(runner.failed for runner in RUNNERS if runner.failed)])
    passed = "|".join(runner.passed for runner in RUNNERS if runner.passed and kind in (runner.kind, "custom"))
    return Runner(kind, rf"(?:{_SCRIPT}|{_TASK}) (?:{names})(?:[:_-]\S+)?", passed, failed, True)


TASKS = (
    _task("test", "tests?|t|spec|check|e2e|verify|(?:unit|integration)[_-]?tests?"),
    _task("lint", "lint|type-?check|tsc|mypy|vet|clippy|(?:fmt|format)[:_-]check"),
    _task("build", "build|compile|all"),
    _task("build", "")._replace(command=r"g?make(?: -j ?\d*| -j\S+| -C \S+| -[sk]| \w+=\S*)*$"),
)
CUSTOM = _task("custom", "")
