import json

import pytest

from search.discovery import indexnow
from search.model import Lease, Outcome, Page, Result, Role
from search.store.database import Database
from tests.site import Reply, article

KEY = "0a1b2c3d-key"


@pytest.fixture
def client(site, write_vertical, serve):
    write_vertical(exclude=["*/tag/*"], sources={"site": {"start": site.url("/news/")}})
    return serve()


def get(client, url, key=KEY, **more):
    return client.get("/indexnow", params={"url": url, "key": key, **more}).status_code


def post(client, site, paths, **more):
    body = {"host": site.address, "key": KEY, "urlList": [site.url(path) for path in paths], **more}
    return client.post("/indexnow", json=body).status_code


def test_the_crawl_checks_the_key_before_it_fetches_what_was_announced(client, site, crawl, find):
    site["/news/"], site["/news/a"], site["/news/b"] = article("Front"), article("Scoop one"), article("Hoax")
    site[f"/{KEY}.txt"] = Reply(f"\ufeff{KEY}\r\n", type="text/plain")
    site["/another-key.txt"] = Reply("something else", type="text/plain")
    assert post(client, site, ["/news/a", "/news/tag/x"]) == 202
    assert get(client, site.url("/news/b"), "another-key") == get(client, site.url("/news/b"), "missing-key") == 202
    assert get(client, site.url("/news/b"), "a-page-as-key", keyLocation=site.url("/news/")) == 202
    assert site.seen == []
    crawl()
    assert site.paths.index(f"/{KEY}.txt") < site.paths.index("/news/a")
    assert not {"/news/b", "/news/tag/x"} & set(site.paths)
    assert sorted(find("*")) == [site.url("/news/"), site.url("/news/a")]
    assert get(client, site.url("/news/b"), "another-key") == get(client, site.url("/news/b"), "missing-key") == 403
    assert get(client, site.url("/news/b"), "a-page-as-key", keyLocation=site.url("/news/")) == 403

    site["/news/a"] = article("Scoop corrected")
    site["/missing-key.txt"] = Reply("missing-key", type="application/octet-stream")
    assert get(client, site.url("/news/a")) == 200
    crawl()
    assert find("corrected") == [site.url("/news/a")]
    assert get(client, site.url("/news/b"), "missing-key") == 200


def test_a_malformed_request_gets_400(client, site):
    assert client.get("/indexnow", params={"key": KEY}).status_code == 400
    assert get(client, "news/a") == 400
    assert post(client, site, []) == post(client, site, ["/news/a"], key=12345678) == 400
    assert post(client, site, [f"/news/{n}" for n in range(10_001)]) == 400
    for body in (b"", b"[]", b"\xff{", b"[" * 100_000):
        assert client.post("/indexnow", content=body).status_code == 400


def test_ten_thousand_urls_are_taken_whatever_the_content_type(client, site):
    body = {
        "host": f"{site.address}:{site.port}",
        "key": KEY,
        "urlList": [site.url(f"/news/{n}") for n in range(10_000)],
    }
    assert client.post("/indexnow", content=json.dumps(body).encode("utf-8-sig")).status_code == 202


def test_a_bad_key_or_a_url_that_the_key_or_the_scope_does_not_cover_gets_422(client, site, make_site, crawl):
    elsewhere, url = make_site(), site.url("/news/a")
    assert {get(client, url, key) for key in ("short", "k" * 129, "../../secret", "schlüssel")} == {422}
    assert post(client, site, ["/news/a"], host="localhost") == 422
    assert get(client, url, keyLocation=site.url("/news/sport/key.txt")) == 422
    assert get(client, url, keyLocation=elsewhere.url("/key.txt")) == 422
    assert get(client, elsewhere.url("/news/a")) == get(client, site.url("/shop/a")) == 422
    site["/news/"] = article("Front")
    crawl()
    assert (elsewhere.seen, site.paths) == ([], ["/news/"])


def test_too_many_requests_or_unchecked_keys_get_429(client, site):
    url = site.url("/news/a")
    assert [get(client, url, f"key-number-{n}") for n in range(21)] == [202] * 20 + [429]
    assert [get(client, url, "key-number-0") for _ in range(40)] == [202] * 39 + [429]


def test_a_key_outlasts_an_outage_and_a_move_to_https_but_not_the_removal_of_its_file(write_vertical):
    vertical = write_vertical(sources={"site": {"start": "http://a.example/"}})
    with Database(vertical.data, create=True) as db:

        def announce(now):
            return indexnow.announce(vertical, db, indexnow.Announcement(["http://a.example/1"], KEY), now).status

        def fetched(scheme, result, now=0, **fields):
            lease = Lease(1, 1, f"{scheme}://a.example/{KEY}.txt", "site", Role.KEY)
            indexnow.key_fetched(vertical, db, Outcome(lease, result, now, **fields), now)

        assert announce(0) == 202
        fetched("http", Result.FAILED, status=503)
        assert announce(0) == 202
        fetched("http", Result.MOVED, target=f"https://a.example/{KEY}.txt")
        fetched("https", Result.PAGE, page=Page("", KEY.encode()))
        assert announce(0) == announce(2 * 86400) == 200
        fetched("http", Result.MOVED, 2 * 86400, target=f"https://b.example/{KEY}.txt")
        assert announce(2 * 86400) == 403
