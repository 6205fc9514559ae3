import re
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
def page(browser, server):
    """It fails the test if a script throws, the content policy is broken, or anything is asked of another host."""
    context = browser.new_context(viewport={"width": 1400, "height": 800}, color_scheme="light")
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    made, faults, origin = context.new_page(), [], server.url.partition("/?")[0]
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
    project.devs("plan", "new", "Roadworks", "--task", "Paint stripes")
    page.goto(f"{server.url}#/timeline?step={prompt}")
    expect(page.locator(".prompt[aria-current]")).to_be_visible()
    page.keyboard.press("j")
    expect(page.locator("#detail h2")).to_contain_text(f"Step {step}")
    page.keyboard.press("u")
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == f"devs undo {step}"
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    page.keyboard.press("d")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 22)")
    page.keyboard.press("p")
    expect(page.locator(".task")).to_contain_text("Paint stripes")
    page.keyboard.press("a")
    expect(page.locator(".column").last).to_have_accessible_name(re.compile("1 call, 0 failed"))
    page.keyboard.type("/zebra\n")
    expect(page.locator(".hit", has_text="road.py:1").locator("mark")).to_have_text("zebra")


def test_a_long_history_comes_in_pages_and_can_be_narrowed(recorder, server, page):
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
    page.get_by_role("link", name="Problems").click()
    expect(page.locator(".row .id")).to_have_text([str(failed.step)])
    page.goto(f"{server.url}#/timeline?step={failed.step}")
    expect(page.locator(".row[aria-current]")).to_be_in_viewport()
    page.get_by_text("Later steps").click()
    expect(page.locator(".row")).to_have_count(202)
    page.locator(".session", has_text="The old work").click()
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
