"""Words that say little about a topic. They are indexed like any other, and count for little in a query."""

_WORDS = {
    "en": """
        a about after all also am an and any are as at be because been before being between both but by can could did do
        does doing during each for from had has have having he her here him his how i if in into is it its many may me
        might much must my no nor not of on or our she should so some such than that the their them then there these
        they this those through to too until upon us very was we were what when where whether which while who whom whose
        why will with would you your
    """,
    "de": """
        aber als am an auch auf aus bei beim bin bis da damit dann das dass dem den denn der deren des dessen die dies
        diese diesem diesen dieser dieses doch du durch ein eine einem einen einer eines er es für gab gibt haben hat
        hatte hatten ich ihm ihn ihr ihre ihrem ihren ihrer im in ins ist kann können man mit nach nicht noch ob oder
        sein seine seinem seinen seiner sich sie sind so um und uns viel viele vom von vor wann war waren warum was
        welche welchem welchen welcher welches wem wen wenn wer werden wessen wie wieso wir wird wo wodurch wofür womit
        worauf worden wurde wurden während zu zum zur über
    """,
}
_STOP_WORDS = {language: frozenset(words.split()) for language, words in _WORDS.items()}


def is_stop_word(word: str, languages: tuple[str, ...]) -> bool:
    return any(word in _STOP_WORDS.get(language, ()) for language in languages)
