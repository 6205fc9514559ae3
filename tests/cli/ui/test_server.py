import json
import signal
import subprocess
from contextlib import closing
from hashlib import sha256
from http.client import HTTPConnection
from urllib.parse import urlsplit

from support.agent import DEVS


def fetch(url, path=None, *, method="GET", **headers):
    """`TOKEN` in the path stands for the one in the address."""
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc)) as connection:
        connection.request(method, (path or "/?TOKEN").replace("TOKEN", parts.query), headers=headers)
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
                     "file?path=../x", "file?path=a%00", "activity?since=x", f"steps?start={'9' * 30}"):  # fmt: skip
        response = fetch(server.url, f"/api/{question}&TOKEN")
        assert response.status in (400, 404) and json.loads(response.text)["error"], question


def test_no_answer_holds_private_content(project, recorder, server):
    secret = "SETTING=nobodymaysee-this-value\n"
    with recorder.session("claude").tool("Write", {"content": secret}, effect="edit", paths=[".env"]) as call:
        project.write({".env": secret})
    for question in (f"step?step={call.step}", "steps?only=changes", "file?path=.env", "search?q=.env+SETTING"):
        text = fetch(server.url, f"/api/{question}&TOKEN").text
        assert ".env" in text and "nobodymaysee" not in text and sha256(secret.encode()).hexdigest() not in text


def test_a_private_value_copied_into_an_ordinary_file_is_masked(project, recorder, server):
    project.write({".env": "SETTING=nobodymaysee-this-value\n"})
    with recorder.session("claude").tool("Bash") as call:
        project.write({"notes": "it is set to nobodymaysee-this-value\n"})
    for question in (f"step?step={call.step}", "file?path=notes", "search?q=notes+set"):
        text = fetch(server.url, f"/api/{question}&TOKEN").text
        assert "it is set to" in text and "nobodymaysee" not in text, question
