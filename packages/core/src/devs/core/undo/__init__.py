"""Planning and applying reversals: undo, redo and restore."""
