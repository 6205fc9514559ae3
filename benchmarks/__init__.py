"""Speed and quality figures, each a ratio against a baseline measured in the same run. Run them with scripts/bench."""
