"""Reading a body as a crawl would, and small files to read."""

import io
import zipfile
from datetime import datetime

from search.extract.reading import read
from search.model import Lease, Page
from search.vertical import Source

SITE = "https://daily.example"


def moment(text):
    return datetime.fromisoformat(text).timestamp()


NOW = moment("2026-03-10T12:00Z")


def job(body, path="/a", type="text/html; charset=utf-8", headers=(), lease=None, **keys):
    body = body.encode() if isinstance(body, str) else body
    page = Page(SITE + path, body, (("Content-Type", type), *headers))
    return page, Lease(1, 1, page.url, "daily", **lease or {}), Source(name="daily", start=[SITE], **keys), NOW


def reading(*args, **keys):
    return read(*job(*args, **keys))


def news(*args, **keys):
    return reading(*args, kind="news", **keys)


def framed(body, title="Daily Example", head=""):
    """A page in a publisher's template."""
    return (
        f'<!doctype html><html lang="en"><head><title>{title}</title>{head}</head><body>'
        '<header><a href="/">Daily Example</a><nav><a href="/world">World</a><a href="/sport">Sport</a></nav></header>'
        f"{body}<footer><p>All rights reserved by the publisher of this paper.</p>"
        f'<a href="/imprint">Imprint</a></footer>'
    )


def pdf(lines, info="", trailer=""):
    text = "BT /F1 12 Tf 72 720 Td 14 TL " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<<{info}>>",
    ]
    file, table = "%PDF-1.4\n", "xref\n0 7\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{file}{table}trailer\n<</Size 7/Root 1 0 R/Info 6 0 R{trailer}>>\nstartxref\n{len(file)}\n%%EOF".encode()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()
