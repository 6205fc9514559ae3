"""Any agent that sends the generic payload."""
