"""The torture run: `scripts/torture --help`."""
