"""The annotators that run CLASSLA-Stanza's and Stanza's own models."""

import numpy as np

from classla_web.store.prepared import Ids

# A longer sentence is tagged in parts, which bounds memory. It stays one sentence in the output.
MAX_CONTEXT_TOKENS = 5000


def context_ends(sentence_ends: Ids, most: int = MAX_CONTEXT_TOKENS) -> Ids:
    """Where each run of tokens that a network reads together ends."""
    lengths = np.diff(sentence_ends, prepend=0)
    too_long = lengths > most
    cuts = [
        np.arange(end - length + most, end, most)
        for end, length in zip(sentence_ends[too_long], lengths[too_long], strict=True)
    ]
    return np.sort(np.concatenate([sentence_ends, *cuts]))


def by_position(lengths: Ids) -> tuple[Ids, Ids]:
    """An LSTM's packed order, for sentences that come longest first: every first token, every second, and so on.

    Per token: its position in its sentence, and its sentence.
    """
    positions, sentences = np.nonzero(np.arange(lengths[0])[:, None] < lengths)
    return positions, sentences
