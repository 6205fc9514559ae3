"""Repairing or replacing a damaged or deleted recorder."""
