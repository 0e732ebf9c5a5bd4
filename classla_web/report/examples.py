"""The examples that a report shows, and the passages behind its key lemmas. A hash of a text's position draws them."""

import heapq
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

from classla_web.document import DEPREL, NAME, TYPE, Analysis, Annotation, Document, Paragraph, Rejection
from classla_web.formats.catalogue import Listing
from classla_web.formats.schema import ID
from classla_web.ngrams.keyness import simple_maths
from classla_web.run.job import Tally
from classla_web.text.normalize import normalize

Example = dict[str, Any]

# Prefixes of the keys of samples. A reason, a domain and a genre end them.
DROPPED, OF_DOMAIN, SENTENCE = "dropped/", "domain/", "sentence/"
FOREIGN_PARAGRAPHS, REPEATED_PARAGRAPHS = "foreign paragraphs", "repeated paragraphs"
BOILERPLATE = "boilerplate/"  # its kind follows
WITH_NAMES, PARSED = f"{SENTENCE}/with names", f"{SENTENCE}/parsed"  # sentences with their further layers
BETWEEN_PARAGRAPHS = " ¶ "

RANKS = 1 << 32
_SHOWN_CHARS = 240
_LONG_PARAGRAPH_CHARS = 100
_SENTENCE_TOKENS = range(7, 15)
_SENTENCE_ENDS = frozenset(".!?。।")

SAMPLED_DOCUMENTS = 5000
LEMMAS = "lemmas/"  # the key of a sample; the text's number ends it
_PASSAGE_TOKENS = 250  # alike for all, or the genres with long texts would seem to have every lemma
_CONTENT_WORDS = frozenset({"NOUN", "VERB", "ADJ", "ADV"})  # names would point at a site, not at a genre
_LEMMA_LENGTHS = range(2, 41)
_FEWEST_TEXTS = 3


def sample_text(number: int, document: Document, tally: Tally) -> None:
    if tally.takes(key := f"{OF_DOMAIN}{document.attributes['domain']}", rank_of(number)):
        shown = _source(document, ID, "title", "genre") | {"text": _excerpt(document.paragraphs)}
        tally.sample(key, rank_of(number), shown)


def sample_reject(number: int, document: Document, fault: Rejection, location: str, tally: Tally) -> None:
    """`location` is its file and line."""
    if tally.takes(key := DROPPED + fault.reason, rank_of(number)):
        shown = {"detail": _cut(fault.detail), "place": normalize(location), "text": _excerpt(document.paragraphs)}
        tally.sample(key, rank_of(number), _source(document, "title") | shown)


def sample_paragraph(kind: str, number: int, document: Document, lost: Sequence[Paragraph], tally: Tally) -> None:
    """One of the paragraphs that the document has lost."""
    if tally.takes(DROPPED + kind, rank_of(number)) and (quotable := _quotable(lost)):
        detail = f"it is in {_cut(quotable[0].lang)}" if kind == FOREIGN_PARAGRAPHS else ""
        shown = {"detail": detail, "text": _cut(quotable[0].text)}
        tally.sample(DROPPED + kind, rank_of(number), _source(document, "title") | shown)


def sample_sentences(listings: Sequence[Listing], annotation: Annotation, tally: Tally) -> None:
    ends, first = [0, *annotation.tokens.sentence_ends.tolist()], 0
    layered = [WITH_NAMES] * (NAME in annotation.spans) + [PARSED] * (annotation.heads is not None)
    for listing in listings:
        rank = rank_of(listing.number)
        for key in (SENTENCE + listing.attributes["genre"], *layered):
            if not listing.sensitive and tally.takes(key, rank):
                for start, end in _from_the_middle(ends[first : first + listing.sentences + 1]):
                    analyses = [annotation.analyses[each] for each in annotation.analysis_ids[start:end].tolist()]
                    if not _is_whole(analyses):
                        continue
                    layers = _layers(annotation, start, end) if key in layered else {}
                    if key != WITH_NAMES or layers["names"]:
                        tokens = [list(map(_cut, analysis)) for analysis in analyses]
                        tally.sample(key, rank, {ID: listing.attributes[ID], "tokens": tokens} | layers)
                        break
        first += listing.sentences


def _from_the_middle(ends: list[int]) -> Iterator[tuple[int, int]]:
    """The sentences of a length to show. A page begins and ends with menus."""
    spans = list(pairwise(ends))
    middle = len(spans) // 2
    return ((start, end) for start, end in spans[middle:] + spans[:middle] if end - start in _SENTENCE_TOKENS)


def _is_whole(sentence: Sequence[Analysis]) -> bool:
    """Not a heading, an item of a list, or a piece that the tokeniser cut off."""
    first, last = sentence[0].form[:1], sentence[-1].form
    has_verb = any(word.upos == "VERB" and "VerbForm=Inf" not in word.feats for word in sentence)
    return first.isalpha() and not first.islower() and last in _SENTENCE_ENDS and has_verb


