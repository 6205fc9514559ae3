import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from devs.core import IndexEmptiedError, Recorder
from devs.core.base import clock
from devs.core.store import write_lock
from devs.memory import Memory, following
from devs.memory.documents import LAYOUT
from support import Project

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def paths(project, query, *options):
    return [hit["path"] for hit in project.json("search", "--in", "code", *options, query)]


def steps(project, query, *options):
    return [hit["step"] for hit in project.json("search", "--in", "history", *options, query)]


def assert_words_match_chunks(project):
    """A contentless FTS5 table keeps a chunk's words for ever unless it is told exactly which they were."""
    with Recorder.open(project.root) as recorder:
        db = recorder._store.db
        db.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, search_code, instance)")
        assert db.execute("SELECT count(*) FROM words WHERE doc NOT IN (SELECT id FROM search_chunks)").get == 0


def test_a_hit_has_its_path_lines_text_and_highlights(project):
    project.write({"src/net.py": "import time\n\n\ndef retryRequest(url):\n    return url\n", "other.py": "x = 1\n"})
    [hit] = project.json("search", "retrying requests", "--in", "code")
    assert (hit["path"], hit["start_line"], hit["end_line"], hit["score"]) == ("src/net.py", 1, 5, 1)
    assert [hit["text"][a:b] for a, b in hit["highlights"]] == ["retryRequest"]
    shown = project.devs("search", "retrying", cwd=project / "src").out
    assert shown.startswith("net.py:1-5  retryRequest\n") and "     4  def retryRequest(url):" in shown


def test_search_follows_edits_moves_and_deletions_that_no_hook_saw(project):
    project.write({"a.py": "walrusName = 1\n", "b.py": "walrus = 2\n", "c.py": "walrus = 3\n"})
    assert sorted(paths(project, "walrus")) == ["a.py", "b.py", "c.py"]
    project.sh("echo 'otter = 1' > a.py; mv b.py d.py; rm c.py")
    assert (paths(project, "walrus"), paths(project, "otter")) == (["d.py"], ["a.py"])
    assert_words_match_chunks(project)


def test_only_changed_files_are_done_again(project):
    project.write({"a.py": "one = 1\n", "b.py": "two = 2\n"})
    chunk_of_a = (
        "SELECT c.id FROM search_chunks c JOIN search_documents d ON d.id = document_id WHERE path = x'612e7079'"
    )
    paths(project, "one")
    [before] = project.sql(chunk_of_a)
    project.sh("touch a.py; echo 'three = 3' > b.py")
    assert paths(project, "three") == ["b.py"] and project.sql(chunk_of_a) == [before]


def test_a_definition_beats_its_uses_and_tests_come_last_unless_asked_for(project):
    uses = {f"app/use{n}.py": "load_rates()\n" * 5 for n in range(120)}
    project.write({**uses, "app/money.py": "def load_rates():\n" + "    pass\n" * 80})
    project.write({"tests/test_tax.py": "tax rounding\n" * 3, "app/sums.py": "tax rounding and more words\n"})
    assert paths(project, "load_rates")[0] == paths(project, "load_rates()")[0] == "app/money.py"
    assert paths(project, "tax rounding") == ["app/sums.py", "tests/test_tax.py"]
    assert paths(project, "tax rounding test")[0] == "tests/test_tax.py"


def test_one_file_does_not_take_every_place(project):
    project.write({"a.txt": ("walrus " * 100 + "\n\n") * 8, "b.txt": "a walrus among other words\n"})
    assert "b.txt" in paths(project, "walrus", "-n", "3")


def test_short_forms_prefixes_and_quoted_phrases(project):
    project.write({"a.py": "open(db, cfg)\n", "b.txt": "red fox\n", "c.txt": "fox, not red\n"})
    assert paths(project, "database configuration") == paths(project, "ope") == ["a.py"]
    assert paths(project, '"red fox"') == ["b.txt"]


