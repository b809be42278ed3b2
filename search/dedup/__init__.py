"""Finding duplicates, stories and mirrors."""
