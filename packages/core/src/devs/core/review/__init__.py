"""What an agent's work changed, whether it was checked, and how to keep part of it."""
