import json
import re
import shlex
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from devs.core import Recorder
from devs.core.agents.events import AgentEvent
from devs.core.capture import intake

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """It fails the test if a script throws, the content policy is broken, or anything is asked of another host."""
    context = browser.new_context(viewport={"width": 1400, "height": 800}, color_scheme="light")
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    made, faults, origin = context.new_page(), [], "http://127.0.0.1:"
    made.on("pageerror", lambda error: faults.append(error))
    made.on("console", lambda message: "Failed to load" in message.text or faults.append(message.text))
    made.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
    yield made
    context.close()
    assert faults == []


def edit(project, session, files, tool="Edit"):
    with session.tool(tool, {"note": "the input"}) as call:
        project.write(files)
        call.output = "the output"
    return call.step


def test_an_empty_recorder_says_what_to_do_and_then_follows_the_work(project, recorder, server, page):
    page.goto(server.url)
    expect(page.locator(".empty")).to_contain_text("devs import")
    session = recorder.session("claude")
    session.prompt("Write the greeting")
    with session.tool("Bash", command="make greeting") as call:
        row = page.locator(".turn", has_text="Write the greeting").locator(f"[data-step='{call.step}']")
        expect(row).to_contain_text("running")
        project.write({"greeting": "hello\n"})
    expect(row).to_contain_text("+1")
    expect(page.locator("#sessions")).to_contain_text("Write the greeting")
    recorder.history.undo()
    expect(row).to_contain_text("undone")
    server.stop()
    expect(page.locator("#live")).to_have_text("Disconnected")


def test_a_step_shows_its_diff_and_leads_to_the_files_history(project, recorder, server, page):
    session = recorder.session("claude")
    session.prompt("Start")
    first = edit(project, session, {"my café.py": "a = 1\nb = 2\n"})
    session.prompt("Change b")
    second = edit(project, session, {"my café.py": "a = 1\nb = 3\n"})
    page.goto(f"{server.url}#/timeline?step={second}")
    expect(page.locator("#detail .removed .text, #detail .added .text")).to_have_text(["b = 2", "b = 3"])
    for text in ("Change b", "the input", "the output"):
        expect(page.locator("#detail")).to_contain_text(text)
    page.locator(".file-name a").click()
    expect(page.locator(".writer .asked")).to_have_text(["Start", "Change b"])
    page.get_by_text("History (2)").click()
    expect(page.locator(".row .id")).to_have_text([str(second), str(first)])
    page.goto(f"{server.url}#/timeline?step=999")
    expect(page.locator("#detail")).to_contain_text("there is no step 999")


def test_it_can_be_used_from_the_keyboard(project, recorder, server, page):
    session = recorder.session("claude")
    prompt = session.prompt("Mend the zebra crossing")
    step = edit(project, session, {"road.py": "def zebra(): ...\n"})
    project.devs("plan", "new", "Roadworks", "--task", "Paint stripes", "--task", "Sweep up")
    recorder.plans.approve()
    recorder.plans.skip(2)
    page.goto(f"{server.url}#/timeline?step={prompt}")
    expect(page.locator(".prompt[aria-current]")).to_be_visible()
    page.keyboard.press("j")
    expect(page.locator("#detail h2")).to_contain_text(f"Step {step}")
    expect(page.locator("#detail")).to_be_focused()
    page.keyboard.press("u")
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == f"devs undo {step}"
    page.evaluate("navigator.clipboard.writeText('as it was')")
    page.route("**/api/step?*", lambda route: None)  # a connection so slow that the next step never arrives
    page.keyboard.type("ku")
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    expect(page.locator(".prompt")).to_be_focused()
    page.keyboard.press("u")
    assert page.evaluate("navigator.clipboard.readText()") == "as it was"
    page.keyboard.press("d")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 22)")
    page.keyboard.press("p")
    expect(page.locator(".card")).to_contain_text("0 of 2 done")
    page.keyboard.press("a")
    expect(page.locator(".column").last).to_have_accessible_name(re.compile("1 call, 0 failed"))
    page.keyboard.type("/zebra\n")
    expect(page.locator(".hit", has_text="road.py:1").locator("mark")).to_have_text("zebra")


