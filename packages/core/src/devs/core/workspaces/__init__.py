"""Several directories on one recorder: making them, merging between them, and exporting their work to git."""
