"""Measurements, each a ratio to a baseline or a score on public data. Run one with `python -m benchmarks.NAME`."""
