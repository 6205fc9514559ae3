"""What is kept out of the record: secrets in text, and the contents of private files."""
