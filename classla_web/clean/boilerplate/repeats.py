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
    """The places of the paragraphs to drop, beyond those that are `gone`. `marks` are a `SiteSurvey`'s findings."""
    left = [place for place in range(len(texts)) if not gone[place]]
    own = [place for place in left if not marks[place]]
    body = [place for place in own if len(texts[place]) >= PROSE_CHARS] or own or [len(texts)]
    # The first copy of an article that its site also shows above other comments, or beside other teasers.
    firsts = [place for place in left if marks[place] & FIRST and len(texts[place]) >= PROSE_CHARS]
    has_article = sum(len(texts[at]) for at in firsts) > max(ARTICLE_CHARS, sum(len(texts[at]) for at in own))
    for place in left:
        text, mark, is_inside = texts[place], marks[place], body[0] < place < body[-1]
        if not mark:
            continue
        if odds[place] > SUSPECT_ODDS:
            is_boilerplate = True
        elif mark & STANDING:
            is_boilerplate = not (mark & FIRST and has_article) and (not is_inside or len(text) >= LINE_CHARS)
        else:  # inside, it is a quotation or a formula
            is_boilerplate = not (mark & FIRST or is_inside) and len(text) >= PROSE_CHARS
        # Other pages show a page's headline and lead as their teaser of it.
        if is_boilerplate and not mark & STANDING and place < body[0]:
            is_lead = body[0] - place <= LEAD_PARAGRAPHS and _overlaps(text, [title, *(texts[at] for at in own)])
            is_boilerplate = not (is_lead or (len(text) >= LINE_CHARS and text in title))
        if is_boilerplate:
            yield place


def _overlaps(text: str, others: Sequence[str]) -> bool:
    stems = set(_STEM.findall(text.lower()))
    return len(stems.intersection(_STEM.findall(" ".join(others).lower()))) > LEAD_OVERLAP * len(stems)
