"""Removing text, files or sessions from the record for good."""
