"""The one runner of git, and all knowledge of its directories, refs, config and index."""
