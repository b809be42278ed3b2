"""Answering queries: matching, scoring, folding and presenting, the same way on every engine."""
