"""What a robots.txt file says to us."""

import re

from protego import Protego
from protego._utils import _quote_path

TOKEN = "searchbot"
MAX_BYTES = 500 * 1024

_COMMENT = re.compile(r"#[^\r\n]*")
_AGENT = re.compile(r"(agent[ \t]*:[ \t]*)([\w-]+)(/\S*)?(?=\s|$)", re.IGNORECASE)


class Rules:
    def __init__(self, body: bytes, token: str = TOKEN) -> None:
        if len(body) > MAX_BYTES:
            last_line_end = max(body.rfind(end, 0, MAX_BYTES + 1) for end in (b"\n", b"\r"))
            body = body[: last_line_end + 1]  # Half a rule is another rule.
        self._token = token.lower()
        self.text = _COMMENT.sub("", body.decode("utf-8-sig", errors="ignore"))
        self._parsed = Protego.parse(_AGENT.sub(self._exact_agent, self.text))
        self.crawl_delay = self._parsed.crawl_delay(token) or 0.0
        self.sitemaps = list(self._parsed.sitemaps)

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

    def _exact_agent(self, line: re.Match[str]) -> str:
        """Webmasters copy our name from their logs with its version, and Protego takes "search" for "searchbot"."""
        name = line[2].lower()
        return line[1] + (name if name == self._token or not self._token.startswith(name) else f"{name}-other")
