"""The hook, which runs on the critical path of every agent. Mind each import."""
