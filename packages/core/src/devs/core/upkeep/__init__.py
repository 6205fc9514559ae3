"""Keeping the recorder whole and small, and proving it."""
