"""What the finished tagger and the labelled text say about single words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.network import Pieces, Rows
from classla_web.annotate.compact.tagger import OPEN_WORD, Tagger
from classla_web.annotate.compact.word_features import word_features
from classla_web.packs import Tag
from classla_web.train.text import Text

FEWEST_USES_TO_SETTLE, SETTLED_SHARE = 60, 0.997
SAMPLED_TOKENS = 3_000_000
_FORMS_PER_RUN, _SENTENCES_PER_RUN = 10_000, 4000


def tag_all(
    text: Text, tagger: Tagger, keys: list[str], lexicon: Lexicon
) -> tuple[Counter[tuple[str, str]], Rows, NDArray[np.intp]]:
    """How often the tagger gives each form each of the tags' `keys`: it reads far more text than a teacher can.

    Also a sample of the words whose tag was open, as their vectors and their tags.
    """
    found: Counter[tuple[str, str]] = Counter()
    chance, samples = np.random.default_rng(0), []
    rate = SAMPLED_TOKENS / (text.sentences["weight"].astype(float) @ text.lengths)
    for variety in np.unique(text.sentences["variety"]).tolist():
        part = text.only(text.sentences["variety"] == variety)
        runs = (part.forms[start : start + _FORMS_PER_RUN] for start in range(0, len(part.forms), _FORMS_PER_RUN))
        vectors = np.concatenate([tagger.encode(word_features(forms, lexicon, variety))[0] for forms in runs])
        fixed = np.array(tagger.fixed_tags(part.forms)[0])
        cuts = np.arange(_SENTENCES_PER_RUN, len(part.lengths), _SENTENCES_PER_RUN)
        is_sampled = (chance.random(len(part.lengths)) < rate * part.sentences["weight"]).repeat(part.lengths)
        is_sampled &= fixed[part.words] == OPEN_WORD
        tags = np.empty(len(part.words), np.intp)
        for tokens, lengths in zip(
            np.split(np.arange(len(tags)), part.starts[cuts]), np.split(part.lengths, cuts), strict=True
        ):
            words, chosen = part.words[tokens], is_sampled[tokens]
            tags[tokens], rows = tagger.tag(vectors[words], fixed[words], Pieces(lengths.cumsum()))
            samples.append((rows[chosen], tags[tokens[chosen]]))
        found += part.readings(tags, keys)
    rows, tags = map(np.concatenate, zip(*samples, strict=True))
    return found, rows, tags


def with_new_words(text: Text, copies: int) -> Iterator[Text]:
    """Copies in which each rare word begins like another, as a stand-in for text that training never saw."""
    chance = np.random.default_rng(0)
    rare = [word for word in np.flatnonzero(np.bincount(text.words) < 3).tolist() if len(text.forms[word]) > 3]
    for _ in range(copies):
        forms = list(text.forms)
        for word, other in zip(rare, chance.permutation(rare).tolist(), strict=True):
            kept = max(len(forms[word]) // 2, 3)
            start = text.forms[other][:-kept].lower()
            forms[word] = (start.capitalize() if forms[word].istitle() else start) + forms[word][-kept:]
        yield replace(text, forms=forms)


def settled_tags(text: Text, tags: list[Tag]) -> dict[str, Tag]:
    """The frequent forms that have one tag, whatever the sentence."""
    labels = text.tokens["tag"][:, 0]
    words = text.words[labels >= 0].astype(np.int64)
    pairs, counts = np.unique(words << 16 | labels[labels >= 0], return_counts=True)
    is_settled = (counts >= FEWEST_USES_TO_SETTLE) & (counts >= SETTLED_SHARE * np.bincount(words)[pairs >> 16])
    return {text.forms[pair >> 16]: tags[pair & 0xFFFF] for pair in pairs[is_settled].tolist()}
