"""From a page's bytes to a Reading. `reading.read` does the work, and `process.Extractor` runs it within limits."""
