"""The advanced form, which writes a query for readers who do not know the syntax."""

import re

from search.web.parameters import SearchParameters, quoted

_QUOTES = re.compile('["“”„‟«»]')
_PLAIN_WORD = re.compile(r"(?!(?:OR|AND|NOT)$)\w+\*?")


class AdvancedForm(SearchParameters):
    phrase: str = ""
    any: str = ""
    none: str = ""
    title: str = ""
    author: str = ""

    def search(self) -> SearchParameters:
        parts = [self.q]
        if phrase := _QUOTES.sub(" ", self.phrase).strip():
            parts.append(quoted(phrase))
        if alternatives := _words(self.any):
            parts.append(f"({' OR '.join(alternatives)})" if len(alternatives) > 1 else alternatives[0])
        for prefix, text in (("title:", self.title), ("author:", self.author), ("-", self.none)):
            parts += [prefix + word for word in _words(text)]
        return SearchParameters.model_validate({**self.model_dump(), "q": " ".join(parts), "match": "all"})


def _words(text: str) -> list[str]:
    """Whatever could be read as an operator is quoted."""
    words = re.findall(r'"[^"]+"|[^\s,;"]+', _QUOTES.sub('"', text))
    return [word if _PLAIN_WORD.fullmatch(word) else quoted(word.strip('"')) for word in words]
