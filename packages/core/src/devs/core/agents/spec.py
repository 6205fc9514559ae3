"""All that differs from one agent to the next.

Every spec is loaded by any hook that finds no resident, so a spec imports its other modules only when asked for them.
"""

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from devs.core.agents.forks import Cut, Fork
    from devs.core.agents.install import Layout, Scope
    from devs.core.agents.protocol import Adapter
    from devs.core.agents.transcripts.reader import Reader

REGISTERED: "list[AgentSpec]" = []


class AgentSpec:
    """Subclass it once for each agent, and set what applies."""

    name = ""  # in commands, and in the record
    title = ""  # in sentences

    # Hooks
    project_variable: str | None = None  # names the project's folder in a hook's environment
    # Hooks give calls no ids, so a transcript's calls are matched to theirs by tool, input and time.
    calls_lack_ids = False
    # Hooks fold subagents into their parent, and join all the replies of a turn.
    folds_turns = False
    omits_exit_status = False  # a shell command that failed is reported as one that succeeded
    restarts_after_compaction = False  # compaction is also reported as a session's start, where a briefing fits
    omits_session_end = False  # so one that stops between two turns has ended well
    ignores_start_reply = False  # so its briefing goes with the result of its first call
    # It also runs the hooks that were set up for others, so that one event can arrive several times.
    runs_foreign_hooks = False
    skip_variable: str | None = None  # set by another agent that would run this one's hooks, and has its own

    # Tools
    plan_tools: tuple[str, ...] = ()  # with which it keeps a plan of its own
    mcp_prefix = ""  # what hooks put before the name of a tool of the devs server

    # Installing and launching
    programs: tuple[str, ...] = ()  # any of these on the PATH shows that the agent is installed
    settings_files: tuple[str, ...] = ()  # every file in a project that `layout` names
    launch: tuple[str, ...] = ()  # starts an interactive session whose first prompt is the next argument
    # Beside the folder of its user's settings, where it keeps state of its own. A final * stands for any ending.
    other_state: tuple[str, ...] = ()

    # As an MCP client
    client_names: tuple[str, ...] = ()  # how the name that it gives itself begins, in lower case with dashes
    call_id_key: str | None = None  # in a request's `_meta`
    session_key: str | None = None  # likewise
    session_variable: str | None = None  # in the server's environment, where it can go stale

    def __init_subclass__(cls) -> None:
        REGISTERED.append(cls())

    @property
    def has_hooks(self) -> bool:
        return type(self).hooks is not AgentSpec.hooks

    @property
    def has_transcripts(self) -> bool:
        return type(self).reader is not AgentSpec.reader

    @property
    def can_fork(self) -> bool:
        return type(self).fork is not AgentSpec.fork

    def hooks(self) -> "Adapter":
        """The module that reads its hooks' payloads and words the replies."""
        raise NotImplementedError

    def reader(self) -> "type[Reader]":
        """The class that finds and reads its transcripts."""
        raise NotImplementedError

    def layout(self, root: str, scope: "Scope") -> "Layout":
        """Where it keeps its settings, and what devs puts there. An agent with `programs` must say."""
        raise NotImplementedError

    def fork(self, cut: "Cut") -> "Fork":
        """Make a new session that holds the conversation up to the cut."""
        raise NotImplementedError

    def todo_list(self, input: "Any", earlier: "Iterable[Any]") -> "Any":
        """A plan tool's input as Claude Code's `TodoWrite` has it. `earlier` are the session's inputs to that tool."""
        return input

    def is_sender(self, name: str, payload: "dict[str, Any]") -> bool:
        """Whether it sent this payload to the hook that was set up for the agent `name`."""
        return False

    def neutral_reply(self, payload: "dict[str, Any]") -> str:
        """The reply that changes nothing. With an empty payload, one that is safe at every event."""
        return ""

    def fallback(self, event: str) -> str:
        """The shell command that answers when devs is missing or broken."""
        reply = self.neutral_reply({"hook_event_name": event})
        return f"echo '{reply}'" if reply else "true"
