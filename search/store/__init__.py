"""One SQLite file for each vertical: the truth from which everything else is derived."""
