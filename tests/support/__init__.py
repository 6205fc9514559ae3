"""What the tests share: a scratch project, and an agent that plays in it."""

from support.agent import Agent
from support.project import DEVS, REPOSITORY, SHARED_DATA, Outcome, Project, tree

__all__ = ["DEVS", "REPOSITORY", "SHARED_DATA", "Agent", "Outcome", "Project", "tree"]
