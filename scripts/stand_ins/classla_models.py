"""Stand-ins for CLASSLA-Stanza's models, made by classla's own trainers."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from classla.models import lemmatizer, tagger
from classla.models.common.biaffine import BiaffineScorer
from classla.models.common.pretrain import PretrainedWordVocab

TINY_TAGGER = (
    "--hidden_dim 24 --char_hidden_dim 24 --deep_biaff_hidden_dim 24 --composite_deep_biaff_hidden_dim 12 "
    "--word_emb_dim 8 --char_emb_dim 12 --tag_emb_dim 6 --transformed_dim 16 --lr 0.02"
)
TINY_LEMMATISER = "--hidden_dim 48 --emb_dim 16 --pos_dim 16 --lr 0.02"
_VECTOR_WIDTH = 100


def write_vectors(path: Path, words: Iterable[str]) -> None:
    """Random word vectors, which cost as much to use as real ones."""
    vocabulary = PretrainedWordVocab(list(dict.fromkeys(word.lower() for word in words)), lower=True)
    vectors = np.random.default_rng(0).normal(0, 0.1, (len(vocabulary), _VECTOR_WIDTH)).astype(np.float32)
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save({"vocab": vocabulary.state_dict(), "emb": vectors}, path)


def train_tagger(path: Path, vectors: Path, train: Path, dev: Path, steps: int, options: Sequence[str]) -> None:
    # The shorthand only selects whole XPOS tags as classes, which all of CLASSLA's languages use.
    fixed = f"--shorthand bg_btb --dropout 0 --word_dropout 0.1 --fix_eval_interval --eval_interval {steps}"
    arguments = [*fixed.split(), "--max_steps", steps, "--pretrain_file", vectors, *options]
    arguments += ["--save_dir", path.parent, "--save_name", path.name]
    with tempfile.TemporaryDirectory() as scratch, patch.object(BiaffineScorer, "forward", _score_by_upos):
        tagger.main([*map(str, arguments), *_data_options(train, dev, scratch)])


def train_lemmatiser(path: Path, train: Path, dev: Path, epochs: int, options: Sequence[str]) -> None:
    fixed = f"--pos --dropout 0 --emb_dropout 0 --num_epoch {epochs} --model_file {path.stem}"
    with tempfile.TemporaryDirectory() as scratch:
        arguments = [*fixed.split(), "--model_dir", str(path.parent), *options]
        lemmatizer.main([*arguments, *_data_options(train, dev, scratch)])
    path.with_stem(f"{path.stem}_lemmatizer").replace(path)


def _data_options(train: Path, dev: Path, scratch: str) -> list[str]:
    files = {"train": train, "eval": dev, "gold": dev, "output": Path(scratch, "predicted.conllu")}
    return ["--cpu", *(f"--{role}_file={path}" for role, path in files.items())]


def _score_by_upos(scorer: BiaffineScorer, hidden: torch.Tensor, upos_vectors: torch.Tensor) -> torch.Tensor:
    """The scores and gradients of nn.Bilinear, much sooner. Without dropout, few UPOS vectors differ."""
    hidden, upos_vectors = (torch.nn.functional.pad(x, (0, 1), value=1) for x in (hidden, upos_vectors))
    groups = upos_vectors.detach().unique(dim=0, return_inverse=True)[1]
    members = [(groups == group).nonzero()[:, 0] for group in groups.unique()]
    representatives = upos_vectors[torch.stack([rows[0] for rows in members])]
    matrices = torch.einsum("oij,uj->uoi", scorer.W_bilin.weight, representatives).contiguous()
    scores = torch.cat([hidden[rows] @ matrix.T for rows, matrix in zip(members, matrices, strict=True)])
    return scores[torch.cat(members).argsort()] + scorer.W_bilin.bias
