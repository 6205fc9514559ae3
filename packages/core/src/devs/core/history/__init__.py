"""Reading the timeline, and taking steps back."""
