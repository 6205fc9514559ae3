import hashlib
import re

from devs.core.imports.discovery import project_transcripts
from support.transcripts import ClaudeLines, CodexLines, GeminiLines


def test_only_this_projects_transcripts_are_found(tmp_path, monkeypatch):
    home, root = tmp_path / "agents", tmp_path.resolve() / "my_app"
    for variable, folder in {"CLAUDE_CONFIG_DIR": "claude", "CODEX_HOME": "codex", "GEMINI_CLI_HOME": "."}.items():
        monkeypatch.setenv(variable, str(home / folder))
    (root / "inner" / ".devs").mkdir(parents=True)

    def written_in(directory, name):
        slug = re.sub("[^A-Za-z0-9]", "-", str(directory))
        project_hash = hashlib.sha256(bytes(directory)).hexdigest()
        named = GeminiLines(project_hash=project_hash).write(home / f".gemini/tmp/{name}/chats/session.jsonl")
        (named.parents[1] / ".project_root").write_text(str(directory))
        return {
            named,
            ClaudeLines(cwd=directory).user("Hi").write(home / f"claude/projects/{slug}/{name}.jsonl"),
            ClaudeLines(cwd=directory)
            .user("Hi")
            .write(home / f"claude/projects/{slug}/{name}/subagents/agent-a.jsonl"),
            CodexLines(cwd=directory).write(home / f"codex/sessions/2026/03/01/rollout-{name}.jsonl"),
        }

    ours = written_in(root, "root") | written_in(root / "web", "below")
    project_hash = hashlib.sha256(bytes(root)).hexdigest()
    ours.add(GeminiLines(project_hash=project_hash).write(home / f".gemini/tmp/{project_hash}/chats/session.json"))
    written_in(root.with_name("my_app-web"), "neighbour")
    written_in(root / "inner", "nested")
    assert sorted(project_transcripts(root)) == sorted(ours)
