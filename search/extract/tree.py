"""The one way in which HTML is parsed: for links, for text and for the stored copy."""

import re

from lxml import etree

from search.extract import limits, streamed

# Browsers carry on after these end tags, where libxml2 starts a second tree.
_EARLY_END = re.compile(rb"</(?:html|body)\s*>", re.IGNORECASE)


def parse(text: str, *, whole: bool = False) -> etree._Element:
    """The root element, without comments. Past the limit on nesting the tree is cut short, or with `whole` refused."""
    if is_streamed := streamed.is_streamed(text):
        text = streamed.with_boundaries(text)
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    root = etree.fromstring(_EARLY_END.sub(b"", text.replace("\0", "").encode(errors="ignore")) or b"<html>", parser)
    if whole and any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log.filter_from_fatals()):
        raise limits.UnreadableError(f"It is past the limit on nesting ({limits.NESTING:,} elements deep).")
    if is_streamed and root is not None:
        streamed.assemble(root)
    return etree.Element("html") if root is None else root
