"""What the outcome of a fetch means for the store."""
