"""The record in a browser: a small server, and a page with no build step."""
