"""Word vectors from XLM-RoBERTa, which tie together words of like meaning and like use."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open
from scipy.sparse import csr_matrix
from sklearn.preprocessing import normalize
from tokenizers import Tokenizer

from classla_web.train.text import Text

REPOSITORY = "FacebookAI/xlm-roberta-base"
REVISION = "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
INPUT_TABLE = "roberta.embeddings.word_embeddings.weight"
_TOKENS_PER_RUN = 200_000
_CRAWL_WEIGHT = 2  # in the bundled recipe, only the crawls have it


class WordVectors(NamedTuple):
    words: list[str]
    vectors: NDArray[np.float32]
    weights: NDArray[np.float32]  # in the mean of the words that share a feature


def table_vectors(words: list[str], frequencies: NDArray[np.float32], texts: int) -> WordVectors:
    """Per word: the idf-weighted sum of its pieces, at unit length. `frequencies` count texts."""
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json", revision=REVISION))
    with safe_open(hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION), "np") as file:
        table = file.get_tensor(INPUT_TABLE)

    ids = [tokenizer.encode(word, add_special_tokens=False).ids for word in words]
    columns = np.array([piece for word in ids for piece in word])
    row_starts = np.cumsum([0, *map(len, ids)])
    pieces = csr_matrix((np.ones(len(columns), np.float32), columns, row_starts), (len(words), len(table)))
    piece_frequencies = pieces.T @ frequencies
    pieces.data *= 1 + np.log(texts / np.minimum(piece_frequencies[pieces.indices], texts))
    centre = piece_frequencies @ table / piece_frequencies.sum()
    return WordVectors(words, normalize(pieces @ (table - centre)), np.sqrt(frequencies))


def context_vectors(work: Path) -> WordVectors:
    """Per word: its mean state in the frozen encoder, over the text that was encoded for the taggers."""
    words, means, uses = [], [], []
    for text in map(Text.load, sorted(work.glob("*/*.raw.npz"))):
        text = text.only(text.sentences["weight"] != _CRAWL_WEIGHT)  # the dev texts are from these crawls
        sums = np.zeros((len(text.forms), text.tokens["vector"].shape[1]), np.float32)
        for run in np.array_split(np.arange(len(text.words)), -(-len(text.words) // _TOKENS_PER_RUN)):
            present, rows = np.unique(text.words[run], return_inverse=True)
            tokens = csr_matrix((np.ones(len(run), np.float32), (rows, np.arange(len(run)))))
            sums[present] += tokens @ text.tokens["vector"][run].astype(np.float32)
        words += text.forms
        uses.append(np.bincount(text.words).astype(np.float32))
        means.append(sums / uses[-1][:, None])
    return WordVectors(words, np.vstack(means), np.concatenate(uses) ** 0.7)
