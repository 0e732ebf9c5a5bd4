"""The examples that a report shows. They are drawn by a hash of their place in the crawl."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from classla_web.document import Annotation, Document, Paragraph, Rejection
from classla_web.formats.catalogue import Listing
from classla_web.formats.schema import ID
from classla_web.run.tally import Tally
from classla_web.text.normalize import normalize

# Prefixes of the keys of samples. A reason, a domain and a genre end them.
DROPPED, OF_DOMAIN, SENTENCE = "dropped/", "domain/", "sentence/"
FOREIGN_PARAGRAPHS, REPEATED_PARAGRAPHS = "foreign paragraphs", "repeated paragraphs"

RANKS = 1 << 32
_SHOWN_CHARS = 240
_LONG_PARAGRAPH_CHARS = 100
_SENTENCE_TOKENS = range(7, 15)


def sample_text(number: int, document: Document, tally: Tally) -> None:
    if tally.takes(key := f"{OF_DOMAIN}{document.attributes['domain']}", rank_of(number)):
        shown = _source(document, ID, "title", "genre") | {"text": _excerpt(document.paragraphs)}
        tally.sample(key, rank_of(number), shown)


def sample_reject(number: int, document: Document, fault: Rejection, tally: Tally) -> None:
    if tally.takes(key := DROPPED + fault.reason, rank_of(number)):
        shown = {"detail": _cut(fault.detail), "text": _excerpt(document.paragraphs)}
        tally.sample(key, rank_of(number), _source(document, "title") | shown)


def sample_paragraphs(kind: str, number: int, document: Document, before: Sequence[Paragraph], tally: Tally) -> None:
    """One of the paragraphs that the document has lost since `before`."""
    if len(before) > len(document.paragraphs) and tally.takes(DROPPED + kind, rank_of(number)):
        kept = set(map(id, document.paragraphs))
        if lost := [paragraph for paragraph in before if paragraph.text and id(paragraph) not in kept]:
            detail = f"it is in {_cut(lost[0].lang)}" if kind == FOREIGN_PARAGRAPHS else ""
            shown = {"detail": detail, "text": _cut(lost[0].text)}
            tally.sample(DROPPED + kind, rank_of(number), _source(document, "title") | shown)


def sample_sentences(listings: Sequence[Listing], annotation: Annotation, tally: Tally) -> None:
    first_sentence = 0
    for listing in listings:
        key, rank = SENTENCE + listing.attributes["genre"], rank_of(listing.number)
        if tally.takes(key, rank):
            # From the middle, as a page begins and ends with menus.
            ends = annotation.tokens.sentence_ends[first_sentence : first_sentence + listing.sentences].tolist()
            spans = list(pairwise(ends))
            for start, end in spans[len(spans) // 2 :] + spans:
                if end - start in _SENTENCE_TOKENS:
                    analyses = [annotation.analyses[place] for place in annotation.analysis_ids[start:end]]
                    tokens = [list(map(_cut, analysis)) for analysis in analyses]
                    tally.sample(key, rank, {ID: listing.attributes[ID], "tokens": tokens})
                    break
        first_sentence += listing.sentences


def rank_of(number: int) -> int:
    return number * 0x9E3779B1 % RANKS  # distinct numbers get distinct ranks, evenly spread


def _source(document: Document, *more: str) -> dict[str, Any]:
    """What a take-down knows an example by is kept whole."""
    whole = {name: normalize(str(document.attributes.get(name, ""))) for name in ("url", "domain", "source_id")}
    return whole | {name: _cut(str(document.attributes.get(name, ""))) for name in more}


def _excerpt(paragraphs: Sequence[Paragraph]) -> str:
    start = next((place for place, each in enumerate(paragraphs) if len(each.text) >= _LONG_PARAGRAPH_CHARS), 0)
    return _cut(" ¶ ".join(paragraph.text[: _SHOWN_CHARS + 1] for paragraph in paragraphs[start : start + 20]))


def _cut(text: str) -> str:
    return normalize(text[:_SHOWN_CHARS]) + "…" * (len(text) > _SHOWN_CHARS)
