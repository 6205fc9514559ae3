"""`why` passes through a change of spacing."""

import pytest

from support.quick import QuickAgent

WRITTEN = "def f(a,b):\n  x=g(a,b)\n  return [\n    x\n  ]\ns = 'a b'\n"


@pytest.mark.parametrize(
    ("formatted", "own_lines"),
    [
        ("def f(a, b):\n    x = g(a, b)\n    return [\n        x\n    ]\ns = 'a b'\n", []),
        ("def f(a, b):\n    x = g(\n        a,\n        b,\n    )\n    return [x]\n\ns = 'a b'\n", [7]),
        (WRITTEN.replace("\n", "\r\n"), []),
        ("def f(a, b):\n    x = g(b, a)\n    return [x]\ns = 'ab'\n", [2, 4]),
    ],
)
def test_only_what_is_more_than_spacing_goes_to_the_formatter(project, formatted, own_lines):
    agent = QuickAgent(project)
    author, formatter = agent.write("app.py", WRITTEN), agent.write("app.py", formatted)
    lines = project.json("why", "app.py")["lines"]
    assert [line["step"] for line in lines] == [formatter if line["number"] in own_lines else author for line in lines]
