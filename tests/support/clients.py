"""Running a client headless against the mock model, with nothing of this machine's set-up."""

import json
import os
import subprocess

SECRET = "walnut-ferry-93417"  # in the project's .env


class Client:
    """Each kind says how it is configured and started, and how its model spells a write, a command and an MCP call."""

    name = ""
    folder = ""  # in the home folder, if it is not named after the client
    denial_ends_the_run = False
    briefed_in_request = 0
    wrapper = ()  # a command under which to run it

    def __init__(self, programs, home, temporary, project, model):
        self.program = os.path.join(programs, self.name)
        self.home, self.project, self.model = home, project, model
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(home), "PWD": str(project.root)}
        self.environment |= dict.fromkeys(("TMPDIR", "XDG_RUNTIME_DIR"), temporary)
        (home / (self.folder or f".{self.name}")).mkdir(parents=True)
        self.configure()

    def devs_command(self, *arguments, status=0):
        """As the person who uses this client would type it. The resident recorder is left to start by itself."""
        return self.project.spawn(*arguments, status=status, env=self.environment).out

    def run(self, prompt, steps, is_aborted=False):
        """Return what the model was sent: first the prompt, then the result of each step."""
        self.model.steps, self.model.requests = [*steps, "All done."], []
        done = subprocess.run(
            [*self.wrapper, self.program, *self.arguments(prompt)],
            cwd=self.project.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=200,
            check=False,
        )
        self.output = done.stdout + done.stderr
        assert self.model.steps == (["All done."] if is_aborted else []), self.output
        assert is_aborted or done.returncode == 0, self.output
        return self.model.requests


class Claude(Client):
    name = "claude"

    def configure(self):
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING")
        self.environment |= dict.fromkeys((*quiet, "DISABLE_AUTOUPDATER"), "1")
        self.environment |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"}
        self.environment["CLAUDE_CONFIG_DIR"] = str(self.home / ".claude")
        self.environment["CLAUDE_CODE_TMPDIR"] = self.environment["TMPDIR"]

    def arguments(self, prompt):
        return ["-p", prompt, "--allowedTools", "Write,Edit,Read,Bash"]  # the tools of devs are for `init` to allow

    def write(self, path, text):
        return {"name": "Write", "input": {"file_path": str(self.project / path), "content": text}}

    def shell(self, command):
        return {"name": "Bash", "input": {"command": command}}

    def devs(self, tool, **arguments):
        return {"name": f"mcp__devs__{tool}", "input": arguments}


class Codex(Client):
    name = "codex"
    model_line = 'model = "gpt-5.5"'  # the one model that calls tools directly

    def configure(self):
        self.environment |= {"CODEX_HOME": str(self.home / ".codex"), "MOCK_KEY": "dummy"}
        (self.home / ".codex" / "config.toml").write_text(f"""
            {self.model_line}
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ plugins = false, apps = false }}
            [model_providers.mock]
            name = "mock"
            base_url = "{self.model.url}/v1"
            wire_api = "responses"
            env_key = "MOCK_KEY"
            [projects."{self.project.root}"]
            trust_level = "trusted"
        """)

    def arguments(self, prompt):
        # The flag stands in for the person who trusts the hooks in /hooks.
        return ["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust", prompt]

    def write(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return self.patch(f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch")

    def patch(self, text):
        return {"type": "custom_tool_call", "name": "apply_patch", "input": text}

    def shell(self, command):
        return {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command})}

    def devs(self, tool, **arguments):
        return {"type": "function_call", "namespace": "mcp__devs", "name": tool, "arguments": json.dumps(arguments)}


class CodexInCodeMode(Codex):
    """Its default: the model writes JavaScript that calls the tools."""

    model_line = ""

    def patch(self, text):
        return self._script("apply_patch", text)

    def shell(self, command):
        return self._script("exec_command", {"cmd": command})

    def devs(self, tool, **arguments):
        return self._script(f"mcp__devs__{tool}", arguments)

    def _script(self, tool, given):
        return {"type": "custom_tool_call", "name": "exec", "input": f"text(await tools.{tool}({json.dumps(given)}));"}


class Gemini(Client):
    name = "gemini"

    def configure(self):
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "dummy"}
        self.environment |= {"GEMINI_CLI_HOME": str(self.home), "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        (self.home / ".gemini" / "settings.json").write_text(json.dumps(settings))

    def arguments(self, prompt):
        outside = f"--include-directories={self.environment['TMPDIR']}"  # or its edit tools refuse to write there
        return ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", outside, "-p", prompt]

    def write(self, path, text):
        return {"name": "write_file", "args": {"file_path": path, "content": text}}

    def shell(self, command):
        return {"name": "run_shell_command", "args": {"command": command}}

    def devs(self, tool, **arguments):
        return {"name": f"mcp_devs_{tool}", "args": arguments}
