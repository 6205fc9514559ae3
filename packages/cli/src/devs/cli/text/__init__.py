"""Turning results into lines for a terminal."""
