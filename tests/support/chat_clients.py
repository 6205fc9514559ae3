"""The clients that speak OpenAI's chat completions to the mock model."""

import json
import subprocess

from support.clients import Client


class ChatClient(Client):
    """The names of its tools, and of their fields, are all that tells one's calls from another's."""

    write_tool = ("write", "path", "content")
    shell_tool = ("bash", {})
    mcp_prefix = ""

    def save(self, path, settings):
        (self.home / path).write_text(json.dumps(settings))

    def write(self, path, text):
        name, path_key, text_key = self.write_tool
        return {"name": name, "input": {path_key: str(self.project / path), text_key: text}}

    def shell(self, command):
        name, fields = self.shell_tool
        return {"name": name, "input": {"command": command, **fields}}

    def devs(self, tool, **arguments):
        return {"name": self.mcp_prefix + tool, "input": arguments}

    def todo(self, title):
        """None if it keeps no list."""


class Opencode(ChatClient):
    name = "opencode"
    folder = ".config/opencode"
    write_tool = ("write", "filePath", "content")
    shell_tool = ("bash", {"description": "run"})
    mcp_prefix = "devs_"

    def configure(self):
        switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.environment |= {f"{self.name.upper()}_DISABLE_{switch}": "1" for switch in switches}
        self.environment["npm_config_offline"] = "true"  # or it waits a minute for its plugins' types
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
        settings = {"model": "mock/mock", "provider": {"mock": provider}, "permission": {"external_directory": "allow"}}
        self.save(f"{self.folder}/{self.name}.json", settings)

    def arguments(self, prompt):
        return ["run", prompt]

    def todo(self, title):
        return {"name": "todowrite", "input": {"todos": [{"content": title, "status": "pending", "priority": "high"}]}}


class Kilo(Opencode):
    name = "kilo"
    folder = ".config/kilo"

    def arguments(self, prompt):
        return ["run", "--auto", prompt]


class Copilot(ChatClient):
    name = "copilot"
    write_tool = ("create", "path", "file_text")
    shell_tool = ("bash", {"description": "run"})
    mcp_prefix = "devs-"

    def configure(self):
        self.environment |= {"COPILOT_OFFLINE": "true", "COPILOT_MODEL": "mock"}
        self.environment["COPILOT_PROVIDER_BASE_URL"] = f"{self.model.url}/v1"

    def arguments(self, prompt):
        return ["-p", prompt, "--allow-all-tools", "--trust-folder"]

    def todo(self, title):
        query = f"INSERT INTO todos (id, title) VALUES ('a', '{title}')"
        return {"name": "sql", "input": {"description": "plan", "query": query}}


class Qwen(ChatClient):
    name = "qwen"
    write_tool = ("write_file", "file_path", "content")
    shell_tool = ("run_shell_command", {"is_background": False})
    mcp_prefix = "mcp__devs__"

    def configure(self):
        self.environment |= {"OPENAI_BASE_URL": f"{self.model.url}/v1", "OPENAI_API_KEY": "dummy"}
        self.environment["OPENAI_MODEL"] = "mock"
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "tools": {"todoWrite": {"enabled": True}},
        }
        self.save(".qwen/settings.json", settings)

    def arguments(self, prompt):
        return ["--approval-mode", "yolo", "-p", prompt]

    def todo(self, title):
        return {"name": "todo_write", "input": {"todos": [{"id": "1", "content": title, "status": "pending"}]}}


class Pi(ChatClient):
    name = "pi"
    folder = ".pi/agent"
    mcp_prefix = "mcp__devs__"

    def configure(self):
        self.environment["PI_OFFLINE"] = "1"
        provider = {"baseUrl": f"{self.model.url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        self.save(".pi/agent/models.json", {"providers": {"mock": {**provider, "models": [{"id": "mock"}]}}})

    def arguments(self, prompt):
        return ["--model", "mock/mock", "--approve", "-p", prompt]


class Cline(ChatClient):
    name = "cline"
    write_tool = ("editor", "path", "new_text")
    mcp_prefix = "devs__"
    denial_ends_the_run = True
    briefed_in_request = 1

    def configure(self):
        self.environment |= {"CLINE_NO_AUTO_UPDATE": "1", "CLINE_SESSION_BACKEND_MODE": "local"}
        login = ["auth", "-p", "openai-compatible", "-k", "dummy", "-m", "mock", "-b", f"{self.model.url}/v1"]
        options = {"cwd": self.home, "env": self.environment, "stdin": subprocess.DEVNULL, "timeout": 100}
        subprocess.run([self.program, *login], capture_output=True, check=True, **options)

    def arguments(self, prompt):
        return ["--act", "--auto-approve", "true", prompt]

    def shell(self, command):
        return {"name": "run_commands", "input": {"commands": [command]}}


class Droid(ChatClient):
    name = "droid"
    folder = ".factory"
    write_tool = ("Create", "file_path", "content")
    shell_tool = ("Execute", {"summary": "run", "riskLevel": "low", "riskLevelReason": "a test"})
    mcp_prefix = "devs___"

    def configure(self):
        self.environment["FACTORY_DROID_AUTO_UPDATE_ENABLED"] = "false"
        model = {"model": "mock", "displayName": "mock", "baseUrl": f"{self.model.url}/v1", "apiKey": "dummy"}
        self.save(".factory/settings.json", {"customModels": [{**model, "provider": "generic-chat-completion-api"}]})

    def arguments(self, prompt):
        return ["exec", "-m", "custom:mock-0", "--auto", "high", prompt]
