"""Turns agent events and scans into steps of the record."""
