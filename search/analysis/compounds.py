"""German compounds."""


def parts(word: str) -> set[str]:
    return set()
