"""Starting a crawl, and reporting on it while it runs."""