def test_a_long_history_comes_in_pages_and_keeps_the_readers_place(project, recorder, server, page):
    old = recorder.session("codex")
    old.prompt("The old work")
    with old.tool("shell", effect="read") as failed:
        failed.status = "error"
    session = recorder.session("claude")
    last = [session.reply(f"Reply {number}") for number in range(200)][-1]
    page.goto(server.url)
    expect(page.locator(f"[data-step='{last}']")).to_be_in_viewport()
    expect(page.locator(".row")).to_have_count(120)
    page.get_by_text("Earlier steps").click()
    expect(page.locator(".row")).to_have_count(202)
    read = page.locator(".row", has_text="Reply 40")
    read.evaluate("row => row.scrollIntoView({ block: 'center' })")
    place = read.bounding_box()
    edit(project, session, {"f": "new\n"})
    recorder.history.undo()
    expect(page.locator(".row")).to_have_count(204)
    assert read.bounding_box() == place
    page.get_by_role("link", name="Problems").click()
    expect(page.locator(".row .id")).to_have_text([str(failed.step)])
    page.go_back()
    expect(page.locator(".row")).to_have_count(204)
    assert read.bounding_box() == place
    page.keyboard.type("/Reply\n")
    expect(page.locator("h1")).to_contain_text("30 of ")
    page.get_by_text("More results").click()
    expect(page.locator(".hit")).to_have_count(150)
    page.goto(f"{server.url}#/timeline?step={failed.step}")
    expect(page.locator(".row[aria-current]")).to_be_in_viewport()
    page.get_by_text("Later steps").click()
    expect(page.locator(".row")).to_have_count(204)
    page.locator(".session", has_text="The old work").click()
    expect(page.locator(".request")).to_contain_text("The old work")
    expect(page.locator(".row")).to_have_count(1)


def test_imported_steps_go_by_their_time(project, recorder, server, page):
    today = recorder.session("claude").prompt("Today")
    page.goto(server.url)
    expect(page.locator(".asked")).to_have_text(["Today"])
    with Recorder.open(project.root, origin="import") as importer:
        for text, at in (("Last year", "2020-01-01T00:00:00.000Z"), ("Long ago", "2019-01-01T00:00:00.000Z")):
            oldest = intake.take(importer._store, AgentEvent("prompt", "codex", text, id=text, text=text, at=at))
    expect(page.locator(".asked")).to_have_text(["Long ago", "Last year", "Today"])

    def summaries(**where):
        return [step.summary for step in recorder.insight.browsing.steps(limit=2, **where).steps]

    assert summaries() == ["first snapshot", "Today"]
    assert summaries(before=today) == ["Last year", "first snapshot"]
    assert summaries(start=oldest) == ["Long ago", "Last year"]
    assert summaries(start=today) == ["Today"]


def test_a_step_of_another_workspace_leads_to_its_files_and_commands(project, server, page, tmp_path):
    folder = tmp_path.resolve() / "the other"
    project.devs("workspace", "create", "other", folder)
    with Recorder.open(folder) as other, other.session("codex").tool("shell") as call:
        (folder / "f").write_text("theirs\n")
    page.goto(f"{server.url}#/timeline?step={call.step}")
    commands = [f"devs -C '{folder}' {word} {call.step}" for word in ("undo", "restore")]
    expect(page.locator("#detail .command code")).to_have_text(commands)
    page.locator(".file-name a").click()
    expect(page.locator(".blame .text")).to_have_text("theirs")


def test_recorded_text_stays_text(project, recorder, server, page):
    nasty = '<img src=x onerror=alert(1)>"&?#\x1b[2J\u202e'
    shown = '<img src=x onerror=alert(1)>"&?#\\x1b[2J\\u202e'
    session = recorder.session(nasty)
    session.prompt(nasty)
    with session.tool(nasty, {nasty: nasty}, command=nasty) as call:
        project.write({nasty: f"{nasty}\n"})
        call.output = nasty
    reply = session.reply(f"**{nasty}** `{nasty}`")
    project.devs("plan", "new", nasty, "--task", nasty)
    for route, place in (
        (f"timeline?step={reply}", ".prose code"),
        (f"conversation?session={recorder.timeline.step(reply).session_id}", ".reply code"),
        ("review", ".added"),
        ("plan", ".task"),
        ("activity", "tbody"),
        ("search?q=onerror", ".hit pre"),
        (f"timeline?step={call.step}", ".file:has(.file-name a) .added"),
    ):
        page.goto(f"{server.url}#/{route}")
        expect(page.locator(place).first).to_contain_text(shown if "search" not in route else "<img")
        assert page.locator("img:not(.brand img)").count() == 0
        assert not set(page.locator("body").text_content()) & set("\x1b\u202e")
    page.locator(".file-name a").click()
    expect(page.locator(".blame .text")).to_have_text(shown)


