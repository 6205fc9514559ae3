"""The agents that devs knows: one folder each, with an `AgentSpec` in its `__init__.py`.

Every list of agents, or of their files, tools or variables, is derived from `AGENTS`.
"""

# Importing an agent registers it. Users see the agents in this order.
# ruff: noqa: F401
# isort: off
import devs.core.agents.claude
import devs.core.agents.codex
import devs.core.agents.gemini
import devs.core.agents.cursor
import devs.core.agents.vscode
import devs.core.agents.opencode
import devs.core.agents.kilo
import devs.core.agents.copilot
import devs.core.agents.qwen
import devs.core.agents.pi
import devs.core.agents.cline
import devs.core.agents.droid
import devs.core.agents.generic

# isort: on
from devs.core.agents.spec import REGISTERED, AgentSpec

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any

    from devs.core.agents.protocol import Adapter

AGENTS = {spec.name: spec for spec in REGISTERED}
NAMES = tuple(name for name, spec in AGENTS.items() if spec.has_hooks)
CONNECTABLE = {name: spec for name, spec in AGENTS.items() if spec.programs}
LAUNCHABLE = {name: spec for name, spec in AGENTS.items() if spec.launch}
IMPORTABLE = {name: spec for name, spec in AGENTS.items() if spec.has_transcripts}

_UNKNOWN = AgentSpec()


def spec_of(name: str) -> AgentSpec:
    """The defaults, for a name that only the generic payload or an MCP client gave."""
    return AGENTS.get(name, _UNKNOWN)


def sender(name: str, payload: "dict[str, Any]") -> AgentSpec:
    """Who sent the payload to `devs hook NAME`. Some agents also run the hooks that were set up for another."""
    return next((spec for spec in AGENTS.values() if spec.is_sender(name, payload)), spec_of(name))


def adapter(name: str, payload: "dict[str, Any]") -> "Adapter | None":
    """The module that reads `payload`, or None for an unknown agent."""
    spec = sender(name, payload)
    return spec.hooks() if spec.has_hooks else None


def in_words(specs: dict[str, AgentSpec], conjunction: str = "or") -> str:
    """Their titles, for a sentence."""
    *others, last = (spec.title for spec in specs.values())
    return f"{', '.join(others)} {conjunction} {last}"
