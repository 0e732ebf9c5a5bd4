"""The part of a text that the compact classifier reads."""

import re

MAX_CHARACTERS = 2000
MAX_MENU_CHARACTERS = 10_000
# With less than this after them, short lines are the text itself: a poem or a list, and then a footer.
MIN_BODY_CHARACTERS = 300

_LONG_PARAGRAPH = re.compile(r"^.{70}", re.MULTILINE)


def excerpt(text: str) -> str:
    """The start of a text, without the short lines that lead it, save the last: the likely heading."""
    start = 0
    body = _LONG_PARAGRAPH.search(text, 0, MAX_MENU_CHARACTERS)
    if body and body.start() > 0 and len(text) - body.start() >= MIN_BODY_CHARACTERS:
        start = text.rfind("\n", 0, body.start() - 1) + 1
    return text[start : start + MAX_CHARACTERS]