def test_no_query_is_taken_for_syntax(project):
    project.write({"a.md": "Built in C++.\n", "b.c": "int c;\n", "c.py": "foo.bar()\n", "d.py": "# 失败后重试请求\n"})
    assert [paths(project, query)[0] for query in ("C++", "foo.bar()", "重试")] == ["a.md", "c.py", "d.py"]
    for query in (
        "",
        " ",
        '"',
        '""',
        "*",
        "x AND",
        "NEAR(x",
        "names: x",
        "^{'",
        "\udcff",
        "_",
        "🙂",
        "\u0301",
        "q " * 5000,
    ):
        assert project.json("search", query) == []


def test_files_in_any_encoding_are_found_but_not_binary_minified_or_private_ones(project):
    readable = {f"{name}.py": "café = 'walrus'\n".encode(name) for name in ("latin-1", "utf-16", "utf-8-sig")}
    project.write({**readable, b"odd\xff.py": "cafe walrus"})
    project.write({"a.bin": b"\0\1walrus", "a.min.js": "walrus", "b.js": "walrus();" * 900, ".env": "A=walrus"})
    (project / "link.py").symlink_to("walrus")
    assert sorted(paths(project, "walrus")) == sorted(paths(project, "cafe")) == sorted([*readable, "odd\\xff.py"])


def test_secrets_in_ordinary_files_are_not_indexed_and_lines_keep_their_numbers(project):
    key = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n" * 3
    project.write({"a.txt": f"{TOKEN}\n{key}-----END PRIVATE KEY-----\nwalrus\n"})
    [hit] = project.json("search", "walrus")
    assert hit["text"].split("\n").index("walrus") + hit["start_line"] == 7
    assert "MIIE" not in hit["text"] and TOKEN not in hit["text"]
    assert paths(project, TOKEN[4:].lower()) == []


def test_recorded_text_cannot_drive_the_terminal(project):
    project.write({"a\x1b[2J.txt": "walrus \x1b]0;title\x07\n"})
    shown = project.devs("search", "walrus").out
    assert "\x1b" not in shown and "\x07" not in shown and "\\x1b]0;title" in shown


def test_history_has_prompts_replies_errors_touched_paths_notes_plans_and_snapshots(project):
    with Recorder.open(project.root) as recorder, recorder.session("mine") as session:
        prompt = session.prompt("Move billing to the queue")
        with session.tool("Bash", {"command": "make migrate"}) as call:
            assert steps(project, "migrate") == [call.step]
            project.write({"db/ledger.sql": "x"})
            call.output, call.status = "noise\n" * 3000 + "deadlock detected\n" + "noise\n" * 3000, "error"
        reply = session.reply("I rolled it back.")
    project.devs("note", "Postgres was chosen")
    project.devs("plan", "new", "Cleanup", "--task", "Drop the cron job")
    project.devs("snapshot", "-m", "before the upgrade")

    [hit] = project.json("search", "deadlock")
    assert (hit["step"], hit["status"], hit["prompt"]) == (call.step, "error", "Move billing to the queue")
    assert [steps(project, word) for word in ("billing", "ledger", "rolled")] == [[prompt], [call.step], [reply]]
    kinds = [project.json("search", word, "--in", "history")[0]["kind"] for word in ("postgres", "cron", "upgrade")]
    assert kinds == ["note", "plan", "snapshot"]
    assert f"step {call.step} " in project.devs("search", "deadlock").out


def test_the_current_session_is_lifted_and_a_session_can_be_singled_out(project):
    with Recorder.open(project.root) as recorder:
        first = recorder.session("mine", "first")
        earlier = first.prompt("fix the walrus")
        with recorder.session("mine", "second") as second:
            later = second.prompt("fix the walrus")
        assert steps(project, "walrus") == [earlier, later]
    assert steps(project, "walrus", "--session", "second") == [later]
    assert "no session" in project.devs("search", "walrus", "--session", "third", status=1).err


def test_an_agents_own_searches_are_not_found(project):
    with Recorder.open(project.root) as recorder, recorder.session("mine") as session:
        for tool, command in (("mcp__devs__search", None), ("Bash", "cd x && devs search walrus")):
            with session.tool(tool, {"query": "walrus"}, command=command, effect="read"):
                pass
    assert steps(project, "walrus") == []


