"""Keeping and finding pages."""
