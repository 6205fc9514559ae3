"""One module for each command: it reads arguments, makes one call, and renders the result."""
