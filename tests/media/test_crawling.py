"""Media from the crawl to the search page, and how they follow their pages."""

import io
import time

import lxml.html
import pytest
from PIL import Image

import search
from search.store.database import Database
from searchbot.cluster.messages import TO_COORDINATOR, Done, decode
from tests.media.files import SUBTITLES, picture, recording
from tests.site import Reply, article, page, prose, redirect, status

HERON = '<img src="/heron.jpg" alt="Grey heron">'


def showing(title, markup, links=(), head=""):
    return article(title, f"{prose(title)}</p>{markup}<p>", links, head)


def hits(query):
    with search.open("test") as vertical:
        return {hit.url: hit.link for hit in vertical.search(query, limit=100).hits}


def traces():
    """How much the store holds of media."""
    queries = (
        "showings",
        "media_parts",
        "media_files",
        "urls WHERE origin = 'shown'",
        "documents WHERE type != 'html'",
    )
    with search.open("test") as vertical, Database(vertical.settings.data) as db:
        return sum(db.value(f"SELECT count(*) FROM {each}") for each in queries)


@pytest.fixture
def birds(site, quick_crawl):
    site["/"] = page("Birds", "A guide.", ["/a"])
    site["/a"] = showing("Waders", HERON)
    site["/heron.jpg"] = picture(headers={"ETag": '"1"'})
    quick_crawl(media=True)
    assert hits("heron type:image") == {site.url("/heron.jpg"): site.url("/a")}
    return site


def test_status_counts_media_apart_from_pages(birds):
    with search.open("test") as vertical:
        [source] = vertical.status().sources
    assert (source.documents, source.media) == (2, {"image": 1})


def test_media_are_crawled_politely_found_and_shown_in_a_grid(site, make_site, write_vertical, searchbot, serve, why):
    cdn = make_site()
    site["/robots.txt"] = Reply("User-agent: *\nDisallow: /private/", type="text/plain")
    site["/"] = showing(
        "Harbour",
        '<figure><img src="/boats.jpg" alt="Trawlers &lt;script&gt;"><figcaption>At the quay</figcaption></figure>'
        "<h2>More</h2><img src=/private/a.jpg><img src=/dot.gif><img src=/secret.jpg><img src=/away.jpg>"
        "<img src=/lost.jpg><img src=/loop.jpg><audio src=/horn.mp3 title=Foghorn></audio>"
        f'<video src=/pilot.mp4 poster="{cdn.url("/still.png")}"><track src=/en.vtt></video>',
    )
    site["/boats.jpg"], cdn["/signed?t=1"] = redirect(cdn.url("/signed?t=1"), 302), picture()
    site["/away.jpg"], site["/loop.jpg"] = redirect(cdn.url("/blocked/a.jpg")), redirect("/loop.jpg")
    site["/private/a.jpg"] = cdn["/blocked/a.jpg"] = cdn["/still.png"] = picture(format="PNG")
    site["/dot.gif"], site["/secret.jpg"] = picture((1, 1), "GIF"), picture(headers={"X-Robots-Tag": "noindex"})
    site["/horn.mp3"], site["/pilot.mp4"] = recording("audio/mpeg"), recording(size=70 * 2**20)
    site["/en.vtt"] = Reply(SUBTITLES, type="text/vtt")
    write_vertical(block=["*/blocked/*"], sources={"site": {"start": site.url("/"), "media": True}})
    searchbot("crawl", "test")

    assert hits("type:image") == hits("quay type:image") == {site.url("/boats.jpg"): site.url("/")}
    assert list(hits('"anchor at slack water" type:video')) == [site.url("/pilot.mp4")]
    assert list(hits("foghorn type:audio")) == [site.url("/horn.mp3")]
    assert list(hits("*")) == list(hits("quay")) == list(hits("-type:image")) == [site.url("/")]
    assert "/private/a.jpg" not in site.paths
    assert sorted(seen.path for seen in cdn.seen) == ["/robots.txt", "/signed?t=1", "/still.png"]
    states = {"boats.jpg": "indexed", "private/a.jpg": "robots", "dot.gif": "rejected", "secret.jpg": "noindex"}
    states |= {"away.jpg": "rejected", "lost.jpg": "gone", "loop.jpg": "failing"}
    assert {name: why(site.url(f"/{name}")).state for name in states} == states

    client, asked = serve(), len(site.seen) + len(cdn.seen)
    tabs = lxml.html.fromstring(client.get("/search?q=harbour").text).xpath("//nav[contains(@class, 'media-tabs')]/a")
    assert [tab.text for tab in tabs] == ["Documents", "Images", "Audio", "Videos"]
    tiles = [lxml.html.fromstring(client.get(tab.get("href")).text).find_class("media-grid")[0] for tab in tabs[1:]]
    assert [tile.xpath("li/a/@href") for tile in tiles] == [[site.url("/")]] * 3
    assert tiles[0].findtext(".//h2") == "Trawlers <script>"
    image, audio, video = (client.get(tile.find(".//img").get("src")) for tile in tiles)
    assert [Image.open(io.BytesIO(each.content)).size for each in (image, video)] == [(480, 320)] * 2
    assert audio.headers["Content-Type"] == "image/svg+xml"
    assert "media-grid" in client.get("/search?q=quay+type:image").text
    assert client.get("/thumbnail", params={"url": site.url("/secret.jpg")}).status_code == 404
    assert client.get("/thumbnail", params={"url": "file:///a"}).status_code == 400
    assert len(site.seen) + len(cdn.seen) == asked


