"""Taking transcripts into the record: past ones on request, and live ones at the end of each turn."""
