"""Its home is devs.core.diagnostics."""

from devs.core.diagnostics import *  # noqa: F403
