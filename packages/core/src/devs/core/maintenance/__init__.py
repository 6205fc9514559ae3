"""Verification, retention, backups and the list of projects."""
