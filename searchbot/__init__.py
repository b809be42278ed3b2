"""Getting pages: the Scrapy project and the `searchbot` command."""
