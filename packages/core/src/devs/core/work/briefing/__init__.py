"""What an agent is told about unfinished work."""
