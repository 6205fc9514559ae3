"""Plans as people write them."""

import json

import pytest

from devs.core import DevsError
from devs.core.plans.parsing import assemble

CHECKLIST = """\
---
tags: work
---
# Add login

Users need accounts.

## Tasks

* [X] **Design the form**
  Keep it short.
  Files: `form.py`, form.css
- [ ] Write the API (after 1)
    - [/] Hash passwords
- [ ] ~~Support IE~~
-[] See [the spec](spec.md)
<!-- - [ ] not yet -->

```
- [ ] only an example
```
"""


def read(data):
    return assemble(None, None, [], data.encode() if isinstance(data, str) else data)


@pytest.mark.parametrize(
    "data",
    [
        CHECKLIST,
        CHECKLIST.replace("\n", "\r\n").encode("utf-8-sig"),
        CHECKLIST.encode("utf-16"),
        CHECKLIST.replace("    ", "\t").replace("] ", "]\xa0"),
    ],
    ids=["plain", "windows", "utf-16", "tabs"],
)
def test_a_checklist(data):
    plan = read(data)
    assert plan.title == "Add login"
    assert plan.overview.startswith("Users need accounts.")
    assert [(task.title, task.status, task.depends_on) for task in plan.tasks] == [
        ("Design the form", "done", ()),
        ("Write the API", "pending", (1,)),
        ("Hash passwords", "running", ()),
        ("Support IE", "skipped", ()),
        ("See [the spec](spec.md)", "pending", ()),
    ]
    assert (plan.tasks[0].description, plan.tasks[0].files) == ("Keep it short.", ("form.py", "form.css"))


@pytest.mark.parametrize(
    "text",
    [
        "1. one\n   - a detail\n1. two",
        "Context\n=======\n- background\n\nSteps:\n1) one\n2) two",
        "• one\n\n• two",
        "# T\n## Step 1: one\n- a detail\n## Step 2: two",
        "☐ one\n✅ two",
        "[ ] one\n[x] two",
        "- [ ] one\n- two",
        "> - [ ] one\n> - [ ] two",
        '["one", "two"]',
        '```json\n[{"id": 1.0, "title": "one"}, {"id": 2.0, "title": "two", "after": [1]}]\n```\n',
        "```markdown\n- [ ] one\n- [ ] two\n```",
        '{"Plan": {"Steps": [{"step": 1, "description": "one"}, {"name": "two", "done": true}]}}',
    ],
)
def test_other_ways_to_list_two_tasks(text):
    assert [task.title for task in read(text).tasks] == ["one", "two"]


def test_dependencies_go_by_id_number_or_title():
    tasks = [{"id": 10, "title": "a"}, {"id": "b", "title": "bee", "dependsOn": 10}, {"title": "c", "after": ["a", 2]}]
    assert [task.depends_on for task in read(json.dumps({"tasks": tasks})).tasks] == [(), (1,), (1, 2)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "holds no tasks"),
        (b"Only prose.", "holds no tasks"),
        (b"\x89PNG\0", "not UTF-8"),
        (b"- [ ] caf\xe9", "not UTF-8"),
        (b'{"tasks": [', "not valid JSON"),
        (b'{"tasks": "a"}', "no list of tasks"),
        (b'{"tasks": [3]}', "neither text nor an object"),
        (b'[{"title": "a", "status": "maybe"}]', "unknown status"),
        (b"- [ ] a (after 5)", "no task of the plan"),
        pytest.param(b"x" * 2_000_000, "over 1 MB", id="huge"),
    ],
)
def test_an_unreadable_plan_names_its_cause(data, cause):
    with pytest.raises(DevsError, match=cause):
        read(data)
