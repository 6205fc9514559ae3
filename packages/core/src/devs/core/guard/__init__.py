"""Reading shell commands, and deciding which calls must not run."""
