"""The back ends that can hold an index."""
