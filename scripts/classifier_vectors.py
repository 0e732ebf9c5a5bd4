"""Word vectors from XLM-RoBERTa, which tie together words of like meaning."""

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open
from scipy.sparse import csr_matrix
from sklearn.preprocessing import normalize
from tokenizers import Tokenizer

REPOSITORY = "FacebookAI/xlm-roberta-base"
REVISION = "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
INPUT_TABLE = "roberta.embeddings.word_embeddings.weight"


def word_vectors(words: list[str], frequencies: NDArray[np.float32], texts: int) -> NDArray[np.float32]:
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
    vectors: NDArray[np.float32] = normalize(pieces @ (table - centre))
    return vectors
