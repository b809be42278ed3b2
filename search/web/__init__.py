"""The search page and the HTTP API: a thin skin over an open vertical."""
