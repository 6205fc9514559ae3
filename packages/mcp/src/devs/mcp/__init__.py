"""devs."""