def _layers(annotation: Annotation, start: int, end: int) -> Example:
    """Each token's head and relation, and each name's first token, end and type."""
    layers: Example = {"heads": [], "names": []}
    if annotation.heads is not None and DEPREL in annotation.columns:
        relations, ids = annotation.columns[DEPREL]
        heads = annotation.heads[start:end].tolist()
        layers["heads"] = [[head, _cut(relations[each])] for head, each in zip(heads, ids[start:end], strict=True)]
    if names := annotation.spans.get(NAME):
        for index in range(*names.starts.searchsorted([start, end])):
            label = names.attributes[TYPE][index] if TYPE in names.attributes else ""
            layers["names"].append([int(names.starts[index]) - start, int(names.ends[index]) - start, _cut(label)])
    return layers


def rank_of(number: int) -> int:
    return number * 0x9E3779B1 % RANKS  # distinct numbers get distinct ranks, evenly spread


def quoted_in(example: Example) -> list[str]:
    """The pieces of crawled text that it shows."""
    sentence = " ".join(form for form, *_ in example.get("tokens", ()))
    return list(filter(None, [example.get("title"), sentence, *example.get("text", "").split(BETWEEN_PARAGRAPHS)]))


def remove_samples(tally: Tally, goes: Callable[[int, Example], bool]) -> None:
    tally.samples = {key: [each for each in samples if not goes(*each)] for key, samples in tally.samples.items()}


def _source(document: Document, *more: str) -> Example:
    """What a take-down knows an example by is kept whole."""
    whole = {name: normalize(str(document.attributes.get(name, ""))) for name in ("url", "domain", "source_id")}
    return whole | {name: _cut(str(document.attributes.get(name, ""))) for name in more}


def _quotable(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    return [paragraph for paragraph in paragraphs if paragraph.text and paragraph.sensitive != "yes"]


def _excerpt(paragraphs: Sequence[Paragraph]) -> str:
    """From the middle of the running text, as a page begins and ends with menus and cookie notices."""
    texts = [paragraph.text for paragraph in _quotable(paragraphs)]
    if sum(map(len, texts)) <= _SHOWN_CHARS:
        return _cut(BETWEEN_PARAGRAPHS.join(texts))
    sizes = [len(text) * (len(text) >= _LONG_PARAGRAPH_CHARS) for text in texts]
    ends = list(accumulate(sizes if any(sizes) else map(len, texts)))
    index = bisect_left(ends, ends[-1] / 2)
    first, *rest = texts[index : index + 20]
    start = min(len(first) - (ends[index] - ends[-1] // 2) - _SHOWN_CHARS // 2, len(first) - _SHOWN_CHARS)
    if start > 0:  # so the middle lies deep inside a long paragraph
        near = first[start : start + _SHOWN_CHARS // 2]
        gap = re.search("[.!?] ", near) or re.search(" ", near)
        first = "…" + first[start + (gap.end() if gap else 0) :]
    return _cut(BETWEEN_PARAGRAPHS.join(text[: _SHOWN_CHARS + 1] for text in (first, *rest)))


def _cut(text: str) -> str:
    return normalize(text[:_SHOWN_CHARS]) + "…" * (len(text) > _SHOWN_CHARS)


def _rank_limit(documents: int) -> int:
    return RANKS * SAMPLED_DOCUMENTS // max(documents, 1)


def sample_lemmas(listings: Sequence[Listing], annotation: Annotation, tally: Tally) -> None:
    """A worker cannot know how long the crawl is, so it takes each text that would be drawn if it were the last."""
    start = 0
    for listing in listings:
        if (rank := rank_of(listing.number)) < _rank_limit(listing.number):
            margin = max(listing.tokens - _PASSAGE_TOKENS, 0) // 2
            passage = set(annotation.analysis_ids[start + margin : start + listing.tokens - margin].tolist())
            analyses = map(annotation.analyses.__getitem__, passage)
            lemmas = {each.lemma for each in analyses if each.upos in _CONTENT_WORDS}
            drawn = {"genre": listing.attributes["genre"], "lemmas": " ".join(sorted(filter(str.isalpha, lemmas)))}
            tally.sample(f"{LEMMAS}{listing.number}", rank, drawn)
        start += listing.tokens


def thin_lemmas(total: Tally) -> None:
    """Drops the texts that are no longer drawn, now that more documents are known."""
    limit = _rank_limit(total.totals["documents"])
    for key in [key for key, ((rank, _), *_) in total.samples.items() if rank >= limit and key.startswith(LEMMAS)]:
        del total.samples[key]


def key_lemmas(data: Tally, shown: int) -> dict[str, list[str]]:
    """By genre: the lemmas whose share of its texts most exceeds their share of the other texts."""
    passages = defaultdict(list)
    for key, ((_, drawn), *_) in data.samples.items():
        if key.startswith(LEMMAS):
            passages[drawn["genre"]].append(drawn["lemmas"])
    by_genre = {genre: " ".join(texts).split() for genre, texts in passages.items()}
    everywhere, all_texts = Counter(chain.from_iterable(by_genre.values())), sum(map(len, passages.values()))
    if len(passages) < 2:
        return {}
    added = 0.01 + _FEWEST_TEXTS / all_texts
    best = {}
    for genre, lemmas in by_genre.items():
        texts = len(passages[genre])
        scored = (
            (-simple_maths(count / texts, (everywhere[lemma] - count) / (all_texts - texts), added), lemma)
            for lemma, count in Counter(lemmas).items()
            if count >= _FEWEST_TEXTS and len(lemma) in _LEMMA_LENGTHS
        )
        best[genre] = [lemma for score, lemma in heapq.nsmallest(shown, scored) if score < -1]
    return best
