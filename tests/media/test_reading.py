"""Which media a page is found to show, with what words, and what is made of their files."""

import io

import pytest
from PIL import Image

from search.extract import limits
from search.extract.reading import read
from search.ingest.media.describing import described
from search.model import Lease, Page, Role, Verdict
from search.vertical import Source
from tests.media.files import SUBTITLES, picture
from tests.site import Reply, prose

SITE = "https://birds.example"


def document(body, head="", headers=(), **keys):
    source = Source(name="birds", start=(SITE,), **{"media": True, **keys})
    page = Page(f"{SITE}/guide", f"<title>Guide</title>{head}<body>{body}<p>The end.".encode(), headers)
    return read(page, Lease(1, 1, page.url, "birds", is_entry=True), source, 2e9).document


def shown(body, **options):
    return [f"{each.type} {each.url.removeprefix(SITE)}" for each in document(body, **options).media]


def fetched(reply, role=Role.IMAGE):
    body = reply.body.encode() if isinstance(reply.body, str) else reply.body
    page = Page(f"{SITE}/file", body, (("Content-Type", reply.type), *reply.headers.items()))
    return read(page, Lease(1, 1, page.url, "birds", role), Source(name="birds", start=(SITE,)), 2e9)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<img src="a b.jpg?utm_source=x#top">', "image /a%20b.jpg"),
        ('<img src="data:image/gif;base64,R0" data-src=/a.jpg><noscript><img src=/a.jpg></noscript>', "image /a.jpg"),
        ('<img srcset="/w_400,h_300/a.jpg 400w, /b.jpg 800w">', "image /w_400,h_300/a.jpg"),
        ('<picture><source srcset="/a.avif, /b.avif 2x"><img alt=Heron></picture>', "image /a.avif"),
        ("<a href=/big.jpg><img src=/a.jpg></a>", "image /a.jpg"),
        ("<a href=/big.jpg><img src=/a.jpg width=60 height=40></a>", "image /big.jpg"),
        ('<img src=/railway-track.jpg width="100%">', "image /railway-track.jpg"),
        ('<img src=/icon.jpg alt="A painted icon from the monastery">', "image /icon.jpg"),
        ("<figure><img src=/logo.png><figcaption>The new logo</figcaption></figure>", "image /logo.png"),
        ("<video><source src=/a.webm><source src=/a.mp4><a href=/a.mp4>Download</a></video>", "video /a.webm"),
        ("<audio src=/a.mp3></audio><a href=/a.mp3>Download</a>", "audio /a.mp3"),
        ('<a href="a.MP3?x=1">Dawn chorus</a>', "audio /a.MP3?x=1"),
        ('<iframe src="//player.vimeo.com/video/1"></iframe>', "video https://player.vimeo.com/video/1"),
        ('<script type="application/ld+json">{"@type": "VideoObject", "contentUrl": "/a"}</script>', "video /a"),
    ],
)
def test_content_is_found_as_sites_write_it(body, expected):
    assert shown(body) == [expected]


@pytest.mark.parametrize(
    "body",
    [
        "<header><img src=/a.png alt=Birds></header><footer><img src=/b.png></footer><nav><img src=/c.png></nav>",
        "<div><img src=/a.png></div><main><p>Herons</main>",
        "<a href=/><img src=/a.png></a>",
        '<img src=/img/site-logo.png><img src=/a.png alt="Acme logo"><div class=avatar><img src=/b.png></div>',
        '<img src=/a.png width=24 height=24><img src=/b.png style="width: 1px"><img src=/pixel.gif?id=1>',
        '<img src="/matomo.php?idsite=1"><noscript><img src="/tr?id=1"></noscript><img src=/themes/a/line.png>',
        '<img src=/a.png style="display:none"><img src=/b.png role=presentation>',
        '<img src="file:///etc/a.png"><img src="javascript:1"><img src="http://[bad"><img src=""><img src="#"><video>',
        "<video src=/a.mp4 autoplay muted loop></video><iframe src=/map></iframe><a href=/wiki/File:A.jpg>Heron</a>",
    ],
)
def test_logos_icons_and_tracking_pixels_are_left_out(body):
    assert shown(body) == []


def test_an_article_has_its_own_images_and_not_those_of_teasers():
    body = (
        f"<article><h1>Herons</h1><img src=/a.jpg><p>{prose(1)}</p><a href=/gulls><img src=/b.jpg></a>"
        "<div class=related><img src=/c.jpg></div></article>"
    )
    assert shown(body, kind="news") == ["image /a.jpg"]


def test_only_a_source_with_media_has_any_and_only_up_to_the_limit():
    gallery = "".join(f"<img src=/{number}.jpg>" for number in range(limits.MEDIA + 1))
    assert (len(shown(gallery)), shown(gallery, media=False)) == (limits.MEDIA, [])