@pytest.mark.parametrize(
    "now",
    [
        status(410),
        showing("Waders", ""),
        showing("Waders", HERON, head="<meta name=robots content=noindex>"),
        showing("Waders", HERON, head="<meta name=robots content=noimageindex>"),
    ],
    ids=["gone", "edited", "noindex", "noimageindex"],
)
def test_an_image_leaves_with_its_page(birds, quick_crawl, now):
    birds["/a"] = now
    quick_crawl(all=True)
    assert (hits("type:image"), traces()) == ({}, 0)


def test_an_image_follows_its_page_through_an_edit_and_a_move(birds, quick_crawl):
    birds["/a"] = showing("Waders", HERON.replace("Grey", "Purple"))
    quick_crawl(all=True)
    assert (hits("grey type:image"), list(hits("purple type:image").values())) == ({}, [birds.url("/a")])
    assert birds.page_requests[-1].headers["If-None-Match"] == '"1"'
    birds["/b"], birds["/a"] = birds.pages["/a"], redirect("/b")
    quick_crawl(all=True)
    assert list(hits("type:image").values()) == [birds.url("/b")]


def test_an_outage_keeps_an_image_and_a_deleted_file_does_not(birds, quick_crawl):
    birds["/heron.jpg"] = status(503)
    assert quick_crawl(all=True)["site"].failed == 0
    assert len(hits("type:image")) == 1
    birds["/heron.jpg"] = status(404)
    quick_crawl(all=True)
    assert hits("type:image") == {}


def test_an_image_of_several_pages_leads_to_the_one_that_says_most_until_it_is_on_most(birds, quick_crawl, why):
    birds["/"] = page("Birds", "A guide.", ["/a", "/b", "/c", "/d", "/e"])
    birds["/b"] = showing("Herons", HERON.replace("Grey", "At the weir, a grey"))
    quick_crawl(all=True)
    assert hits("type:image") == {birds.url("/heron.jpg"): birds.url("/b")}
    for name in "cde":
        birds[f"/{name}"] = showing(name, HERON)
    quick_crawl(all=True)
    assert (hits("type:image"), why(birds.url("/heron.jpg")).state) == ({}, "out_of_scope")


@pytest.mark.parametrize("path", ["/a", "/heron.jpg"])
def test_remove_erases_an_image_at_once(birds, command, serve, quick_crawl, path):
    command("remove", "test", birds.url(path), "--yes")
    assert hits("type:image") == {}
    assert serve().get("/thumbnail", params={"url": birds.url("/heron.jpg")}).status_code == 404
    command("remove", "test", birds.url(path), "--lift")
    quick_crawl()
    assert len(hits("type:image")) == 1


def test_the_vertical_file_turns_media_off_and_on_and_excludes_some(birds, quick_crawl):
    for keys, count in (({"media": False}, 0), ({"media": True}, 1), ({"media": True, "exclude": ["*.jpg"]}, 0)):
        quick_crawl(**keys)
        assert len(hits("type:image")) == count


def test_media_take_no_room_from_pages_and_count_as_their_pages_site(site, make_site, write_vertical, quick_crawl):
    cdn = make_site()
    cdn.fallback = picture()
    site["/"] = showing("Birds", f"<img src={cdn.url('/a.jpg')}><img src={cdn.url('/b.jpg')}>", ["/a"])
    site["/a"] = showing("Film", f"<iframe src={cdn.url('/videos/embed/1')} title=Murmuration></iframe>")
    write_vertical(max_documents=2, sources={"site": {"start": site.url("/"), "media": True}})
    quick_crawl()
    assert (len(hits("*")), len(hits(f"type:image site:{site.address}:{site.port}"))) == (2, 2)
    assert list(hits("murmuration type:video").values()) == [site.url("/a")]
    assert sorted(cdn.paths) == ["/a.jpg", "/b.jpg"]


def test_a_page_cannot_have_an_image_fetched_from_a_private_address(site, make_site, quick_crawl, why):
    private = make_site("127.0.0.2")
    site["/"] = showing("Birds", f"<img src={private.url('/a.jpg')}><video src=/a.mp4 poster={private.url('/b.jpg')}>")
    site["/a.mp4"] = recording()
    quick_crawl(media=True)
    assert (private.seen, why(private.url("/a.jpg")).state, len(hits("type:video"))) == ([], "out_of_scope", 1)


def test_media_come_back_whole_from_a_clusters_worker(site, quick_crawl, serve):
    def send(outcome):
        outcome.reading = decode(TO_COORDINATOR, Done(outcome=outcome).encode()).outcome.reading

    site["/"], site["/heron.jpg"] = showing("Waders", HERON), picture()
    quick_crawl(media=True, alter=send)
    thumbnail = serve().get("/thumbnail", params={"url": site.url("/heron.jpg")})
    assert Image.open(io.BytesIO(thumbnail.content)).size == (480, 320)


def test_max_image_preview_none_keeps_the_thumbnail_back(birds, quick_crawl, serve):
    birds["/a"] = showing("Waders", HERON, head='<meta name=robots content="max-image-preview:none">')
    quick_crawl(all=True)
    assert serve().get("/thumbnail", params={"url": birds.url("/heron.jpg")}).url.path == "/static/image.svg"


def test_an_image_expires_with_its_page_and_comes_back_with_another(site, quick_crawl, monkeypatch):
    site["/"] = page("Birds", "A guide.", ["/a", "/b"])
    site["/a"] = showing("Waders", HERON, head='<meta name="robots" content="unavailable_after: 2100-01-01">')
    site["/b"], site["/heron.jpg"] = showing("Ponds", '<img src="/heron.jpg" alt="Heron">'), picture()
    quick_crawl(media=True)
    assert hits("heron type:image") == {site.url("/heron.jpg"): site.url("/a")}

    monkeypatch.setattr(time, "time", lambda: 4_200_000_000.0)
    assert hits("heron type:image") == {}
    quick_crawl()
    assert hits("heron type:image") == {site.url("/heron.jpg"): site.url("/b")}
