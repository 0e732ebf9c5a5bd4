"""CLASSLA-Stanza's checkpoints: how each is prepared, and how strings become the numbers that its network reads.

A checkpoint is a pickle of plain values and tensors, so reading one needs PyTorch and not the classla package.
"""

import gc
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from classla_web.errors import writing
from classla_web.store.prepared import Ids, Prepared, loading, write_prepared, write_strings, write_table

# Every vocabulary begins with these. The lemmatiser's has the marks of a word's start and end in the last two.
PAD, UNKNOWN, EMPTY, ROOT = range(4)
START, END = EMPTY, ROOT

KINDS = {
    "pretrain": "CLASSLA-Stanza's word vectors",
    "pos": "a CLASSLA-Stanza tagger",
    "lemma": "a CLASSLA-Stanza lemmatiser",
    "depparse": "a CLASSLA-Stanza parser",
    "ner": "a CLASSLA-Stanza entity recogniser",
}
# The architecture of every released model. The sizes are free.
_WITH_CHARACTERS = {"char": True, "char_num_layers": 1, "char_rec_dropout": 0}
_ARCHITECTURES: dict[str, dict[str, object]] = {
    "pos": _WITH_CHARACTERS | {"pretrain": True, "rec_dropout": 0, "share_hid": False},
    "lemma": {"dict_only": False, "ensemble_dict": True, "beam_size": 1, "attn_type": "soft"},
    "depparse": _WITH_CHARACTERS | {"pretrain": True, "rec_dropout": 0},
    "ner": _WITH_CHARACTERS | {"charlm": False},
}
_TELLING_WEIGHTS = {
    "pos": "upos_clf.weight",
    "lemma": "dec2vocab.weight",
    "depparse": "deprel.W1.weight",
    "ner": "tag_clf.weight",
}
_OPTIONS = ("max_dec_len", "multi_root", "lowercase", "char_lowercase")
_KEPT_TAGS = 1 << 14
_ONLY_READ = ("word", "lemma")  # large vocabularies, which no network writes from


class Spellings(NamedTuple):
    characters: Ids  # of all words, one after another
    lengths: Ids


class Vocabulary:
    def __init__(self, prepared: Prepared, name: str) -> None:
        described = prepared.description["vocabularies"][name]
        self._table, self._is_lower = prepared.table(name), described["lower"]
        self.units: list[str] = described["units"]

    def ids(self, units: Sequence[str]) -> Ids:
        found = self._table.find(list(map(str.lower, units)) if self._is_lower else units)
        return np.where(found < 0, UNKNOWN, found)

    def spellings(self, words: Sequence[str], lower: bool = False) -> Spellings:
        codes, indices = np.unique(np.frombuffer("".join(words).encode("utf-32-le"), "<u4"), return_inverse=True)
        letters = [chr(code).lower() if lower else chr(code) for code in codes.tolist()]
        return Spellings(self.ids(letters)[indices], np.fromiter(map(len, words), np.intp, len(words)))


class Features:
    """A word's features are one number per feature that the model knows."""

    def __init__(self, prepared: Prepared) -> None:
        self._values: dict[str, list[str]] = prepared.description["features"]
        self.ids, self.text = lru_cache(_KEPT_TAGS)(self._ids), lru_cache(_KEPT_TAGS)(self._text)

    def _ids(self, feats: str) -> list[int]:
        given = dict(feature.partition("=")[::2] for feature in feats.split("|"))
        return [
            EMPTY if name not in given else values.index(given[name]) if given[name] in values else UNKNOWN
            for name, values in self._values.items()
        ]

    def _text(self, *ids: int) -> str:
        chosen = zip(self._values.items(), ids, strict=True)
        features = [f"{name}={values[number]}" for (name, values), number in chosen if number != EMPTY]
        return "|".join(sorted(features, key=str.lower)) or "_"


class Lexicon:
    """Lemmas by lower-cased form and XPOS, or by the form alone."""

    def __init__(self, prepared: Prepared, name: str) -> None:
        self._table, self._lemmas = prepared.table(name), prepared.strings(f"{name}-lemmas")

    def __len__(self) -> int:
        return len(self._table)

    def lemmas(self, keys: Sequence[str]) -> list[str | None]:
        return [None if number < 0 else self._lemmas.restore_key(number) for number in self._table.find(keys).tolist()]


def tagged(form: str, xpos: str) -> str:
    """A lexicon's key."""
    return f"{form}\t{xpos}"


