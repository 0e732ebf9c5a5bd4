"""Key lemmas per genre, from the lemmas in a passage of each of a few thousand texts."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from classla_web.document import Annotation
from classla_web.formats.catalogue import Listing
from classla_web.ngrams.keyness import simple_maths
from classla_web.report.examples import RANKS, rank_of
from classla_web.run.tally import Tally

SAMPLED_DOCUMENTS = 5000
LEMMAS = "lemmas/"  # the key of a sample; the text's number ends it
_PASSAGE_TOKENS = 250  # alike for all, or the genres with long texts would seem to have every lemma
_CONTENT_WORDS = frozenset({"NOUN", "VERB", "ADJ", "ADV"})  # names would point at a site, not at a genre
_LEMMA_LENGTHS = range(2, 41)
_FEWEST_TEXTS = 3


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
            lemmas = {lemma for _, lemma, _, upos, _ in analyses if upos in _CONTENT_WORDS and lemma.isalpha()}
            drawn = {"genre": listing.attributes["genre"], "lemmas": " ".join(sorted(lemmas))}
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