def test_each_workspace_sees_its_own_code(project, tmp_path):
    project.write({"same.py": "walrus = 0\n", "a.py": "walrus = 1\n"})
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "side"))
    side = Project(tmp_path / "side")
    side.sh("mv a.py b.py")
    assert sorted(paths(side, "walrus")) == ["b.py", "same.py"]
    assert sorted(paths(project, "walrus")) == ["a.py", "same.py"]
    assert sorted(paths(project, "walrus", "--workspace", "all")) == ["a.py", "b.py", "same.py"]
    project.sh("rm same.py")
    assert paths(project, "walrus") == ["a.py"]
    assert sorted(paths(project, "walrus", "--workspace", "side")) == ["b.py", "same.py"]


def test_text_read_before_the_index_was_emptied_is_never_written_to_it(project):
    project.write({"a.py": "walrus = 1\n"})
    with Recorder.open(project.root) as recorder:
        writer = recorder.text_index.writer(LAYOUT)
        recorder.text_index.clear()
        with pytest.raises(IndexEmptiedError):
            writer.put_files(1, [])
    assert paths(project, "walrus") == ["a.py"]


def test_the_index_does_not_store_a_files_text_again(project):
    project.write({"a.txt": "".join(f"walrus {random.Random(n).getrandbits(128)}\n" for n in range(500))})
    assert paths(project, "walrus", "-n", "1") == ["a.txt"]
    [(entries, data)] = project.sql(
        "SELECT length(entries), length(data) FROM search_documents JOIN contents USING (sha256) WHERE path NOTNULL"
    )
    assert entries < data / 5


def test_pruning_takes_a_version_out_of_the_index_and_leaves_the_rest(project, monkeypatch):
    project.write({"a.py": "walrusName = 1\n", "b.py": "walrus = 2\n"})
    paths(project, "walrus")
    generation = project.sql("SELECT value FROM search_progress WHERE name = 'generation'")
    project.write({"a.py": "otter = 1\n"})
    project.devs("snapshot")
    monkeypatch.setattr(clock, "ago", lambda seconds: "9999")
    assert project.json("gc")["versions"] == 1
    assert_words_match_chunks(project)
    assert (paths(project, "walrus"), paths(project, "otter")) == (["b.py"], ["a.py"])
    assert project.sql("SELECT value FROM search_progress WHERE name = 'generation'") == generation


@pytest.mark.parametrize("edit", [{}, {"a.py": "walrus = 22\n"}])
def test_a_damaged_text_index_is_rebuilt(project, edit):
    project.write({"a.py": "walrus = 1\n"})
    paths(project, "walrus")
    with Recorder.open(project.root) as recorder:
        recorder._store.db.execute("UPDATE search_documents SET entries = x'00'")
    project.write(edit)
    assert paths(project, "walrus") == ["a.py"]
    assert_words_match_chunks(project)


def test_a_value_that_later_goes_into_an_env_file_is_masked_in_every_part_of_a_hit(project):
    project.write({"a.md": "# Walrus k3yZebra99xq\n"})
    paths(project, "walrus")
    project.write({".env": "API_KEY=k3yZebra99xq\n"})
    [hit] = project.json("search", "walrus")
    assert hit["defines"] == ["Walrus [masked]"] and "Zebra" not in str(hit)


def test_the_call_that_did_a_thing_beats_outputs_that_mention_it(project):
    with Recorder.open(project.root) as recorder, recorder.session("mine") as session:
        for command, output in (("git rebase main", "done " * 4), ("git reflog", "rebase main"), *[("ls", "")] * 4):
            with session.tool("Bash", {"command": command}, command=command, effect="read") as call:
                call.output = output
    assert project.json("search", "rebase")[0]["summary"].endswith("git rebase main")