def prepare(kind: str, source: Path, folder: Path) -> None:
    import torch

    gc.disable()  # the process is its own, and a lexicon is tens of millions of objects
    with loading(source, KINDS[kind]):
        checkpoint = torch.load(source, "cpu", weights_only=False)
        if kind == "pretrain":
            config, vocabularies, weights = {}, {"word": checkpoint["vocab"]}, {"pretrained.weight": checkpoint["emb"]}
        else:
            config, vocabularies = checkpoint["config"], checkpoint["vocab"]
            if unusual := [key for key, value in _ARCHITECTURES[kind].items() if config.get(key, value) != value]:
                raise ValueError(f"it was trained with an unsupported {unusual[0]}")
            if _TELLING_WEIGHTS[kind] not in checkpoint["model"]:
                raise ValueError("it is another kind of model")
            weights = {name: tensor.detach().numpy() for name, tensor in checkpoint["model"].items()}
        with writing(folder):
            description = {key: config[key] for key in _OPTIONS if key in config}
            description |= _write_vocabularies(folder, vocabularies)
            if kind == "pos":
                _fold_heads(weights, description)
            if kind == "ner":
                weights["crf.transitions"] = weights.pop("crit._transitions")
            if kind in ("pos", "lemma"):
                _write_lexicons(folder, kind, checkpoint.pop("dicts", None))
            write_prepared(folder, description, weights)


def _write_vocabularies(folder: Path, states: dict[str, Any]) -> dict[str, Any]:
    description: dict[str, Any] = {"vocabularies": {}}
    for name, state in states.items():
        if name == "feats":
            description["features"] = state["_id2unit"]
        elif name != "_key2class":
            if "keyed" in state:
                raise ValueError(f"its {name} tags are split into parts")
            ignored = state.get("ignore", ())
            ids = state["_unit2id"] | dict.fromkeys(ignored, EMPTY)
            write_table(folder, name, list(ids), ids.values())
            units = [] if name in _ONLY_READ else list(state["_id2unit"])
            if ignored:
                units[EMPTY] = "_"
            description["vocabularies"][name] = {"lower": state["lower"], "units": units}
    return description


def _write_lexicons(folder: Path, kind: str, dictionaries: Any) -> None:
    def write(name: str, keys: list[str], lemmas: list[str | None]) -> None:
        filled = [
            key.partition("\t")[0] if lemma is None else lemma or "_" for key, lemma in zip(keys, lemmas, strict=True)
        ]
        write_table(folder, name, keys, write_strings(folder, f"{name}-lemmas", filled))

    if kind == "lemma":
        by_form, by_tag = dictionaries or ({}, {})
        write("forms", list(by_form), list(by_form.values()))
        write("tagged", [tagged(*key) for key in by_tag], list(by_tag.values()))
        return
    # A row is a form, XPOS, UPOS, features and lemma. Each gives way to its key, as all of them are gigabytes.
    rows, lemmas = dictionaries or [], []
    for index, row in enumerate(rows):
        rows[index] = tagged(row[0], row[1])
        lemmas.append(row[4])
    write("tagged", rows, lemmas)


def _fold_heads(weights: dict[str, Any], description: dict[str, Any]) -> None:
    """XPOS and each feature are bilinear in a UPOS embedding. For each UPOS they become one linear layer."""
    upos_vectors = np.pad(weights["upos_emb.weight"], ((0, 0), (0, 1)), constant_values=1)
    heads = {"xpos": ["xpos_clf"], "ufeats": [f"ufeats_clf.{n}" for n in range(len(description["features"]))]}
    for head, scorers in heads.items():
        width = max(len(weights[f"{scorer}.W_bilin.bias"]) for scorer in scorers)
        matrices, biases = [], []
        for scorer in scorers:
            folded = (weights.pop(f"{scorer}.W_bilin.weight") @ upos_vectors.T).transpose(2, 1, 0)
            spare = (0, width - folded.shape[2])
            matrices.append(np.pad(folded[:, :-1], ((0, 0), (0, 0), spare)))
            bias = folded[:, -1] + weights.pop(f"{scorer}.W_bilin.bias")
            biases.append(np.pad(bias, ((0, 0), spare), constant_values=-np.inf))
        weights[f"{head}.weight"] = np.concatenate(matrices, 2)
        weights[f"{head}.bias"] = np.stack(biases, 1)
    # Punctuation and symbols are the tokeniser's to assign.
    xpos, upos = (description["vocabularies"][name]["units"] for name in ("xpos", "upos"))
    weights["xpos.bias"][..., [tag[0] == "Z" or tag == "punct" for tag in xpos]] = -np.inf
    weights["upos.barred"] = np.array([-np.inf if tag in ("PUNCT", "SYM") else 0 for tag in upos], np.float32)
