"""The SQLite file: connections, the schema, the hash-chained record and file contents."""
