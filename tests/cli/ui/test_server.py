import json
import signal
import subprocess
from contextlib import closing
from hashlib import sha256
from http.client import HTTPConnection
from urllib.parse import urlsplit

from support.agent import DEVS


def fetch(url, path=None, *, method="GET", body=None, **headers):
    """`TOKEN` in the path stands for the one in the address."""
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc)) as connection:
        connection.request(method, (path or "/?TOKEN").replace("TOKEN", parts.query), body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def test_the_command_prints_an_address_and_stops_at_ctrl_c(project):
    with subprocess.Popen([DEVS, "ui"], cwd=project.root, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:") and "<title>devs" in fetch(url).text
            assert "cannot listen" in project.devs("ui", "--port", urlsplit(url).port, status=1).err
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_it_answers_only_reads_with_the_token_under_its_own_name(server):
    assert fetch(server.url, "/api/steps?TOKEN", Host="localhost:9000").status == 200
    for path in ("/", "/api/steps", "/api/steps?token=wrong", "/api/steps?token=%C3%A9", "/?ticket="):
        assert fetch(server.url, path).status == 403
    for host in ("example.test", "localhost.example.test", ""):
        assert fetch(server.url, "/api/steps?TOKEN", Host=host).status == 403
    assert fetch(server.url, "/api/steps?TOKEN", method="POST").status == 405
    assert fetch(server.url, "/static/..%2Fserver.py").status == 404
    policy = fetch(server.url).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_the_address_given_to_a_browser_works_once(server):
    url = server.single_use_url()
    assert fetch(url).headers["Location"] == server.url
    assert fetch(url).status == 403


def test_bad_questions_get_a_reason(server):
    for question in ("step?step=999", "step?step=%ff", "steps?before=x", "steps?only=x", "steps?session=x", "no?a=1",
                     "file?path=../x", "file?path=a%00", "activity?since=x", "activity?by=x", "conversation?session=x",
                     "review?commits=--output=x", "review?prompt=x", "step?step=3&whole=1",
                     f"steps?start={'9' * 30}"):  # fmt: skip
        response = fetch(server.url, f"/api/{question}&TOKEN")
        assert response.status in (400, 404) and json.loads(response.text)["error"], question


def test_no_answer_holds_private_content(project, recorder, server):
    secret = "SETTING=nobodymaysee-this-value\n"
    with recorder.session("claude").tool("Write", {"content": secret}, effect="edit", paths=[".env"]) as call:
        project.write({".env": secret})
    for question in (
        f"step?step={call.step}",
        "steps?only=changes",
        "review?a=1",
        "file?path=.env",
        "search?q=.env+SETTING",
    ):
        text = fetch(server.url, f"/api/{question}&TOKEN").text
        assert ".env" in text and "nobodymaysee" not in text and sha256(secret.encode()).hexdigest() not in text


def test_a_private_value_copied_into_an_ordinary_file_is_masked(project, recorder, server):
    project.write({".env": "SETTING=nobodymaysee-this-value\n"})
    with recorder.session("claude").tool("Bash") as call:
        project.write({"notes": "it is set to nobodymaysee-this-value\n"})
    for question in (f"step?step={call.step}", "review?a=1", "file?path=notes", "search?q=notes+set"):
        text = fetch(server.url, f"/api/{question}&TOKEN").text
        assert "it is set to" in text and "nobodymaysee" not in text, question


def test_colours_and_markdown_do_not_cut_a_secret_into_pieces_that_pass_the_mask(project, recorder, server):
    session = recorder.session("claude")
    with session.tool(
        "Edit", {"file_path": "a.py", "old_string": "x = 1", "new_string": "x = nobody*may*see-1"}
    ) as call:
        project.write({"a.py": "x = nobody*may*see-1\n"})
        call.output = "\x1b[31mnobody\x1b[0m*may*see-1"
    reply = recorder.timeline.step(session.reply("It is nobody*may*see-1"))
    project.write({".env": "PASSWORD=nobody*may*see-1\n"})
    recorder.history.snapshot()
    questions = (f"step?step={call.step}", f"step?step={reply.id}", f"conversation?session={reply.session_id}")
    for question in (*questions, "review?a=1", "file?path=a.py"):
        response = fetch(server.url, f"/api/{question}&TOKEN")
        assert response.status == 200 and "nobody" not in response.text, question


def post(server, action, **request):
    origin = server.url.partition("/?")[0]
    response = fetch(server.url, f"/api/{action}?TOKEN", method="POST", body=json.dumps(request), Origin=origin)
    return json.loads(response.text)


def test_undo_needs_the_flag_the_token_the_pages_origin_and_a_preview(project, recorder, server, undoing_server):
    session = recorder.session("claude")
    prompt = str(session.prompt("Write"))
    with session.tool("Write"):
        project.write({"one": "1\n"})
    preview = post(undoing_server, "undo", prompt=prompt)["preview"]
    body, own = json.dumps({"prompt": prompt, "preview": preview}), undoing_server.url.partition("/?")[0]
    for url, path, headers, status in (
        (server.url, "/api/undo?TOKEN", {"Origin": server.url.partition("/?")[0]}, 405),
        (undoing_server.url, "/api/undo", {"Origin": own}, 403),
        (undoing_server.url, "/api/undo?TOKEN", {}, 403),
        (undoing_server.url, "/api/undo?TOKEN", {"Origin": "http://127.0.0.1:1"}, 403),
        (undoing_server.url, "/api/undo?TOKEN", {"Origin": own, "Sec-Fetch-Site": "same-site"}, 403),
    ):
        assert fetch(url, path, method="POST", body=body, **headers).status == status
    assert fetch(undoing_server.url, "/api/undo?TOKEN").status == 404
    with session.tool("Write"):
        project.write({"two": "2\n"})
    assert "changed since the preview" in post(undoing_server, "undo", prompt=prompt, preview=preview)["error"]
    assert "hunk has changed" in post(undoing_server, "undo", prompt=prompt, hunks=["gone"])["error"]
    assert "error" in post(undoing_server, "undo") and "error" in post(undoing_server, "undo", prompt=prompt, force=1)
    assert (project.root / "one").exists() and (project.root / "two").exists()
    undone = recorder.history.undo()
    assert "no longer the newest" in post(undoing_server, "redo", step=undone.step + 1)["error"]


def test_the_page_neither_shows_nor_writes_what_is_outside_the_project(project, agent, undoing_server, tmp_path):
    outside = tmp_path / "notes.txt"
    outside.write_text("only in the vault\n")
    agent.prompt("Tidy up")
    agent.shell(f"echo gone > {outside}; echo new > inside")
    shown = fetch(undoing_server.url, "/api/review?TOKEN").text
    review = json.loads(shown)
    assert [effect["kind"] for effect in review["side_effects"]] == ["outside"]
    assert "in the vault" not in shown + fetch(undoing_server.url, f"/api/step?step={review['steps'][0]}&TOKEN").text
    chosen = {"prompt": str(review["prompts"][0]["step"])}
    done = post(undoing_server, "undo", **chosen, preview=post(undoing_server, "undo", **chosen)["preview"])
    assert done["omitted"] and outside.read_text() == "gone\n" and not (project.root / "inside").exists()


def test_a_branch_is_reviewed_with_its_diffs_and_undone_by_hunk(project, agent, undoing_server):
    server = undoing_server
    project.write({"start": "\n"})
    project.commit()
    agent.prompt("Greet")
    agent.shell("echo hello > greeting")
    project.commit()
    (file,) = json.loads(fetch(server.url, "/api/review?commits=HEAD~1..HEAD&TOKEN").text)["files"]
    assert file["diff"]["rows"][-1] == ["+", None, 1, ["hello"]]
    chosen = {"commits": "HEAD~1..HEAD", "hunks": [file["hunks"][0]["id"]]}
    post(server, "undo", **chosen, preview=post(server, "undo", **chosen)["preview"])
    assert not (project.root / "greeting").exists()
    assert "no step of that range" in post(server, "undo", commits="HEAD~1..HEAD")["error"]
