"""Looking into a project's vault."""

from pathlib import Path

from devs.core.base import survivors
from support.quick import QuickAgent


def vault_of(project):
    return Path(survivors.vault_of(str(project.root)))


def holders(project, content):
    """The vault's files that hold these bytes."""
    return [path for path in vault_of(project).rglob("*") if path.is_file() and content in path.read_bytes()]


def effects(project, step):
    return project.sql(f"SELECT kind, target, change, restorable FROM side_effects WHERE step_id = {step}")


def started(project, files):
    """Record a project with these files, and return an agent that has been given a prompt."""
    project.init(files)
    agent = project.agent() if project.with_resident else QuickAgent(project)
    agent.prompt("work")
    return agent
