"""The paragraphs in the XML of Office and OpenDocument files, with those in tables, text boxes and drawings."""

from collections.abc import Iterator

from lxml import etree

from search.extract.files.archives import local_name

_PARAGRAPHS = {"p", "h"}
_SIGNS = {"br": "\n", "cr": "\n", "line-break": "\n", "tab": " ", "s": " ", "noBreakHyphen": "-"}
# Deleted text, comments, numbers of pages and notes, embedded pictures, and Word's second copy of a text box.
_UNSEEN = {
    "del",
    "moveFrom",
    "tracked-changes",
    "annotation",
    "note-citation",
    "binary-data",
    "Fallback",
    "page-number",
}


def paragraphs(root: etree._Element, *, mixed: bool = False) -> Iterator[tuple[etree._Element, str]]:
    """Each paragraph's element and text. One inside another, such as a footnote, follows it.

    Office keeps text in `t` elements alone. OpenDocument is `mixed`: text stands between elements, as in HTML.
    """
    found: list[tuple[etree._Element, list[str]]] = []
    inside: list[list[str]] = [[]]
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        name = local_name(element)
        if event == "end":
            if name in _PARAGRAPHS:
                inside.pop()
            text = mixed and element.tail
        elif name in _UNSEEN:
            walk.skip_subtree()
            continue
        else:
            if name in _PARAGRAPHS:
                inside.append([])
                found.append((element, inside[-1]))
            inside[-1].append(_SIGNS.get(name, " " if name in ("title", "desc") else ""))
            text = (mixed or name == "t") and element.text
        if text:
            inside[-1].append(text.replace("\n", " "))
    return ((element, "".join(pieces)) for element, pieces in found)


def text_of(root: etree._Element, *, mixed: bool = False) -> str:
    return "\n".join(text for _, text in paragraphs(root, mixed=mixed))


def drawing_text(root: etree._Element) -> str:
    """The text of SmartArt, or a chart's titles and the names of its series and categories."""
    names = (value.text or "" for value in root.iterfind(".//{*}strCache/{*}pt/{*}v"))
    return "\n".join([text_of(root), *dict.fromkeys(names)])
