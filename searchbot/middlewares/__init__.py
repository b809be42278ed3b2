"""What Searchbot adds to Scrapy's downloader: politeness, robots.txt, the address guard and credentials."""
