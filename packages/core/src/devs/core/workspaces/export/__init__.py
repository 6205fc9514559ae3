"""Recorded steps as git commits."""
