import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from search import urls

pieces = st.sampled_from([*"/.?&=;#%:@ aZ1ü\\", "..", "%2e", "%2F", "%41", "%c3%bc", "utm_x=1", ";jsessionid=1"])
tails = st.lists(pieces, max_size=12).map("".join)


@pytest.mark.parametrize(
    ("given", "normal"),
    [
        ("HTTP://User:pw@Example.ORG.:80", "http://example.org/"),
        ("https://example.org:8443/a/./b/../c#top", "https://example.org:8443/a/c"),
        ("https://bücher.example/grün tee?q=ü", "https://xn--bcher-kva.example/gr%C3%BCn%20tee?q=%C3%BC"),
        ("https://straße.example/%7euser/%2f/100%", "https://xn--strae-oqa.example/~user/%2F/100%25"),
        ("http://[0:0::1]:81/", "http://[::1]:81/"),
        ("http://a.example/?foo&a=1;b=2", "http://a.example/?foo&a=1;b=2"),
        ("http://a.example/x;jsessionid=AB12?utm_source=x&id=7&PHPSESSID=9&fbclid=1", "http://a.example/x?id=7"),
        ("http://a.example/?sid=42", "http://a.example/?sid=42"),
        ("http://a.example/?session_id=101&sid=9f86d081", "http://a.example/?session_id=101&sid=9f86d081"),
        ("http://a.example/?CFID=12&CFTOKEN=34&id=7", "http://a.example/?id=7"),
        ("http://a.example/?cfid=12", "http://a.example/?cfid=12"),
        ("http://a.example/(S(lit3py55t21z5v55vlm25s55))/x.aspx", "http://a.example/x.aspx"),
    ],
)
def test_the_normal_form(given, normal):
    assert urls.normalise(given) == normal


@pytest.mark.parametrize("url", ["file:///etc/hosts", "javascript:void(0)", "http://", "http://a:b/", "http://a b/"])
def test_what_is_no_web_address_is_refused(url):
    with pytest.raises(urls.BadURLError):
        urls.normalise(url)


def test_the_order_of_parameters_makes_no_other_page():
    assert urls.key("http://a.example/?b=1&a=2") == urls.key("http://a.example/?a=2&b=1")
    assert urls.key("http://a.example/?a=1&a=2") != urls.key("http://a.example/?a=2&a=1")


@given(tails)
def test_the_normal_form_is_stable_ascii_and_on_the_same_host(tail):
    url = urls.normalise("https://a.example/" + tail)
    assert urls.normalise(url) == url
    assert url.isascii()
    assert urls.server(url) == "a.example"
    assert not {".", ".."} & set(url.partition("?")[0].split("/"))


@given(st.sampled_from(["", "http://", "https://a"]), st.text() | tails)
def test_any_text_is_a_url_or_a_clear_error(start, text):
    with contextlib.suppress(urls.BadURLError):
        assert urls.typed(start + text).startswith(("http://", "https://"))


@given(
    st.sampled_from(["http://", "https://"]),
    st.sampled_from(["a.example", "A.example", "a.example.", "a..b", "127.0.0.1", "a_b"]),
    st.sampled_from(["", ":", ":0", ":80", ":443", ":080", ":8080", ":59999", ":65536", ":99999"]),
    st.lists(st.sampled_from([*"/.-_~aZ1é\n", "..", "/.well-known"]), max_size=6).map("".join),
)
def test_a_url_that_looks_normal_ends_as_it_does_when_it_is_taken_apart(scheme, host, port, path):
    def normal(url):
        with contextlib.suppress(urls.BadURLError):
            return urls.normalise(url)

    assert normal(f"{scheme}{host}{port}{path}") == normal(f" {scheme}{host}{port}{path}")
