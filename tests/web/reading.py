"""Reading a served page as a person would."""

import lxml.html
from prometheus_client.parser import text_string_to_metric_families

TOKEN = "the-owners-token"
OWNER = {"Authorization": f"Bearer {TOKEN}"}
PATIENCE = 60_000  # The browser's, in milliseconds.
MARKUP = '<script>alert(1)</script><img src=x onerror="alert(2)">'


class Shown:
    def __init__(self, client, response):
        self.client, self.status, self.url = client, response.status_code, response.url
        self.root = lxml.html.fromstring(response.text)
        self.root.make_links_absolute(str(response.url))
        self.text = " ".join(self.root.text_content().split())

    def texts(self, selector):
        return [" ".join(element.text_content().split()) for element in self.root.cssselect(selector)]

    def links(self, selector):
        return [element.get("href") for element in self.root.cssselect(selector)]

    @property
    def hits(self):
        return self.links(".hit h2 a, .hit h3 a")

    def click(self, label, within="body"):
        links = zip(self.texts(f"{within} a"), self.links(f"{within} a"), strict=True)
        return visit(self.client, next(href for text, href in links if text.startswith(label)))


def visit(client, path, **parameters):
    return Shown(client, client.get(path, params=parameters or None))


def samples(response):
    families = text_string_to_metric_families(response.text)
    return {(each.name, each.labels.get("state")): each.value for family in families for each in family.samples}
