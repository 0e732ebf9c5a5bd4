"""Tells a copy with small changes from a text that shares a site's boilerplate but has a passage of its own."""

import numpy as np
from numpy.typing import NDArray

# A passage is a stretch of word pairs of which most are new. Scattered changes make none.
PASSAGE_PAIRS, NEW_PAIRS_IN_PASSAGE = 16, 13
MOST_OWN_SHARE = 0.07  # a copy may still differ by a byline or a footer


def adds_to(pairs: NDArray[np.uint16], original: NDArray[np.uint16]) -> bool:
    """Each text is given as the hashes of its word pairs, in order."""
    unseen = np.ones(1 << 16, np.bool_)
    unseen[original] = False
    new = unseen[pairs]
    if np.count_nonzero(new) <= max(MOST_OWN_SHARE * len(pairs), NEW_PAIRS_IN_PASSAGE):
        return False
    window = np.ones(PASSAGE_PAIRS)
    in_passage = np.convolve(np.convolve(new, window) >= NEW_PAIRS_IN_PASSAGE, window, "valid") > 0
    return bool(np.count_nonzero(new & in_passage) > MOST_OWN_SHARE * len(pairs))
