"""Copies of the record for other tools to analyse. They hold no file contents."""
