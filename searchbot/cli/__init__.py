"""The `searchbot` command: one module for each command, each a thin skin over the Python API."""
