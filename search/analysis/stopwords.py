"""Words that say little about a topic. They are indexed like any other, and count for little in a query."""

import re
import tomllib
from functools import cache
from pathlib import Path

from search.analysis.spelling import normal, spellings

_KANA = "\u3041-\u309f"
# Scripts with no spaces. A Japanese particle is one only where it stands between other scripts, or at an end.
_UNSPACED = re.compile(
    "どうやって|どうして|どのように|どうすれば|について|ですか|ますか|でしょうか|なぜ"
    f"|(?<![{_KANA}])(?:から|まで|より|する|したい|いい|どこ|どう|いつ|どれ|どの|なに|何|[のはがをにでとへもやか])+(?![{_KANA}])"
    "|为什么|為什麼|什么|什麼|怎么样|怎么|怎麼|怎样|如何|哪里|哪裡|哪些|是否|(?<!目)的(?!确)|[吗嗎呢]"
    "|어떻게|무엇[가-힣]*|어디[가-힣]*|언제|^왜$|(?<=..)(?:에서|으로|[은는을를의에])$"
    "|อย่างไร|ยังไง|อะไร|ทำไม|ที่ไหน|เมื่อไร|ไหม|ของ|คือ"
)


def is_stop_word(word: str, languages: tuple[str, ...]) -> bool:
    return any(word in _stop_words(language) for language in languages)


def without_particles(run: str) -> list[str]:
    """What is left of a run in an unspaced script: バックアップの方法 is バックアップ and 方法."""
    return [part for part in _UNSPACED.split(run) if part] or [run]


@cache
def _stop_words(language: str) -> frozenset[str]:
    words = normal(_lists().get({"nb": "no", "nn": "no"}.get(language, language), "")).split()
    return frozenset(words).union(*map(spellings, words))


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("stopwords.toml").read_text(encoding="utf-8"))
