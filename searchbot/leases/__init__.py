"""Leases from the URL table go into Scrapy as requests, and come back as outcomes."""
