"""Reading a plan from Markdown as people write it."""

import re
from typing import NamedTuple

from devs.core.store.rows import Json

_ITEM = re.compile(r"( *)(?:([-*+•–])|(\d{1,4})[.)]) +(.*)")
_BOX = re.compile(r"(?:\\?\[ {0,3}([xX✓✔/~>!-]?) {0,3}\\?\](?![(\[])|([☐⬜☑☒✅✔✓])\ufe0f?) *(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6}) +(.*)")
_STEP_HEADING = re.compile(r"(?:(?:step|task|phase) +\d{1,4}\b[.:) -]*|\d{1,4}[.):] +)(.*)", re.IGNORECASE)
_FIELD = re.compile(r"[*_]{0,2}(files?|depends(?: on)?|dependencies|after)[*_]{0,2}:[*_]{0,2} *(.*)", re.IGNORECASE)
_AFTER = re.compile(r"\((?:depends on|after|needs):? +((?:tasks? |#|\d|,| |and)+)\)$", re.IGNORECASE)
_REMARK = re.compile(r" \((running|failed|skipped)\)$")
_STATUSES = {
    **dict.fromkeys("xX✓✔☑☒✅", "done"),
    **dict.fromkeys("/>", "running"),
    **dict.fromkeys("-~", "skipped"),
    "!": "failed",
}


class _Line(NamedTuple):
    kind: str  # box, numbered, bullet, heading, code or text
    depth: int  # the indent, or a heading's level
    text: str  # without its marker
    raw: str
    status: str = "pending"
    label: str | None = None  # the number that the writer gave it


def read_markdown(text: str) -> Json:
    """The same shape as a JSON plan. Checkboxes are the tasks; without any, numbered headings or a list's items are."""
    lines = _classified(text)
    chosen = _task_lines(lines)
    title, overview = None, []
    found: list[Json] = []
    inside: _Line | None = None
    for index, line in enumerate(lines):
        if index in chosen:
            inside = line
            found.append(_task(line))
        elif inside and _continues(inside, line, lines[index - 1]):
            _add_detail(found[-1], line)
        elif line.kind == "heading" and title is None and not found:
            title = line.text
        else:
            inside = None
            overview.append(line.raw)
    for task in found:
        task["description"] = "\n".join(task["description"]).strip()
    if len({task["id"] for task in found} - {None}) < len(found):  # numbering that restarts, or is all `1.`
        found = [task | {"id": None} for task in found]
    return {"title": title, "overview": _prose(overview), "tasks": found}


def _classified(text: str) -> list[_Line]:
    text = re.sub(r"\A---\n(?=[\w-]+:)(?:.*\n){1,50}?---\n", "", text.replace("\xa0", " ").replace("\u200b", ""))
    first, *rest = text.split("<!--")
    text = first + "".join(part.partition("-->")[2] if "-->" in part else f"<!--{part}" for part in rest)
    if all(line.startswith(">") for line in text.split("\n") if line.strip()):  # pasted from a reply
        text = re.sub(r"(?m)^> ?", "", text)
    lines: list[_Line] = []
    fence = None
    for raw in (line.expandtabs(4).rstrip() for line in text.split("\n")):
        bare = raw.lstrip()
        depth = len(raw) - len(bare)
        if fence or bare.startswith(("```", "~~~")):
            fence = (None if bare.startswith(fence) else fence) if fence else bare[:3]
            lines.append(_Line("code", depth, bare, raw))
        elif len(bare) > 2 and set(bare) in ({"="}, {"-"}) and lines and lines[-1].kind == "text" and lines[-1].text:
            lines[-1] = lines[-1]._replace(kind="heading", depth=1 if "=" in bare else 2)
        elif set(bare) - {" "} in ({"-"}, {"*"}, {"_"}):
            lines.append(_Line("text", 0, "", ""))
        else:
            lines.append(_line(raw, bare, depth))
    return lines


