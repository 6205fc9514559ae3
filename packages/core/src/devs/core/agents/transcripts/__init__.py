"""The transcripts that agents keep, read as the same events that their hooks give."""
