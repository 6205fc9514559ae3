"""What is kept out of the record, and what agents are kept out of."""