def _line(raw: str, bare: str, depth: int) -> _Line:
    kind, label = "text", None
    if heading := _HEADING.fullmatch(raw):
        kind, depth, bare = "heading", len(heading[1]), heading[2].removesuffix(f" {heading[1]}").strip()
    elif item := _ITEM.fullmatch(raw):
        kind, label, bare = "bullet" if item[2] else "numbered", item[3], item[4]
    elif bare[:2] in ("-[", "*["):
        bare = bare[1:]
    if box := _BOX.fullmatch(bare):
        status = _STATUSES.get(box[1] or box[2], "pending")
        return _Line("box" if box[3] else "text", 0 if heading else depth, box[3], raw if box[3] else "", status, label)
    return _Line(kind, depth, bare, raw, label=label)


def _task_lines(lines: list[_Line]) -> set[int]:
    if boxes := {index for index, line in enumerate(lines) if line.kind == "box"}:
        # An item that lacks its box, among others that have one, is still one of the list.
        for order in (range(1, len(lines)), range(len(lines) - 2, -1, -1)):
            for index in order:
                line, beside = lines[index], index - order.step
                if line.kind in ("bullet", "numbered") and beside in boxes and lines[beside].depth == line.depth == 0:
                    boxes.add(index)
        return boxes
    steps = [i for i, line in enumerate(lines) if line.kind == "heading" and _STEP_HEADING.fullmatch(line.text)]
    items = [index for index, line in enumerate(lines) if line.kind in ("numbered", "bullet")]
    group = steps if len(steps) > 1 else items
    outermost = min((lines[index].depth for index in group), default=0)
    group = [index for index in group if lines[index].depth <= outermost + (group is items)]
    return {index for index in group if lines[index].kind == "numbered"} or set(group)


def _continues(task: _Line, line: _Line, previous: _Line) -> bool:
    if task.kind == "heading":
        return line.kind != "heading" or line.depth > task.depth
    if line.kind == "heading":
        return False
    return not line.text or line.depth > task.depth or (line.kind == "text" and bool(previous.text))


def _task(line: _Line) -> Json:
    title, status, label = line.text, line.status, line.label
    if line.kind == "heading" and (step := _STEP_HEADING.fullmatch(title)):
        title = step[1] or title
    if numbered := re.fullmatch(r"(\d{1,4})[.)] +(.+)", title):
        label, title = numbered[1], numbered[2]
    if remark := _REMARK.search(title):
        title, status = title[: remark.start()], remark[1]
    after = _AFTER.search(title[-200:])
    title = title.removesuffix(after[0]).strip() if after else title
    if title.startswith("~~") and title.endswith("~~") and title.strip("~"):
        title, status = title.strip("~"), "done" if status == "done" else "skipped"
    if title.startswith("**") and title.count("**") == 2:
        title = title.replace("**", "")
    depends_on = re.findall(r"\d{1,9}", after[1]) if after else []
    return {"id": label, "title": title, "status": status, "description": [], "files": [], "depends_on": depends_on}


def _add_detail(task: Json, line: _Line) -> None:
    field = None if line.kind == "code" else _FIELD.fullmatch(line.text)
    if field and field[1].lower().startswith("file") and field[2]:
        task["files"] += [name.strip(" `") for name in field[2].split(",") if name.strip(" `")]
    elif field and re.fullmatch(r"(?:tasks?|steps?|and|[#\d,. ])+", field[2], re.IGNORECASE):
        task["depends_on"] += re.findall(r"\d{1,9}", field[2])
    else:
        task["description"].append(line.raw.removeprefix("  ") if line.kind == "code" else line.raw.strip())


def _prose(lines: list[str]) -> str:
    """Without the headings that only stood over tasks."""
    kept: list[str] = []
    for line in reversed(lines):
        following = next((one for one in reversed(kept) if one), "#")
        if not (line.startswith("#") and following.startswith("#")) and (line or (kept and kept[-1])):
            kept.append(line)
    return "\n".join(reversed(kept)).strip()
