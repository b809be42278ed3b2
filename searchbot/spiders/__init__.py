"""The spider of a source, and the hand-written ones that subclass it."""
