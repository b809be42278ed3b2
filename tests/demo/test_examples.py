import pytest

from search import urls
from search import vertical as verticals
from tests.conftest import ROOT


@pytest.mark.parametrize("name", ["news", "handbooks", "web"])
def test_an_example_vertical_is_valid_and_names_no_real_host(name):
    sources = verticals.load(ROOT / "verticals" / f"{name}.toml").sources.values()
    roots = [url for source in sources for url in (*source.start, *source.feeds, *source.sitemaps)]
    assert {urls.hostname(url).rpartition(".")[2] for url in roots} == {"example"}
