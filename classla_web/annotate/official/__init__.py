"""The annotators that run CLASSLA-Stanza's and Stanza's own models. They need the `official` extra."""

import numpy as np
from numpy.typing import NDArray

# A longer sentence is tagged in parts, which bounds memory. It stays one sentence in the output.
MAX_CONTEXT_TOKENS = 5000


def context_ends(sentence_ends: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each run of tokens that is tagged together ends."""
    lengths = np.diff(sentence_ends, prepend=0)
    too_long = lengths > MAX_CONTEXT_TOKENS
    cuts = [
        np.arange(end - length + MAX_CONTEXT_TOKENS, end, MAX_CONTEXT_TOKENS)
        for end, length in zip(sentence_ends[too_long], lengths[too_long], strict=True)
    ]
    return np.sort(np.concatenate([sentence_ends, *cuts]))
