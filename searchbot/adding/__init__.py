"""`searchbot add`: from URLs as people have them to sources in a vertical file."""
