"""Plans and their tasks: reading them from text, recording them, and following an agent's own list."""
