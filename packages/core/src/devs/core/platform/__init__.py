"""All that differs by operating system: processes, spawning, user folders and file watchers."""
