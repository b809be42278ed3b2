"""The engine for large verticals: Tantivy, in Rust."""
