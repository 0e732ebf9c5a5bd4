"""A dated piece of a blog or forum, and its lines."""

from typing import NamedTuple

from classla_web.japanese.markup import BREAK, text_of
from classla_web.text.normalize import normalize_widths, single_spaced

_BLOCK_NAMES = """address article aside blockquote body br caption center dd details dir div dl dt fieldset
figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol option p pre section
summary table td textarea th title tr ul"""
_BLOCKS = frozenset(_BLOCK_NAMES.split())


class Post(NamedTuple):
    month: str  # YYYY-MM
    lines: list[str]


# In place of a post: the name under which it is counted.
LeftOut = str
UNDATED, BADLY_DATED, EMPTY = "posts_without_a_date", "posts_with_a_bad_date", "posts_without_a_body"


def lines_of(body: str, is_markup: bool = True) -> list[str]:
    """Normalised, and none of them blank."""
    text = text_of(body, _BLOCKS, _BLOCKS) if is_markup else body
    text = single_spaced(normalize_widths(text).replace("\n", BREAK).replace("\r", BREAK))
    return [line.strip(" ") for line in text.split(BREAK) if line and not line.isspace()]
