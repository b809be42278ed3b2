"""Meta-search: asking the outside engines of a vertical, and merging their hits with its own."""

# The header of a query that one Searchbot sends to another. Its receiver asks no remotes, so that two never loop.
RELAYED = "Searchbot-Relayed"
