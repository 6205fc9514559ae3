"""Reading the timeline."""
