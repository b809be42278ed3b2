"""Real builds of Docsify and of a Vite app, with pages that a test or benchmark gives them."""

import json
import mimetypes
from pathlib import Path

from tests.site import Reply

BUILD = Path(__file__).parents[2] / "build" / "js-sites"

_DOCSIFY = """<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Manual</title></head>
<body><div id="app"></div><script>window.$docsify = { loadSidebar: true }</script>
<script src="docsify.min.js"></script></body></html>"""


def docsify(site, pages):
    """`pages` has the Markdown for each name. README is the front page, and the sidebar lists all."""
    site["/"] = Reply(_DOCSIFY, headers={"ETag": '"shell"'})
    site["/docsify.min.js"] = Reply((BUILD / "docsify.min.js").read_bytes(), type="text/javascript")
    site["/_sidebar.md"] = markdown("".join(f"- [{name}](/{name.removesuffix('README')})\n" for name in pages))
    for name, text in pages.items():
        site[f"/{name}.md"] = markdown(text)


def markdown(text):
    return Reply(text, type="text/markdown; charset=utf-8")


def vite(site, pages):
    """`pages` has the title, text and links for each name. Every path is answered with the shell, as in production."""
    shell = Reply((BUILD / "vite/index.html").read_bytes(), headers={"ETag": '"shell"'})
    site.fallback = lambda seen: Reply(status=404) if "." in seen.path else shell
    for file in (BUILD / "vite/assets").iterdir():
        site[f"/assets/{file.name}"] = Reply(file.read_bytes(), type=mimetypes.guess_type(file)[0])
    for name, page in pages.items():
        site[f"/api/{name}.json"] = data(*page)


def data(title, text, links=()):
    return Reply(json.dumps({"title": title, "text": text, "links": list(links)}), type="application/json")
