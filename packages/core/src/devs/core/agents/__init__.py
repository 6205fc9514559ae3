"""One module per agent, each turning what that agent sends into the same few events."""
