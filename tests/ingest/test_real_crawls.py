"""The frontier's main promises, through `searchbot crawl` itself."""

import random
import time

import search
from tests.listings import feed, sitemap
from tests.site import Reply, article, page, prose, redirect, status

DAY = 86400


def test_after_each_round_of_random_changes_the_results_equal_the_site(site, crawl, clock):
    rng, live, names = random.Random(5), {}, iter(range(10_000))

    def write(path, title):
        live[path] = title
        site[path] = Reply(article(title), headers={"ETag": f'"{title}"'})

    def stored():
        with search.open("test") as vertical:
            return {record.url: record.title for record in vertical.matches("title:story")}

    for _ in range(20):
        write(f"/p{next(names)}", f"Story {next(names)}")
    for round_ in range(4):
        for _ in range(10):
            path, change = rng.choice(sorted(live)), rng.choice(["add", "edit", "delete", "move", "return"])
            dead = sorted(set(site.pages) - set(live) - {"/"})
            if change in ("add", "edit", "return"):
                chosen = {"edit": path, "return": rng.choice(dead or [path])}.get(change, f"/p{next(names)}")
                write(chosen, f"Story {next(names)}")
            elif change == "delete":
                site[path] = rng.choice([status(404), status(410), redirect("/")])
                del live[path]
            else:
                write(new := f"/p{next(names)}", live.pop(path))
                site[path] = redirect(new)
        site["/"] = page("Home", "Welcome.", live)
        clock.advance(rng.uniform(0.1, 20) * DAY)
        if round_ == 2:
            before, pages, site.pages = stored(), site.pages, {}
            crawl(all=True, code=1)
            assert stored() == before
            site.pages = pages
        crawl(all=True, per_host=4)
        assert stored() == {site.url(path): title for path, title in live.items()}


def test_todays_articles_of_thirty_publishers_are_searchable_before_any_old_one_is_fetched(
    make_site, write_vertical, searchbot
):
    now, sources, searchable_then = time.time(), {}, []

    def old(seen):
        if not seen.path.startswith("/archive/"):
            return status(404)
        if not searchable_then:
            with search.open("test") as vertical:
                searchable_then.append(vertical.search("title:today").total)
        return article("Old", prose(seen.path + seen.headers["Host"]))

    for number in range(30):
        site = make_site()
        today = {f"/today-{n}": article("Today", prose((number, n))) for n in range(2)}
        site.pages |= today | {"/feed": feed({site.url(path): now - 600 for path in today})}
        site["/undated"] = sitemap({site.url(f"/archive/{n}"): None for n in range(200)})
        site["/dated"] = sitemap({site.url(f"/archive/d{n}"): now - (3 + n) * DAY for n in range(500)})
        months = {site.url(f"/month{n}"): now - n * 30 * DAY for n in range(1, 50)}
        site["/map"] = sitemap({site.url("/dated"): now, site.url("/undated"): None, **months}, index=True)
        site.fallback = old
        sources[f"p{number}"] = {"feeds": site.url("/feed"), "sitemaps": site.url("/map")}
    write_vertical(kind="news", max_pages=8, sources=sources)
    searchbot("crawl", "test")
    assert searchable_then[0] == 60


def test_two_mirrors_of_300_pages_cost_under_450_fetches(make_site, write_vertical, searchbot, find):
    sites = make_site(), make_site()
    for site in sites:
        site["/"] = page("Home", "Welcome.", [f"/{number}" for number in range(300)])
        site.pages |= {f"/{number}": article(f"Chapter {number}", prose(number, 36)) for number in range(300)}
    write_vertical(per_host=4, sources={"both": {"start": [site.url("/") for site in sites]}})
    searchbot("crawl", "test")
    assert sum(len(site.seen) for site in sites) < 450
    assert sorted(find("chapter")) == sorted(sites[0].url(f"/{number}") for number in range(300))
