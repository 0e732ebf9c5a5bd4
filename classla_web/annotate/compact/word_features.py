"""What the networks know of a word out of context. Training and tagging share this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.letters import Letters, salted
from classla_web.annotate.compact.lexicon import Entries, Lexicon

BUCKET_BITS = 22
SUFFIXES, PREFIXES, INNER_GRAMS, INNER_GRAM_LENGTH = 7, 6, 6, 4
# The columns of `WordFeatures.buckets`; affixes and inner n-grams follow these.
FORM, STEM, SHAPE, VARIETY = range(4)
_SALTS = np.array([FORM, STEM, SHAPE, VARIETY] + [4] * SUFFIXES + [5] * PREFIXES + [6] * INNER_GRAMS)

# Treebanks have few kinds of quote and dash, the web has many.
_PLAIN_PUNCTUATION = {
    variant: plain
    for plain, variants in {'"': "„“”«»‹›‟‚‘", "-": "‐‑‒–—―•·", "'": "’`´", "...": "…"}.items()
    for variant in variants
}


class WordFeatures(NamedTuple):
    buckets: NDArray[np.uint32]  # [word, feature]: hashes; 0 where the word does not have the feature
    hints: NDArray[np.uint8]
    entries: Entries


def word_features(forms: Sequence[str], lexicon: Lexicon, variety: int) -> WordFeatures:
    words = Letters([_PLAIN_PUNCTUATION.get(form) or form.lower() for form in forms])
    entries = lexicon.entries(words)
    whole = np.zeros((len(forms), 4), np.uint64)
    whole[:, FORM] = words.whole()
    listed, firsts = np.unique(entries.words, return_index=True)
    whole[listed, STEM] = lexicon.stem_hashes[entries.stems[firsts]]
    whole[:, SHAPE] = list(map(_shape, forms))
    whole[:, VARIETY] = 1 + variety

    starts, ends = words.starts[:, None], words.ends[:, None]
    backwards, forwards = ends - 1 - np.arange(SUFFIXES), starts + 1 + np.arange(PREFIXES)
    inner = starts + 1 + np.arange(INNER_GRAMS)
    hashes = np.hstack([
        whole,
        words.hashes(backwards, ends) * (backwards >= starts),
        words.hashes(starts, forwards) * (forwards < ends),
        words.hashes(inner, inner + INNER_GRAM_LENGTH) * (inner + INNER_GRAM_LENGTH < ends),
    ])  # fmt: skip
    buckets = (salted(hashes, _SALTS) >> np.uint64(64 - BUCKET_BITS)).astype(np.uint32) * (hashes > 0)
    return WordFeatures(buckets, lexicon.hints(entries, len(forms)), entries)


def feature_rows(known_buckets: NDArray[np.uint32]) -> NDArray[np.int32]:
    """The embedding row of each hash bucket. Row 0 is empty, for features that training never saw."""
    rows = np.zeros(1 << BUCKET_BITS, np.int32)
    rows[known_buckets] = np.arange(1, len(known_buckets) + 1)
    return rows


def _shape(form: str) -> int:
    if form.isalpha():
        kind = 1 + (form[0] > "ɏ")  # Latin or not
    elif form.isdigit():
        kind = 3 + min(len(form), 5)
    else:
        kind = 9 + form[0].isdigit() + 2 * form[0].isalpha() + 3 * form[-1].isalpha() + 6 * (form[-1] == ".")
    return 4 * kind + form[0].isupper() + 2 * form[-1].isupper()
