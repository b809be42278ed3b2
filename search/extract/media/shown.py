"""The images, audio and video that are part of a page's content."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from search import urls
from search.document import Document, Medium
from search.extract import limits
from search.extract.blocks import Element, is_beside_the_article
from search.extract.markup import Markup, string, type_of
from search.extract.media import decoration
from search.extract.media.surroundings import Surroundings
from search.extract.text import absolute, field

_FILES = {
    "image": re.compile(r"[^?#]*/[^/:?#]+\.(jpe?g|png|gif|webp|avif|svg)([?#]|$)", re.IGNORECASE),
    "audio": re.compile(r"[^?#]*/[^/:?#]+\.(mp3|m4a|aac|og[ga]|opus|wav|flac)([?#]|$)", re.IGNORECASE),
    "video": re.compile(r"[^?#]*/[^/:?#]+\.(mp4|m4v|mov|webm|ogv|mkv|avi|mpe?g|wmv)([?#]|$)", re.IGNORECASE),
}
_PLAYERS = {
    "video": re.compile(
        r"https?://(www\.)?(youtube(-nocookie)?\.com/embed|player\.vimeo\.com/video|dailymotion\.com/embed"
        r"|[^/]+/videos/embed)/"  # The last is PeerTube, on any host.
    ),
    "audio": re.compile(r"https?://(w\.soundcloud\.com/player|open\.spotify\.com/embed|embed\.podcasts\.apple\.com)/"),
}
# A page that loads its images late keeps a placeholder in `src`.
_IMAGE_ADDRESSES = ("data-src", "data-lazy-src", "data-original", "src")
_IMAGE_SETS = ("data-srcset", "srcset")
_FIRST_OF_A_SET = re.compile(r"[\s,]*(\S*[^\s,])")
_FILE_NAME = re.compile(r"\S+\.(jpe?g|png|gif|webp|avif|svg)", re.IGNORECASE)
_FRONT_PAGE = re.compile(r"https?://[^/]+/(index\.\w+)?")
_WITH_WORDS = ("subtitles", "captions", "descriptions")
_STATED = {"VideoObject": "video", "AudioObject": "audio"}


def media_of(markup: Markup, page: Document, *, is_article: bool) -> list[Medium]:
    """`page` has the whole text of the markup."""
    finder, found = _Finder(markup, is_article), dict[str, Medium]()
    surroundings = Surroundings(markup, page)
    for element in markup.root.iter("img", "video", "audio", "iframe", "a"):
        if len(found) >= limits.MEDIA:
            break
        if (medium := finder.medium(element)) and medium.url not in found and finder.is_content(element):
            medium = medium._replace(caption=surroundings.caption(element))
            if medium.type != "image" or not decoration.is_named_so(element, medium):
                found[medium.url] = medium._replace(nearby=surroundings.nearby(element))
    for stated in filter(None, map(finder.stated, markup.items)):
        shown = found.get(stated.url, stated)
        found[stated.url] = Medium._make(own or other for own, other in zip(shown, stated, strict=True))
    return list(found.values())[: limits.MEDIA]


class _Finder:
    def __init__(self, markup: Markup, is_article: bool) -> None:
        self._markup, self._is_article = markup, is_article
        self._chrome = set(markup.layout.chrome)

    def medium(self, element: Element) -> Medium | None:
        title = field(element.get("title") or element.get("aria-label"))
        if element.tag == "img":
            url = self._image(element)
            alt = field(element.get("alt"))  # Some generators fill it with the file's path.
            return Medium("image", url, title, "" if _FILE_NAME.fullmatch(alt) else alt) if url else None
        if element.tag == "a":
            return self._linked(element, title)
        if element.tag == "iframe":
            url = self._url(element.get("data-src"), element.get("src"))
            type_ = next((name for name, player in _PLAYERS.items() if player.match(url)), None)
            return Medium(type_, url, title, is_player=True) if type_ else None
        return self._recording(element, title)

    def stated(self, item: dict[str, Any]) -> Medium | None:
        """From JSON-LD, which is all that a page tells of a player that a script builds."""
        type_ = _STATED.get(type_of(item))
        file, player = (self._url(string(item.get(key))) for key in ("contentUrl", "embedUrl"))
        if type_ is None or not (file or player):
            return None
        name, description, poster = (string(item.get(key)) for key in ("name", "description", "thumbnailUrl"))
        return Medium(type_, file or player, name, description, poster=self._url(poster), is_player=not file)

    def is_content(self, element: Element) -> bool:
        around = list(element.iterancestors())
        if not self._chrome.isdisjoint(around) or any(each.tag == "template" for each in around):
            return False
        if self._markup.main and not any("main" in (each.tag, each.get("role")) for each in around):
            return False
        return not (self._is_article and is_beside_the_article(element))

    def _image(self, image: Element) -> str:
        link = next(image.iterancestors("a"), None)
        target = self._url(link.get("href")) if link is not None else ""
        is_enlarged = _FILES["image"].match(target)
        if decoration.is_declared_so(image):
            return target if is_enlarged else ""
        # What leads to the front page is a logo, and in an article what leads to another page is a teaser.
        is_teaser = self._is_article and target not in ("", self._markup.url) and not is_enlarged
        if is_teaser or _FRONT_PAGE.fullmatch(target):
            return ""
        sources = (source for picture in image.iterancestors("picture") for source in picture.iter("source"))
        sets = (_FIRST_OF_A_SET.match(each.get(name, "")) for each in (image, *sources) for name in _IMAGE_SETS)
        return self._url(*map(image.get, _IMAGE_ADDRESSES), *(first[1] for first in sets if first))

    def _linked(self, link: Element, title: str) -> Medium | None:
        address = f"/{link.get('href', '').strip()}"
        type_ = next((name for name, file in _FILES.items() if file.match(address)), None)
        if type_ is None or not (url := self._url(link.get("href"))):
            return None
        # A link in a player is its fallback, and one around an image enlarges it.
        is_repeated = next(link.iterancestors("video", "audio"), None) is not None
        if is_repeated or (type_ == "image" and link.find(".//img") is not None):
            return None
        return Medium(type_, url, title, field("".join(link.itertext())))

    def _recording(self, player: Element, title: str) -> Medium | None:
        url = self._url(*(each.get(name) for each in (player, *player.iter("source")) for name in ("src", "data-src")))
        if not url or decoration.is_background(player):
            return None
        subtitles = tuple(dict.fromkeys(self._subtitles(player)))[: limits.SUBTITLE_TRACKS]
        return Medium(player.tag, url, title, poster=self._url(player.get("poster")), subtitles=subtitles)

    def _subtitles(self, player: Element) -> Iterator[str]:
        tracks = (track for track in player.iter("track") if track.get("kind", "subtitles").lower() in _WITH_WORDS)
        return filter(None, (self._url(track.get("src")) for track in tracks))

    def _url(self, *references: str | None) -> str:
        """The first that is on the web, or in the page's own folder, in its normal form."""
        schemes = ("http://", "https://", *([urls.FOLDER] if self._markup.url.startswith(urls.FOLDER) else []))
        for reference in references:
            url = absolute(self._markup.base, (reference or "").partition("#")[0]) or ""
            if url.lower().startswith(schemes) and len(url) <= urls.MAX_URL_LENGTH:
                with suppress(urls.BadURLError):
                    return urls.normalise(url)
        return ""
