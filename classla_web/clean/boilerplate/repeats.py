"""Which of the paragraphs that a site repeats are boilerplate. A site repeats prose too, and that must stay."""

import re
from collections.abc import Iterator, Sequence

from classla_web.clean.boilerplate.sites import FIRST, STANDING

# Shorter lines recur in own text: ingredients, speakers, the headings of laws. Longer ones are prose.
LINE_CHARS, PROSE_CHARS = 25, 70
ARTICLE_CHARS = 450
SUSPECT_ODDS = -1.5  # the model need not be sure of a paragraph that is repeated too
LEAD_PARAGRAPHS, LEAD_OVERLAP = 3, 0.4

_STEM = re.compile(r"\b\w{5}")


def repeated_boilerplate(
    texts: Sequence[str], title: str, marks: bytes, odds: Sequence[float], gone: Sequence[bool]
) -> Iterator[int]:
    """The indices of the paragraphs to drop, beyond those that are `gone`. `marks` are a `SiteSurvey`'s findings."""
    left = [index for index in range(len(texts)) if not gone[index]]
    own = [index for index in left if not marks[index]]
    body = [index for index in own if len(texts[index]) >= PROSE_CHARS] or own or [len(texts)]
    # The first copy of an article that its site also shows above other comments, or beside other teasers.
    firsts = [index for index in left if marks[index] & FIRST and len(texts[index]) >= PROSE_CHARS]
    has_article = sum(len(texts[at]) for at in firsts) > max(ARTICLE_CHARS, sum(len(texts[at]) for at in own))
    for index in left:
        text, mark, is_inside = texts[index], marks[index], body[0] < index < body[-1]
        if not mark:
            continue
        if odds[index] > SUSPECT_ODDS:
            is_boilerplate = True
        elif mark & STANDING:
            is_boilerplate = not (mark & FIRST and has_article) and (not is_inside or len(text) >= LINE_CHARS)
        else:  # inside, it is a quotation or a formula
            is_boilerplate = not (mark & FIRST or is_inside) and len(text) >= PROSE_CHARS
        # Other pages show a page's headline and lead as their teaser of it.
        if is_boilerplate and not mark & STANDING and index < body[0]:
            is_lead = body[0] - index <= LEAD_PARAGRAPHS and _overlaps(text, [title, *(texts[at] for at in own)])
            is_boilerplate = not (is_lead or (len(text) >= LINE_CHARS and text in title))
        if is_boilerplate:
            yield index


def _overlaps(text: str, others: Sequence[str]) -> bool:
    stems = set(_STEM.findall(text.lower()))
    return len(stems.intersection(_STEM.findall(" ".join(others).lower()))) > LEAD_OVERLAP * len(stems)
