import pytest

from tests.site import page, prose

LONG = "".join(f"<p>{prose(number, 80)}</p>" for number in range(12))
GUIDE = f"""<html lang="en"><title>Guide</title><main><h1>Guide</h1>{LONG}
<h2 id="ferry">Night boats</h2><p>The catamaran leaves at midnight. <span data-nosnippet>Secret fare.</span></p>
<h3 id="bikes">Bicycles</h3><p>A tandem goes free on the catamaran.</p>
<h2 id="rail">Railways</h2><h3 id="tram">Trams</h3><p>{prose("tram", 40)}</p></main></html>"""


@pytest.fixture
def guide(site, crawl):
    """The URL of a long page in sections. Its crawled site also has pages whose publisher limits quoting."""
    site["/guide"] = GUIDE
    for rule in ("noarchive", "nosnippet", "max-snippet:40"):
        body = f"<p>{prose(rule, 30)} A zeppelin lands here. {prose(rule * 2, 30)}</p>"
        site[f"/{rule[:9]}"] = f'<html lang="en"><title>Air</title><meta name="robots" content="{rule}">{body}</html>'
    site["/"] = page("Home", "Welcome", list(site.pages))
    crawl()
    return site.url("/guide")
