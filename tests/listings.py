"""Feeds and sitemaps for a test's site. Entries map URLs to times, or to None for no date."""

from datetime import UTC, datetime
from email.utils import formatdate

from tests.site import Reply


def feed(entries):
    items = "".join(
        f"<item><link>{url}</link>{f'<pubDate>{formatdate(date)}</pubDate>' if date else ''}</item>"
        for url, date in entries.items()
    )
    return Reply(f'<rss version="2.0"><channel><title>Feed</title>{items}</channel></rss>', type="application/rss+xml")


def sitemap(entries, index=False):
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    items = "".join(f"<{inner}><loc>{url}</loc>{_lastmod(date)}</{inner}>" for url, date in entries.items())
    return Reply(f'<{outer} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{outer}>', type="text/xml")


def _lastmod(date):
    return f"<lastmod>{datetime.fromtimestamp(date, UTC).isoformat(timespec='seconds')}</lastmod>" if date else ""
