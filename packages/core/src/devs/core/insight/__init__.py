"""Questions put to the record: why, bisect, stats, export, and what the page shows."""
