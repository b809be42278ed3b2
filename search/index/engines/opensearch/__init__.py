"""The engine for many machines: an OpenSearch cluster."""
