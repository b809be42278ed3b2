"""The long-running processes behind `serve` and `run`: the web server's workers, and the crawls beside them."""
