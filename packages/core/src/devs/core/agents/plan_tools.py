"""The tools with which agents keep a plan of their own."""

from devs.core.agents import AGENTS

PLAN_TOOLS = frozenset(tool for spec in AGENTS.values() for tool in spec.plan_tools)
