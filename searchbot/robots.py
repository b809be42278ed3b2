"""What a robots.txt file says to us."""

import re

from protego import Protego
from protego._utils import _quote_path

from searchbot.links import absolute
from searchbot.wire.manners import MAX_CRAWL_DELAY

TOKEN = "searchbot"
MAX_BYTES = 500 * 1024


class Rules:
    def __init__(self, body: bytes, url: str, token: str = TOKEN) -> None:
        if len(body) > MAX_BYTES:
            body = body[
                : max(body.rfind(end, 0, MAX_BYTES + 1) for end in (b"\n", b"\r")) + 1
            ]  # Half a rule is another.
        text = body.decode("utf-8-sig", errors="ignore")
        # Webmasters copy the name from their logs, with its version.
        self._parsed = Protego.parse(re.sub(rf"(?i)(agent[ \t]*:[ \t]*{re.escape(token)})/\S*", r"\1", text))
        self._token = token
        self.crawl_delay = min(self._parsed.crawl_delay(token) or 0.0, MAX_CRAWL_DELAY)
        self.sitemaps = [found for line in self._parsed.sitemaps if (found := absolute(url, line))]

    def refusal(self, url: str) -> str:
        """The sentence that names the rule against a URL, or nothing if it may be fetched."""
        if self._parsed.can_fetch(url, self._token):
            return ""
        # Protego has no public way to tell which rule decided.
        group = self._parsed._get_matching_rule_set(self._token)
        assert group is not None
        path = _quote_path(url)
        rule = next(rule.value._pattern for rule in group._rules if rule.value.match(path))
        return f'robots.txt forbids it with "Disallow: {rule[:200]}".'
