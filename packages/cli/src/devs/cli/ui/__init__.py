"""The timeline in a browser: a small read-only server, and a page with no build step."""
