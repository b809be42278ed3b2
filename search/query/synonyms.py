"""The vertical file's synonyms, put into a query's tree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from search.analysis.terms import Languages, stems
from search.analysis.words import is_unspaced, pairs, words, written_chains
from search.query.parser import word
from search.query.tree import And, AnyOf, Either, Node, Not, Or, Phrase, Text, Word


class Wording:
    """Some words that the owner wrote, to be recognised in a query in any case and inflection."""

    def __init__(self, text: str, languages: Languages) -> None:
        chains = written_chains(text)
        self.words = [word(unit) for chain in chains for unit in (pairs(chain) if is_unspaced(chain) else [chain])]
        self._languages = languages
        self.stems = [stems(each.text, languages) for each in self.words]
        self.text: Word | Phrase = self.words[0] if len(self.words) == 1 else Phrase(tuple(words(text)))

    def __len__(self) -> int:
        return len(self.words)

    def is_said_by(self, parts: Sequence[Node]) -> bool:
        return len(parts) == len(self) and all(
            isinstance(part, Word) and own & stems(part.text, self._languages)
            for part, own in zip(parts, self.stems, strict=True)
        )


class Synonyms:
    def __init__(self, groups: Sequence[Sequence[str]], languages: Languages) -> None:
        self._languages = languages
        self._by_first_stem: dict[str, list[tuple[Wording, list[Wording]]]] = {}
        for group in groups:
            wordings = [wording for text in group if (wording := Wording(text, languages))]
            for wording in wordings:
                others = [other for other in wordings if other is not wording]
                for stem in wording.stems[0]:
                    self._by_first_stem.setdefault(stem, []).append((wording, others))

    def widened(self, node: Node) -> Node:
        """`annual leave` becomes (annual OR holiday) (leave OR holiday). What is in quotes stays as it is."""
        if not self._by_first_stem:
            return node
        match node:
            case Word():
                return self._side_by_side([node])[0]
            case Not(part):
                return Not(self.widened(part))
            case And(parts) | AnyOf(parts):
                return replace(node, parts=self._side_by_side(parts))
            case Or(parts) if not isinstance(node, Either):
                return Or(tuple(map(self.widened, parts)))
        return node

    def _side_by_side(self, parts: Sequence[Node]) -> tuple[Node, ...]:
        others: list[dict[Word | Phrase, None]] = [{} for _ in parts]
        for start in range(len(parts)):
            for length, synonyms in self._beginning_at(start, parts):
                for place in range(start, start + length):
                    others[place] |= dict.fromkeys(synonym.text for synonym in synonyms)
        return tuple(
            _either(part, list(found)) if isinstance(part, Word) else self.widened(part)
            for part, found in zip(parts, others, strict=True)
        )

    def _beginning_at(self, start: int, parts: Sequence[Node]) -> Iterator[tuple[int, list[Wording]]]:
        """The length of each wording that begins there, and its synonyms."""
        first = parts[start]
        for stem in sorted(stems(first.text, self._languages)) if isinstance(first, Word) else ():
            for wording, synonyms in self._by_first_stem.get(stem, ()):
                if wording.is_said_by(parts[start : start + len(wording)]):
                    yield len(wording), synonyms


def _either(typed: Word, synonyms: list[Word | Phrase]) -> Node:
    others: list[Text] = [replace(synonym, field=typed.field) for synonym in synonyms]
    return Either((typed, *others)) if others else typed
