"""The text index. What goes into it, and how hits are ranked, is decided by `devs.memory`."""
