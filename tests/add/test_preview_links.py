import time

from tests.listings import sitemap
from tests.site import Reply


def test_preview_drops_the_links_that_robots_txt_or_backfill_keep_out(site, write_vertical, searchbot):
    now = time.time()
    site["/robots.txt"] = Reply("User-agent: *\nDisallow: /private/", type="text/plain")
    site["/map"] = sitemap({site.url("/new"): now, site.url("/private/a"): now, site.url("/old"): now - 9 * 86400})
    write_vertical(sources={"daily": {"kind": "news", "start": site.url("/")}})
    shown = searchbot("preview", "test", site.url("/map")).stdout
    assert [line.strip() for line in shown[shown.index("Links followed") :].splitlines() if line] == [
        "Links followed: 1",
        site.url("/new"),
        "Links dropped: 2",
        'robots.txt forbids it with "Disallow: /private/".',
        site.url("/private/a"),
        "It is dated before the source's backfill.",
        site.url("/old"),
    ]
