"""Calls that an agent makes to devs itself: whose session they belong to, and recording each of them once."""
