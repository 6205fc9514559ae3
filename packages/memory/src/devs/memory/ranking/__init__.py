"""From chunks found by word and by meaning to hits in order."""
