"""The text of HTML: its text nodes joined without separators, less scripts, styles and comments."""

from functools import cache
from typing import Any

from lxml import etree

from classla_web.japanese import Unusable

BREAK = "\ufdd0"  # a noncharacter, so no text has a use for it
_HIDDEN = ("script", "style")


class _Collector:
    """Takes the parser's events. A tree would lose all that follows some 250 unclosed tags."""

    def __init__(self, before: frozenset[str], after: frozenset[str]) -> None:
        self._before, self._after = before, after
        self._parts: list[str] = []
        self._shown = 0
        self.data = self._parts.append

    def start(self, tag: str, attributes: Any) -> None:
        if tag in self._before:
            self._parts.append(BREAK)
        elif tag in _HIDDEN:
            self._shown = len(self._parts)

    def end(self, tag: str) -> None:
        if tag in self._after:
            self._parts.append(BREAK)
        elif tag in _HIDDEN:
            del self._parts[self._shown :]

    def close(self) -> str:
        text = "".join(self._parts)
        self._parts.clear()
        return text


@cache
def _parser(before: frozenset[str], after: frozenset[str]) -> Any:
    return etree.HTMLParser(target=_Collector(before, after), encoding="utf-8", huge_tree=True)


def text_of(html: str, before: frozenset[str], after: frozenset[str]) -> str:
    """With a `BREAK` before and after the elements that these name."""
    if "<" not in html and "&" not in html:
        return html
    try:
        # The parser would turn NUL into a visible character.
        return str(etree.fromstring(html.replace("\0", "").encode(), _parser(before, after)))
    except etree.LxmlError as error:
        raise Unusable("broken", f"its HTML cannot be parsed ({error})") from error
