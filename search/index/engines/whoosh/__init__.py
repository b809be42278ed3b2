"""The default engine: Whoosh."""