def test_indexing_lets_a_waiting_writer_in_before_its_next_transaction(project, monkeypatch):
    monkeypatch.setattr(write_lock, "_MAX_COURTESY_SECONDS", 60)
    is_waiting = threading.Event()

    def notice_second_try(cursor, sql, bindings):
        tries.append(sql)
        if tries.count("BEGIN IMMEDIATE") == 2:
            is_waiting.set()
        return True

    def write():
        with Recorder.open(project.root) as other:
            other._store.db.exec_trace = notice_second_try
            with other._store.transaction():
                order.append("waiter")

    tries, order, waiter = [], [], threading.Thread(target=write)
    with Recorder.open(project.root) as recorder:
        writer = recorder.text_index.writer(LAYOUT)
        with writer._writing():
            waiter.start()
            assert is_waiting.wait(60)
        with writer._writing():
            order.append("indexer")
    waiter.join()
    assert order == ["waiter", "indexer"]


def test_threads_share_one_memory_while_files_change(project):
    project.write({f"f{n}.py": f"walrus = {n}\n" for n in range(30)})
    memory, start = Memory(project.root), threading.Barrier(4)

    def edit_and_search(worker):
        start.wait()
        for turn in range(8):
            project.write({f"w{worker}.py": f"mark{worker}x{turn} = 1\n"})
            assert [hit.path for hit in memory.search(f"mark{worker}x{turn}", scope="code").hits] == [f"w{worker}.py"]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(edit_and_search, range(4)))
    assert len(paths(project, "walrus", "-n", "100")) == 30
    assert_words_match_chunks(project)


def test_a_backlog_is_shared_among_processes(project, monkeypatch):
    monkeypatch.setattr(following, "_FILES_WORTH_PROCESSES", 5)
    monkeypatch.setattr(following, "_BATCH_BYTES", 1000)
    project.write({f"f{n}.py": f"walrus = '{TOKEN}'\n" for n in range(20)})
    hits = project.json("search", "walrus", "-n", "50")
    assert len(hits) == 20 and {hit["text"] for hit in hits} == {"walrus = '[masked]'"}


def test_keyword_search_imports_nothing_that_vectors_need(project):
    project.write({"a.py": "walrus = 1\n"})
    script = (
        "import sys; from devs.cli.app import run; run(['search', 'walrus']);"
        "heavy = {'lancedb', 'numpy', 'onnxruntime', 'pyarrow', 'huggingface_hub', 'logging', 'subprocess'};"
        "print(heavy & set(sys.modules))"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=project.root, text=True)
    assert shown.startswith("a.py:1-1") and shown.endswith("set()\n")


def test_resume_repeats_the_last_query_that_found_something_for_each_command(project):
    project.write({"a.py": "walrus = 1\n", "b.py": "otter = 2\n"})
    assert "No query is saved" in project.devs("search", "--resume").err
    for arguments in (
        ("search", "walrus"),
        ("search", "unicorn"),
        ("search", ""),
        ("find", "text", "--regex", "ot+er"),
    ):
        project.devs(*arguments)
    assert project.json("search", "--resume")[0]["path"] == "a.py"
    assert project.devs("find", "text", "--resume").out == "b.py:1:otter = 2\n"
    assert project.devs("find", "files", "--resume").out == "a.py\nb.py\n"


@pytest.mark.parametrize("damage", [b"{", b"[]", b'{"search": 3}', b'{"search": {"text": 3}}', b"\xff"])
def test_damaged_saved_queries_are_kept_and_search_goes_on(project, damage):
    project.write({"a.py": "walrus = 1\n", ".devs/queries.json": damage})
    outcome = project.devs("search", "walrus")
    assert "a.py" in outcome.out and "could not be read" in outcome.err
    assert [kept.read_bytes() for kept in (project / ".devs").glob("queries.json.damaged-*")] == [damage]
    assert project.json("search", "--resume")[0]["path"] == "a.py"


def test_a_query_that_cannot_be_saved_or_holds_a_secret_is_still_answered(project):
    project.write({"a.py": f"walrus = '{TOKEN}'\n"})
    assert "a.py" in project.devs("find", "text", TOKEN).out
    assert not (project / ".devs/queries.json").exists()
    (project / ".devs/queries.json.lock").mkdir()
    outcome = project.devs("search", "walrus")
    assert "a.py" in outcome.out and "not saved" in outcome.err
