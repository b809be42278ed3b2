"""Deciding what to fetch and what each outcome means for the store."""
