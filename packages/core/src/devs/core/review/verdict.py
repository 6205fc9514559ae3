"""What the checks say about the work, in a few sentences. They hold no recorded text, so they are safe anywhere."""

from devs.core.review.checks import FoundCheck

_TEST_KINDS = ("test", "custom")


def changed_after(checks: list[FoundCheck], changed_at: dict[bytes, int]) -> list[bytes]:
    """The paths that changed after the last of these checks that passed. `changed_at` has each one's last event."""
    covered = max((until for check, until in checks if check.status == "passed"), default=0)
    return [path for path, event in changed_at.items() if event > covered]


def verdict(checks: list[FoundCheck], changed_at: dict[bytes, int]) -> str:
    if not checks:
        return "No check ran: no test, linter or build."
    sentences = [
        f"The last {kind} run (step {check.step}) {'failed' if check.status == 'failed' else 'has an unknown result'}."
        for kind, check in {check.kind: check for check, _ in checks}.items()
        if check.status != "passed"
    ]
    passed = [one for one in checks if one.check.status == "passed"]
    passed_tests = [one for one in passed if one.check.kind in _TEST_KINDS]
    unchecked, untested = (len(changed_after(some, changed_at)) for some in (passed, passed_tests))
    if not passed:
        sentences.append("No check is known to have passed.")
    else:
        files = counted(unchecked, "file") if unchecked else "No file"
        sentences.append(f"{files} changed after the last passing check (step {passed[-1].check.step}).")
    if passed_tests and untested > unchecked:  # a linter that passed since must not hide this
        step = passed_tests[-1].check.step
        sentences.append(f"{counted(untested, 'file')} changed after the tests last passed (step {step}).")
    elif not any(check.kind in _TEST_KINDS for check, _ in checks):
        sentences.append("No tests ran.")
    return " ".join(sentences)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
