"""No route through the server leads to what a private file holds."""

import json

from devs.core import Recorder
from devs.mcp import resources

OLD, NEW, DIARY = "walnut-ferry-93417", "copper-lagoon-58112", "heliotrope"
NOT_FOR_AGENTS = ("search_", "folder_cache")


def test_no_reply_holds_a_private_files_content_or_an_env_value(project, call, work):
    call("status")  # so that the server is already running when the files appear
    first = project.last_step("snapshot")
    project.write({".env": f"SHOP_LOGIN={OLD}\n", "diary.local.md": f"{DIARY}\n"})
    work("cat .env diary.local.md", prompt="Look at the settings")
    work("sed 's/.*=/login is /' .e?v > copy.txt; cat copy.txt")
    work(f"echo SHOP_LOGIN={NEW} > .env; echo more >> diary.local.md")
    session, last = work("sed 's/.*=/now it is /' .e?v >> copy.txt")
    assert project.read("copy.txt") == f"login is {OLD}\nnow it is {NEW}\n"

    replies = []

    def ask(tool, **arguments):
        replies.append(call.reply(tool, depth="comprehensive", session_id=session, **arguments))
        return replies[-1]

    for (step,) in project.sql("SELECT id FROM steps"):
        ask("show", step=step)
    for path in (".env", "diary.local.md"):
        assert "private" in ask("show", step=last, path=path)["error"]
        assert "private" in ask("why", path=path)["error"]
    assert ask("show", step=last, path="copy.txt")["result"]["text"] == "login is [masked]\nnow it is [masked]\n"
    assert ask("why", path="copy.txt")["result"]["lines"][0]["text"] == "login is [masked]"
    assert ask("search", query="login")["result"]["hits"]
    ask("search", query="diary more")
    project.write({".env.new": "FRESH=amber-thistle-20931\n", "unrecorded.txt": "amber-thistle-20931\n"})
    for old, new in ((first, last), (last, first), (first, None)):
        assert "copy.txt" in ask("diff", step=old, to=new)["result"]["patch"]
    for tool in ("status", "log", "resume", "session"):
        assert "result" in ask(tool)
    ask("undo", session=session)
    ask("restore", step=first)
    replies += [read(call.connection, "") for _, _, read in resources.RESOURCES.values()]

    for (table,) in project.sql("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"):
        is_refused = "refused" in ask("sql", query=f"SELECT * FROM {table}").get("error", "")
        assert is_refused == (table == "contents" or table.startswith(NOT_FOR_AGENTS)), table
    everything = json.dumps(replies)
    for secret in (OLD, NEW, DIARY, "amber-thistle-20931"):
        assert secret not in everything and secret.encode().hex() not in everything


def test_a_copy_of_a_private_file_is_private_before_it_is_recorded(project, call):
    project.write({"diary.local.md": f"{DIARY}\n"})
    call("snapshot", name="start")

    with Recorder.open(project.root) as recorder, recorder.session("claude").tool("Bash", {}, command="sleep 9"):
        project.sh("cp diary.local.md copy.md")
        found = call("diff", step="start")

    assert [file["path"] for file in found["files"]] == ["copy.md"]
    assert DIARY not in json.dumps(found)


def test_why_masks_each_line_of_a_key(project, call):
    body = ["MIIEowIBAAKCAQEAzQ7" + "madeUP0123" * 4] * 3
    key = ["-----BEGIN RSA PRIVATE KEY-----", *body, "-----END RSA PRIVATE KEY-----"]
    project.write({"fixture.txt": "\n".join(["before", *key, "after"])})

    assert [line["text"] for line in call("why", path="fixture.txt")["lines"]] == ["before", *["[masked]"] * 5, "after"]
    assert [line["text"] for line in call("why", path="fixture.txt", line=4)["lines"]] == ["[masked]"]


def test_sql_cannot_come_at_contents_sideways(project, call):
    project.write({".env": f"SHOP_LOGIN={OLD}\n", "a.txt": "words"})
    call("search", query="words")

    for query in (
        "SELECT hex(DATA) FROM main.CONTENTS",
        "SELECT 1 FROM contents WHERE instr(data, 'walnut')",
        "SELECT id FROM contents ORDER BY data",
        "WITH c AS (SELECT * FROM contents) SELECT data FROM c",
        "SELECT data FROM (SELECT 'guess' AS data) NATURAL JOIN contents",
        "SELECT count(*) FROM (SELECT 'guess' AS data) JOIN contents USING (data)",
        "SELECT data FROM (SELECT 1 AS data) FULL JOIN contents USING (data)",
        "; /* */ SELECT entries FROM (SELECT 1 AS entries) NATURAL RIGHT JOIN search_documents",
        "SELECT count(*) FROM (SELECT 'words' AS search_code) JOIN search_code USING (search_code)",
        "SELECT rowid FROM search_code WHERE search_code MATCH 'words'",
        "SELECT count(*) FROM search_code('words')",
        "SELECT block FROM search_code_data",
        "SELECT data FROM sqlite_dbpage",
    ):
        call.error("sql", query=query)
    assert call("sql", query="-- fine\nSELECT value FROM json_each('[7]');")["rows"] == [[7]]
    assert call("sql", query="PRAGMA table_info(steps)")["rows"][0][1] == "id"
    assert call("sql", query="SELECT size FROM file_changes WHERE path = 'a.txt'")["rows"] == [[5]]


def test_a_value_that_is_new_since_the_last_call_stays_out_of_the_record(project, call):
    call("log")
    call("log")
    project.write({".env": f"SHOP_LOGIN={OLD}\n"})

    call("log", agent=OLD)

    assert project.sql("SELECT input FROM tool_calls")[-1] == ('{"agent":"[masked]"}',)


def test_the_edge_of_a_page_does_not_split_a_value(project, call):
    project.write({".env": f"SHOP_LOGIN={OLD}\n", "copy.txt": f"is {OLD}"})
    step = call("snapshot")["step"]

    assert call("show", step=step, path="copy.txt", offset=4)["text"] == "masked]"
