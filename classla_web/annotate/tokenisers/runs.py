"""What the tokenisers share. A run is a stretch of text between spaces."""

from collections.abc import Collection

import numpy as np

from classla_web.document import Tokens

# Longer runs are cut into glued pieces. At four bytes a character, a piece fits CWB's limit on a value; and both
# stock tokenisers take time quadratic in the length of a run.
MAX_RUN_CHARS = 1000


def pieces_of(run: str) -> list[str]:
    return [run[start : start + MAX_RUN_CHARS] for start in range(0, len(run), MAX_RUN_CHARS)]


def as_tokens(forms: list[str], glued: Collection[int], sentence_ends: list[int], paragraph_ends: list[int]) -> Tokens:
    is_glued = np.zeros(len(forms), np.bool_)
    is_glued[list(glued)] = True
    return Tokens(forms, is_glued, np.array(sentence_ends, np.int64), np.array(paragraph_ends, np.int64))
