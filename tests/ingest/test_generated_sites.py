"""Property tests on generated sites. The seed chooses the kind of site, its template and its URLs.

To be quick, a few seeds run with sites and the limit for traps at a quarter of their real size. SEEDS=100-129 runs
every kind at full size.
"""

import os
import random

import pytest

import search
from search.discovery import traps
from tests.ingest.generated import LEGITIMATE, TRAPS, Generated, shop, wiki

SCALE = 4 if "SEEDS" in os.environ else 1


@pytest.fixture(autouse=True)
def scaled_limit(monkeypatch):
    monkeypatch.setattr(traps, "FAMILY_LIMIT", traps.FAMILY_LIMIT * SCALE // 4)


def seeds(usual):
    first, _, last = os.environ.get("SEEDS", f"0-{usual - 1}").partition("-")
    return range(int(first), int(last or first) + 1)


def lost(site, generated, *, queries=3 * SCALE):
    """The pages with text of their own that are not searchable, or that a sample of queries does not find."""
    own = {site.url(path): page.query for path, page in generated.pages.items() if page.query}
    with search.open("test") as vertical:

        def finds(url):
            return any(url in (hit.url, *hit.copies) for hit in vertical.search(own[url], limit=50).hits)

        missing = {url: answer.reason for url in own if (answer := vertical.why(url)).state != "indexed"}
        sample = random.Random(0).sample(list(own), min(queries, len(own)))
        return missing or [url for url in sample if not finds(url)]


@pytest.mark.parametrize("seed", seeds(16))
def test_every_page_with_text_of_its_own_is_found(site, quick_crawl, find, seed):
    site.fallback = generated = Generated(seed, size=45 * SCALE)
    LEGITIMATE[seed % len(LEGITIMATE)](generated)
    quick_crawl(at_once=generated.rng.choice([1, 4, 16]))
    assert not lost(site, generated)
    assert not find("url:unwritten")


@pytest.mark.parametrize("seed", seeds(7))
def test_traps_among_real_pages_cost_few_fetches_and_no_page(site, quick_crawl, seed):
    site.fallback = generated = Generated(seed, size=10 if SCALE == 1 else 150)
    for part in (*generated.rng.sample(LEGITIMATE, 2), TRAPS[seed % len(TRAPS)]):
        part(generated)
    quick_crawl(at_once=generated.rng.choice([4, 16]))
    assert len(site.paths) < 1.2 * len(generated.pages) + 60 + (2 * traps.FAMILY_LIMIT if generated.traps else 0)
    if generated.session:  # The first pages were fetched with an id, and the next crawl finds their plain URLs.
        quick_crawl(all=True)
    assert not lost(site, generated)


@pytest.mark.parametrize("seed", seeds(1))
def test_the_pages_in_which_a_near_mirror_differs_are_found(make_site, write_vertical, quick_crawl, clock, find, seed):
    sites = make_site(), make_site()
    for site in sites:
        site.fallback = generated = Generated(seed, size=300)
        (shop, wiki)[seed % 2](generated)
    paths = generated.rng.sample([path for path, page in generated.pages.items() if page.query], 2)
    for path in paths:
        generated.pages[path].body += "<p>Only in Cornwall."
    sources = {name: {"start": site.url("/")} for name, site in zip("ab", sites, strict=True)}
    vertical = write_vertical(sources=sources)
    quick_crawl()
    clock.advance(vertical.sources["b"].revisit.max * (seed % 4 < 2))
    quick_crawl(all=seed % 4 >= 2)
    with search.open("test") as opened:
        found = {url for hit in opened.search("cornwall").hits for url in (hit.url, *hit.copies)}
    assert found == set(map(sites[1].url, paths))
