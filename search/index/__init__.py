"""The index: derived from the store, kept in an engine, and rebuilt whenever it is in doubt."""
