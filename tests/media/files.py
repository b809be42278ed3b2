"""Media files to put on a test's site."""

import io

from PIL import Image

from tests.site import Reply

SUBTITLES = """WEBVTT

NOTE checked by the archivist

STYLE
::cue { color: yellow }

intro
00:00:01.000 --> 00:00:04.000 align:start
<v Pilot>We drop the <b>anchor</b>

00:04.000 --> 00:08.000
We drop the anchor
at slack water &amp; wait.
"""


def picture(size=(900, 600), format="JPEG", mode="RGB", colour="teal", headers=None, **options):
    saved = io.BytesIO()
    Image.new(mode, size, colour).save(saved, format, **options)
    return Reply(saved.getvalue(), type=f"image/{format.lower()}", headers=headers or {})


def recording(type="video/mp4", size=20_000):
    return Reply(b"\0\0\0\x18ftypmp42" + bytes(size), type=type)