def numbered(count, **changed):
    return "".join(changed.get(f"n{number}", f"value_{number} = {number}") + "\n" for number in range(1, count + 1))


def test_a_review_gives_the_undo_command_and_can_run_it(both_ways, project, recorder, undoing_server, page):
    project.write({"app.py": numbered(30)})
    session = recorder.session("claude")
    prompt = session.prompt("Change two values")
    edit(project, session, {"app.py": numbered(30, n2="value_2 = None"), "it's new.txt": "new\n"})
    edit(project, session, {"app.py": (both := numbered(30, n2="value_2 = 'two'", n25="value_25 = 0"))})
    with session.tool("Bash", command="pytest") as call:
        call.output = "3 passed in 0.1s"
    page.goto(f"{undoing_server.url}#/review?prompt={prompt}")
    expect(page.locator(".added .text")).to_have_text(["value_2 = 'two'", "value_25 = 0", "new"])
    expect(page.locator(".added mark .string")).to_have_text("'two'")
    expect(page.locator(".item", has_text="pytest")).to_contain_text("passed")
    expect(page.locator(".totals")).to_contain_text("not priced")

    command = page.locator(".undo-bar code")
    page.route("**/api/review?*", lambda route: None, times=1)  # the answer after this tick never arrives
    page.get_by_label("Undo it's new.txt", exact=True).check()
    page.keyboard.press("u")
    expect(page.get_by_text("Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert shlex.split(copied) == ["devs", "undo", "--prompt", str(prompt), "--", "it's new.txt"]
    page.get_by_label("Undo app.py:25-25").check()
    expect(command).to_contain_text("--lines=app.py:25-25")
    assert "it's new.txt" in project.devs(*shlex.split(command.text_content())[1:], "--dry-run").text

    page.get_by_role("button", name="Preview undo").click()
    expect(page.locator("#undo .item .badge:first-child")).to_have_text(["modify", "delete"])
    assert (project.root / "app.py").read_text() == both
    page.get_by_role("button", name="Undo", exact=True).click()
    expect(page.locator(".added .text")).to_have_text(["value_2 = 'two'"])
    assert (project.root / "app.py").read_text() == numbered(30, n2="value_2 = 'two'")
    page.get_by_role("button", name="Redo").click()
    expect(page.locator(".added")).to_have_count(3)
    assert (project.root / "app.py").read_text() == both


def test_a_task_shows_its_details_and_leads_to_its_changes(project, recorder, server, page):
    recorder.plans.new("Roadworks", ["Sweep up"])
    recorder.plans.add("Paint stripes", description="Use <b>white</b>", files=["road.py"], depends_on=[1])
    recorder.plans.approve()
    recorder.plans.done(1)
    recorder.plans.start(2)
    page.goto(f"{server.url}#/plan")
    details = page.locator(".task-details").last
    expect(details.locator("p")).to_have_text(["Use <b>white</b>", "After task 1"])
    step = edit(project, recorder.session("claude"), {"road.py": "stripes = 5\n"})
    details.locator(f"[data-step='{step}']").click()
    expect(page.locator("#detail .added .text")).to_have_text("stripes = 5")
    details.locator("a.chip").first.click()
    expect(page.locator(".blame .text")).to_have_text("stripes = 5")


def test_nothing_is_cut_silently_and_a_phone_shows_names(project, recorder, server, page):
    session = recorder.session("claude")
    long = "a/very/long/way/down/into/the/folders/of/this/project/name.txt"
    step = edit(project, session, {long: "line\n" * 2100} | {f"many/{number}": "x\n" for number in range(104)})
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{server.url}#/timeline?step={step}")
    page.get_by_text("More files (100 of 105 are shown)").click()
    expect(page.locator("#detail .file")).to_have_count(105)
    page.goto(f"{server.url}#/review")
    expect(page.get_by_text("Show 1,601 more lines")).to_be_attached()
    page.locator("button.item", has_text="many/99").click()
    expect(page.locator(".file", has_text="many/99")).to_be_in_viewport()
    assert page.get_by_text("Preview undo").count() == 0
    page.goto(f"{server.url}#/file?path={long}")
    expect(page.locator("h1 .base")).to_be_in_viewport(ratio=1)
    page.get_by_text("Later lines (lines 1 to 2,000 of 2,100 are shown)").click()
    expect(page.locator(".line")).to_have_count(2100)
    assert page.locator("#search").bounding_box()["width"] > 200


def test_every_view_is_live_and_drops_what_is_erased(project, recorder, server, page):
    session = recorder.session("claude")
    session.prompt("About the zebra")
    edit(project, session, {"f": "one\n"})
    for route, shown in (("activity", ".figure:has-text('tool calls') b"), ("file?path=f", ".line .number")):
        page.goto(f"{server.url}#/{route}")
        before = page.locator(shown).last.text_content()
        edit(project, session, {"f": "more\n" * (int(before) + 1)})
        expect(page.locator(shown).last).to_have_text(str(int(before) + 1))
    page.goto(f"{server.url}#/search?q=zebra")
    expect(page.locator(".hit")).to_have_count(1)
    session.reply("The zebra is called Stripeworthy")
    expect(page.locator("#view")).to_contain_text("Stripeworthy")
    project.devs("erase", "--text", "Stripeworthy", "--yes")
    expect(page.locator("body")).not_to_contain_text("Stripeworthy")


def test_an_imported_conversation_reads_in_full_and_a_hit_opens_there(project, server, page, tmp_path):
    def write(path, turns, start, **fields):
        path.parent.mkdir(parents=True, exist_ok=True)
        records = [
            {"type": role, "sessionId": "s", "uuid": f"u{number}", "cwd": str(project.root), **fields}
            | {"timestamp": f"2025-01-01T10:{number // 60:02}:{number % 60:02}.000Z"}
            | {"message": {"role": role, "id": f"m{number}", "content": content}}
            for number, (role, content) in zip(start, turns, strict=False)
        ]
        path.write_text("".join(json.dumps(record) + "\n" for record in records))

    def call(name, output, **given):
        use = {"type": "tool_use", "id": str(given), "name": name, "input": given}
        return ("assistant", [use]), ("user", [{"type": "tool_result", "tool_use_id": str(given), "content": output}])

    def reply(text):
        return "assistant", [{"type": "text", "text": text}]

    turns = [
        ("user", "Rename it"),
        ("user", "<task-notification>A job has ended</task-notification>"),
        reply("| a |\n|---|\n| b |\n\n<b>raw</b> ![cat](https://example.test/cat.png) [run](javascript:alert(1))"),
        *call("TodoWrite", "ok", todos=[{"content": "Find the name", "status": "completed"}]),
        *call("Edit", "ok", file_path="/p/a.py", old_string="name = old", new_string="name = new"),
        *call("Bash", "\x1b[32mgreen\x1b[0m", command="make"),
        *(reply(f"Filler {number}") for number in range(90)),
    ]
    write(tmp_path / "logs/s.jsonl", turns, range(0, 999, 2))
    subagent = [("user", "Look around"), *call("Bash", "noise\n" * 100 + "a quagga", command="look")]
    write(tmp_path / "logs/s/subagents/agent-a1.jsonl", subagent, range(191, 999, 2), isSidechain=True, agentId="a1")
    project.devs("import", tmp_path / "logs")

    page.goto(server.url)
    page.locator(".session", has_text="Rename it").click()
    expect(page.locator(".request .typed")).to_have_text("Rename it")
    expect(page.locator(".injected")).to_contain_text("A job has ended")
    expect(page.locator(".reply td")).to_have_text("b")
    expect(page.locator(".reply").first).to_contain_text("<b>raw</b>")
    assert page.locator(".reply :is(img, b, a)").count() == 0
    page.get_by_text("3 calls").click()
    expect(page.locator(".todos .title")).to_have_text("Find the name")
    expect(page.locator(".diff mark")).to_have_text(["old", "new"])
    page.locator(".call .heading", has_text="make").click()
    expect(page.locator(".call pre")).to_have_text(["make", "green"])
    page.keyboard.type("/quagga\n")
    page.locator(".hit").click()
    expect(page.locator(".subagent .call mark")).to_be_in_viewport()