@pytest.mark.parametrize(
    "rule", [{"head": "<meta name=robots content=noimageindex>"}, {"headers": (("X-Robots-Tag", "noimageindex"),)}]
)
def test_noimageindex_takes_images_and_posters_and_leaves_the_video(rule):
    [video] = document("<img src=/a.jpg><video src=/a.mp4 poster=/b.jpg></video>", **rule).media
    assert (video.type, video.poster) == ("video", "")


def test_each_image_has_its_own_words_and_not_its_neighbours():
    page = document(
        "<h2>Waders</h2><p>They stand in mud.</p>"
        "<figure><img src=/grey_heron-2.jpg title=Dawn><figcaption>At the weir</figcaption></figure>"
        "<div class=wp-caption><img src=/b.jpg alt=Avocet><p class=wp-caption-text>Sweeping</p></div>"
        "<h2>Gulls</h2><ul><li><img src=/c.jpg><p>Kittiwake</p><li><img src=/d.jpg alt=../d.jpg><p>Skua</p></ul>"
    )
    documents = [described(medium, page, []) for medium in page.media]
    assert [(each.title, each.text.split("\n")) for each in documents] == [
        ("At the weir", ["Dawn", "They stand in mud.", "Waders", "Guide", "grey heron 2"]),
        ("Avocet", ["Sweeping", "They stand in mud.", "Waders", "Guide", "b"]),
        ("c", ["Kittiwake", "Gulls", "Guide"]),
        ("d", ["Skua", "Gulls", "Guide"]),
    ]


def test_what_the_publisher_keeps_out_of_snippets_is_not_quoted_through_an_image():
    page = document(
        "<p data-nosnippet>Nest at the mill</p><figure><img src=/a.jpg alt=Heron>"
        "<figcaption>Seen <span data-nosnippet>at the mill</span></figcaption></figure>"
    )
    assert described(page.media[0], page, []).text == "Seen\nThe end.\nGuide\na"


@pytest.mark.parametrize(
    ("format", "mode"),
    [("JPEG", "CMYK"), ("PNG", "P"), ("PNG", "LA"), ("GIF", "P"), ("WEBP", "RGBA"), ("AVIF", "RGB"), ("TIFF", "1")],
)
def test_a_thumbnail_is_a_small_jpeg(format, mode):
    thumbnail = Image.open(io.BytesIO(fetched(picture((1200, 600), format, mode, 0)).file.thumbnail))
    assert (thumbnail.format, thumbnail.size) == ("JPEG", (480, 240))


def test_sixteen_bits_of_grey_stay_grey():
    thumbnail = fetched(picture((2400, 1200), "PNG", "I;16", 2**15)).file.thumbnail
    assert Image.open(io.BytesIO(thumbnail)).getpixel((9, 9)) == (128, 128, 128)


def test_a_thumbnail_is_upright_and_has_none_of_the_cameras_data():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Camera maker"})
    thumbnail = fetched(picture((300, 200), exif=exif, comment="Camera owner")).file.thumbnail
    assert Image.open(io.BytesIO(thumbnail)).size == (200, 300)
    assert b"Camera" not in thumbnail


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (picture((1, 1), "GIF"), "icon"),
        (picture((900, 20), "PNG"), "icon"),
        (Reply('<svg viewBox="0 0 24 24"></svg>', type="image/svg+xml"), "icon"),
        (Reply(b"GIF89a\xff\xff\xff\xff\0\0\0,\0\0\0\0\1\0\1\0\0\2\0;", type="image/gif"), "too_many_pixels"),
        (Reply(picture().body[:400], type="image/jpeg"), "not_media"),
        (Reply("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 500 500\n", type="image/jpeg"), "not_media"),
        (Reply("<html><h1>Not found</h1>"), "not_media"),
    ],
)
def test_a_file_that_is_no_picture_is_rejected(reply, cause):
    reading = fetched(reply)
    assert (reading.verdict, reading.cause.name) == (Verdict.REJECTED, cause)


def test_a_drawing_is_listed_with_no_thumbnail():
    reading = fetched(Reply('<?xml version="1.0"?><svg width="600" height="400"><script/></svg>', type="image/svg+xml"))
    assert (reading.verdict, reading.file.thumbnail) == (Verdict.MEDIA, b"")


@pytest.mark.parametrize(
    "body",
    [
        SUBTITLES,
        "\ufeff1\r\n00:00:01,000 --> 00:00:04,000\r\n{\\an8}We drop the <i>anchor</i>\r\n\r\n"
        "2\r\n00:00:04,000 --> 00:00:08,000\r\nat slack water & wait.",
    ],
)
def test_subtitles_give_their_words_alone(body):
    text = fetched(Reply(body, type="application/octet-stream"), Role.SUBTITLES).file.text
    assert text == "We drop the anchor at slack water & wait."
