"""From the bytes of a file to the chunks and words that are indexed."""
