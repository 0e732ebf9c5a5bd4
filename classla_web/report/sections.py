"""Turns counts into the rows of the page's sections."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from classla_web.corpus.counts import Counts
from classla_web.document import Analysis
from classla_web.labels import MIX, REASONS
from classla_web.languages import described
from classla_web.report import counting, examples
from classla_web.report.gathering import largest_domains
from classla_web.report.lemmas import key_lemmas
from classla_web.run.tally import Tally

SHOWN_DOMAINS = 50
SHOWN_LEMMAS = 15
_SHOWN_LANGUAGES = 5

Example = dict[str, Any]


class Bar(NamedTuple):
    label: str
    amount: int
    share: float
    length: float  # against the longest


class Loss(NamedTuple):
    label: str
    amount: int
    left: int  # after this filter and all before it
    examples: list[Example]


class Domain(NamedTuple):
    name: str
    texts: int
    words: int
    genres: list[Bar]
    duplicate_share: float  # of its texts and duplicates together
    generated: float  # the mean score
    examples: list[Example]


class Genre(NamedTuple):
    name: str
    lemmas: list[str]
    text_id: str
    sentence: list[Analysis]


def bars(counts: Mapping[str, int]) -> list[Bar]:
    return _bars(dict(sorted(counts.items(), key=lambda item: (item[0] == MIX, -item[1], item[0]))))


def length_bars(data: Tally) -> list[Bar]:
    labels = [f"{start:,}–{end - 1:,}" for start, end in pairwise(counting.LENGTH_STARTS)]
    labels.append(f"{counting.LENGTH_STARTS[-1]:,} or more")
    counts = [data.tables[counting.LENGTHS][str(start)] for start in counting.LENGTH_STARTS]
    return _bars(dict(zip(labels, counts, strict=True))) if any(counts) else []


def _bars(counts: Mapping[str, int]) -> list[Bar]:
    total, most = sum(counts.values()), max(counts.values(), default=0)
    return [Bar(label, count, count / total, count / most) for label, count in counts.items()]


def funnel(counts: Counts, data: Tally) -> list[Loss]:
    """In the order of the filters."""
    losses, left = [], counts.documents
    for reason in dict.fromkeys([*REASONS, *sorted(counts.rejected)]):
        if count := counts.rejected[reason]:
            left -= count
            losses.append(Loss(REASONS.get(reason, reason), count, left, _examples(data, examples.DROPPED + reason)))
    return losses


def dropped_paragraphs(counts: Counts, data: Tally) -> list[Loss]:
    commonest = bars(counts.foreign_paragraphs)[:_SHOWN_LANGUAGES]
    languages = "; ".join(f"{described(bar.label)} {bar.amount:,}" for bar in commonest)
    kinds = (
        (f"in another language: {languages}", counts.foreign_paragraphs.total(), examples.FOREIGN_PARAGRAPHS),
        ("that earlier texts have too", counts.repeated_paragraphs, examples.REPEATED_PARAGRAPHS),
    )
    return [Loss(label, count, 0, _examples(data, examples.DROPPED + kind)) for label, count, kind in kinds if count]


def domains(data: Tally) -> list[Domain]:
    words = data.tables[counting.DOMAIN_WORDS]
    by_genre = {
        name.removeprefix(counting.DOMAIN_TEXTS): table
        for name, table in data.tables.items()
        if name.startswith(counting.DOMAIN_TEXTS)
    }
    rows = []
    for name in largest_domains(data, words, SHOWN_DOMAINS):
        mix = Counter({genre: table[name] for genre, table in by_genre.items() if table[name]})
        texts, duplicates = mix.total(), data.tables[counting.DOMAIN_DUPLICATES][name]
        generated = data.tables[counting.DOMAIN_GENERATED][name] / texts / 100
        shown = _examples(data, examples.OF_DOMAIN + name)
        rows.append(Domain(name, texts, words[name], bars(mix), duplicates / (texts + duplicates), generated, shown))
    return rows


def genres(counts: Counts, data: Tally) -> list[Genre]:
    lemmas = key_lemmas(data, SHOWN_LEMMAS)
    rows = []
    for name in [bar.label for bar in bars(counts.genres)] or [""]:
        sentence, *_ = _examples(data, examples.SENTENCE + name) or [{"id": "", "tokens": []}]
        analyses = [Analysis(*token) for token in sentence["tokens"]]
        rows.append(Genre(name, [] if name == MIX else lemmas.get(name, []), sentence["id"], analyses))
    return rows


def _examples(data: Tally, key: str) -> list[Example]:
    return [example for _, example in data.samples.get(key, ())]
