"""Reading a fetched media file: an image for its thumbnail, and subtitles for their words."""

import html
import io
import re

from search.causes import Cause
from search.extract import kinds, limits
from search.extract.limits import UnreadableError
from search.extract.media import decoration
from search.extract.rules import page_rules
from search.extract.text import decode, tidy
from search.extract.tree import parse
from search.model import MediaFile, Page, Reading, Role, Verdict

# Pillow reads many more, and hands some of them to other programs.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")
_THUMBNAIL = (480, 360)
_SVG = re.compile(rb"<svg[\s>]")
_CUE = re.compile(r"^.*\d\s*-->\s*\d.*\n((?:.+\n?)*)", re.MULTILINE)
_STYLING = re.compile(r"<[^<>]*>|\{\\[^{}]*\}")

_TOO_SMALL = Cause("icon", "It is as small as an icon or a tracking pixel.")
_TOO_MANY_PIXELS = Cause("too_many_pixels", "It is past the limit on an image's size (%(limit)s megapixels).")
_NOT_AN_IMAGE = Cause("not_media", "It is not an image that can be read.")
_A_PAGE = Cause("not_media", "It is a web page, where a media file was expected.")


def read(page: Page, role: Role) -> Reading:
    if reason := why_unlisted(page):
        return Reading(Verdict.NOINDEX, reason)
    if role is Role.SUBTITLES and (words := _spoken(decode(page))):
        return Reading(Verdict.MEDIA, file=MediaFile(text=words))
    if kinds.is_html(page):
        return Reading(Verdict.REJECTED, _A_PAGE())
    is_image = role in (Role.IMAGE, Role.POSTER)
    return Reading(Verdict.MEDIA, file=MediaFile(thumbnail=_thumbnail(page) if is_image else b""))


def why_unlisted(response: Page) -> str:
    """The rule in a media file's own headers that keeps it out of the results."""
    rules = page_rules(response)
    return rules.get("noindex") or rules.get("noimageindex", "")


def _thumbnail(page: Page) -> bytes:
    """A JPEG of our own making, with none of the original's metadata. A drawing in SVG has none."""
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None  # Ours is the lower limit, and has a reason to give.
    try:
        with Image.open(io.BytesIO(page.body), formats=_FORMATS) as image:
            _check_size(*image.size)
            # Pillow would clip 16 bits of grey to white.
            shown = image.point(lambda grey: grey / 256).convert("L") if image.mode == "I;16" else image
            shown.thumbnail((2 * max(_THUMBNAIL),) * 2)  # Before all else, since a JPEG can be decoded at a small size.
            upright = ImageOps.exif_transpose(shown).convert("RGBA")
    except (OSError, ValueError, SyntaxError) as error:
        if limits.is_local(error):
            raise
        return _of_a_drawing(page)
    upright.thumbnail(_THUMBNAIL)
    flat, saved = Image.new("RGB", upright.size, "white"), io.BytesIO()
    flat.paste(upright, mask=upright)
    flat.save(saved, "JPEG", quality=75, optimize=True)
    return saved.getvalue()


def _check_size(width: int, height: int) -> None:
    if decoration.is_small(width, height):
        raise UnreadableError(_TOO_SMALL())
    if width * height > limits.MEGAPIXELS * 1_000_000:
        raise UnreadableError(_TOO_MANY_PIXELS(limit=limits.MEGAPIXELS))


def _of_a_drawing(page: Page) -> bytes:
    drawing = parse(decode(page)).find(".//svg") if _SVG.search(page.body[:8192]) else None
    if drawing is None:
        raise UnreadableError(_NOT_AN_IMAGE())
    box = re.findall(r"(\d{1,6})(?:\.\d+)?", drawing.get("viewbox", ""))[2:] if drawing.get("width") is None else []
    if decoration.is_declared_so(drawing) or decoration.is_small(*map(int, box)):
        raise UnreadableError(_TOO_SMALL())
    return b""


def _spoken(text: str) -> str:
    """The words of WebVTT or SubRip cues, as one line, since a sentence runs on over several cues."""
    lines: list[str] = []
    for cue in _CUE.findall("\n".join(line.strip()[:1000] for line in text[: limits.SUBTITLES].splitlines())):
        for line in map(tidy, html.unescape(_STYLING.sub("", cue)).split("\n")):
            if line and [line] != lines[-1:]:  # Rolling captions repeat the line before.
                lines.append(line)
    return " ".join(lines)
