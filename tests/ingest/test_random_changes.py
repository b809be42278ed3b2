"""A site that changes at random in every way at once. test_real_crawls.py has a shorter run through Scrapy."""

import itertools
import random

import pytest

import search
from search.store import upkeep
from tests.site import Reply, article, page, redirect, status

DAY = 86400


class ChangingSite:
    def __init__(self, site, rng):
        self.site, self.rng, self.numbers = site, rng, itertools.count()
        self.live = {}  # Titles by path. Pages with one title are duplicates.
        for _ in range(8):
            self.add(None)

    def change(self):
        changes = [self.add, self.edit, self.revive, self.copy, self.swap]
        changes += [self.delete, self.hide, self.move, self.move] if len(self.live) > 3 else []
        self.rng.choice(changes)(self._any())
        linked = [path for path in self.site.pages if path in self.live or self.rng.random() < 0.3]
        self.site["/"] = page("Home", "Welcome.", linked)

    def add(self, _):
        self.edit(self._new())

    def edit(self, path):
        self._write(path, f"Story {next(self.numbers)}")

    def revive(self, _):
        self.edit(self._dead())

    def copy(self, path):
        self._write(self._new(), self.live[path])

    def swap(self, path):
        other, title = self._any(), self.live[path]
        self._write(path, self.live[other])
        self._write(other, title)

    def delete(self, path):
        del self.live[path]
        self.site[path] = self.rng.choice([status(404), status(410), redirect("/"), redirect(self._any())])

    def hide(self, path):
        self.site[path] = article(self.live.pop(path), head='<meta name="robots" content="noindex">')

    def move(self, path):
        target = self.rng.choice([self._new(), self._dead()])
        self._write(target, self.live.pop(path))
        self.site[path] = redirect(target, self.rng.choice([301, 302]))

    def _write(self, path, title):
        self.live[path] = title
        self.site[path] = Reply(article(title), headers=self.rng.choice([{"ETag": f'"{title}"'}, {}]))

    def _any(self):
        return self.rng.choice(sorted(self.live))

    def _new(self):
        return f"/p{next(self.numbers)}"

    def _dead(self):
        return self.rng.choice(sorted(set(self.site.pages) - set(self.live) - {"/"}) or [self._new()])


@pytest.mark.parametrize("seed", range(2))
def test_each_text_on_the_site_has_one_hit_after_every_round(site, quick_crawl, clock, seed):
    def results():
        with search.open("test") as vertical:
            assert upkeep.faults(vertical.db) == []
            return {record.url: record.title for record in vertical.matches("title:story")}

    rng = random.Random(seed)
    changing = ChangingSite(site, rng)
    for round_ in range(14):
        for _ in range(5):
            changing.change()
        clock.advance(rng.choice([0.001, 0.1, 3, 40]) * DAY)
        if round_ and rng.random() < 0.3:
            before, pages = results(), site.pages
            site.pages, site.fallback = {}, status(rng.choice([404, 503]))
            quick_crawl(all=True)
            assert results() == before
            site.pages, site.fallback = pages, status(404)
        elif rng.random() < 0.3:
            quick_crawl()
        quick_crawl(all=True, at_once=rng.choice([1, 4, 40]))
        found = results()
        assert found.items() <= {site.url(path): title for path, title in changing.live.items()}.items()
        assert sorted(found.values()) == sorted(set(changing.live.values()))
        site.seen.clear()
        quick_crawl()
        assert site.paths == ["/"]
