"""Joins token lines and the lines between sentences, without a Python step per token."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from classla_web.document import Tokens

Pieces = NDArray[np.object_]  # of bytes


def pieces(values: Sequence[bytes]) -> Pieces:
    return np.array(values, dtype=object)


def sentences_per_paragraph(tokens: Tokens) -> list[int]:
    counts: list[int] = np.diff(tokens.paragraph_ends, prepend=0).tolist()
    return counts


def token_numbers(tokens: Tokens) -> Pieces:
    """Per token: its number in its sentence, from 1."""
    lengths = np.diff(tokens.sentence_ends, prepend=0)
    offsets = np.arange(len(tokens.forms)) - np.repeat(tokens.sentence_ends - lengths, lengths)
    return pieces([b"%d" % number for number in range(1, lengths.max() + 1)])[offsets]


def by_glue(tokens: Tokens, spaced: bytes, glued: bytes) -> Pieces:
    """Per token: `glued` if the next token of its paragraph follows without a space, else `spaced`."""
    chosen = pieces([spaced, glued])[tokens.glued.astype(np.intp)]
    chosen[tokens.sentence_ends[tokens.paragraph_ends - 1] - 1] = spaced
    return chosen


def assemble(tokens: Tokens, per_token: Sequence[Pieces], boundaries: Sequence[str]) -> bytes:
    """Join each token's pieces, with one boundary before the first sentence and one after every sentence."""
    encoded = pieces([boundary.encode() for boundary in boundaries])
    table = np.stack(per_token, axis=1)
    table[tokens.sentence_ends - 1, -1] += encoded[1:]
    table[0, 0] = encoded[0] + table[0, 0]
    return b"".join(table.ravel().tolist())
