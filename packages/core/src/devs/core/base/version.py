"""This release. A test holds it to the manifest in pyproject.toml."""

VERSION = "0.1.0"
