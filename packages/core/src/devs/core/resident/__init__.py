"""The resident recorder: a warm process with a file watcher, so that a step costs what changed.

It is only an accelerator. Killing it at any moment loses and doubles nothing.
"""
