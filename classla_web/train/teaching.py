"""Has a teacher, built on XLM-RoBERTa, label raw text for the student: distillation."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from transformers.utils import logging as transformers_logging

from classla_web.annotate.compact.letters import Hashes, Letters
from classla_web.document import Labels, entity_spans, indices_of_runs
from classla_web.errors import ClasslaWebError
from classla_web.text.alphabets import without_diacritics
from classla_web.train import frozen_teacher, tuned_teacher
from classla_web.train.card import span_f1
from classla_web.train.dataset import Dataset
from classla_web.train.frozen_encoder import FrozenEncoder
from classla_web.train.network import DEVICE
from classla_web.train.recipes import Recipe
from classla_web.train.session import Session
from classla_web.train.text import UNLABELLED, Text, as_certain, joined

TUNED_ENCODER = "FacebookAI/xlm-roberta-large", "c23d21b0620b635a76227c604d44e43a9f0ee389"
FROZEN_ENCODER = "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
# Each step's share of the time that is left when it begins.
ENCODING_TREEBANKS, TRAINING, ENCODING_TEXT = 0.2, 0.3, 0.25
_TOKENS_PER_RUN = 10_000

Labeller = Callable[[Text], dict[str, NDArray[np.int16]]]


def taught_text(recipe: Recipe, code: str, datasets: Callable[[str], Dataset], encoder: str, session: Session) -> Text:
    """The treebanks and the raw text, with labels on every layer. A treebank's own stand if it has no other style."""
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    dataset = datasets(code)

    def related(codes: tuple[str, ...] = ()) -> list[Dataset]:
        found = list(map(datasets, codes or recipe.packs))
        if any(
            (each.labels.relations, each.labels.entities) != (dataset.labels.relations, dataset.labels.entities)
            for each in found
        ):
            raise ClasslaWebError(
                "Packs that share a teacher need the same labels. Give the recipe `relations` and `entity_types`."
            )
        return found

    if DEVICE == "cuda" if recipe.fine_tune is None else recipe.fine_tune:
        schedule = session.schedule("teacher", TRAINING)
        label: Labeller = tuned_teacher.train_teacher(related(), dataset, _folder(encoder, *TUNED_ENCODER), schedule)
        gold, dev, raw = dataset.train, dataset.dev, _raw_text(dataset)
    else:
        encoded = _Encoding(encoder, dataset, session)
        plans = {name: plan for name, plan in recipe.teachers.items() if code in (plan.packs or recipe.packs)}
        codes = list(dict.fromkeys([code, *(each.code for plan in plans.values() for each in related(plan.packs))]))
        treebanks = {each: encoded.treebank(datasets(each), ENCODING_TREEBANKS / len(codes)) for each in codes}
        teachers = []
        for name, plan in plans.items():
            own, schedule = related(plan.packs), session.schedule(name, TRAINING / len(plans))
            teachers.append(frozen_teacher.train_teacher(own, [treebanks[each.code] for each in own], plan, schedule))

        def label(text: Text) -> dict[str, NDArray[np.int16]]:
            return frozen_teacher.label(teachers, dataset, text)

        gold, dev = treebanks[code], encoded.within(f"{code}.dev", dataset.dev, 0.03)
        raw = encoded.raw(dataset, recipe.packs[code].encoded_tokens)
    session.say(f"The teacher, on the development data's own tokens: {_scores(dev, label(dev), dataset)}")

    def labelled(text: Text, truth: dict[str, NDArray[Any]]) -> Text:
        found = {layer: np.full((len(text.words), 3), UNLABELLED, np.int16) for layer in dataset.train.tokens}
        styles = text.sentences["style"]
        found |= label(replace(text, sentences=text.sentences | {"style": np.zeros_like(styles)}))  # by our guidelines
        for layer, labels in truth.items():
            is_known = (styles == 0).repeat(text.lengths) & (labels[:, 0] != UNLABELLED)
            found[layer][is_known] = labels[is_known]
        return replace(text, tokens=found)

    # There may not have been time to encode all of the treebanks.
    rest = dataset.train.only(~np.isin(_hashes(dataset.train), _hashes(gold)) & (dataset.train.sentences["style"] == 0))
    truth = as_certain(replace(gold, tokens={layer: gold.tokens[layer] for layer in dataset.train.tokens})).tokens
    gold, raw = labelled(gold, truth), labelled(raw, {})
    weights = gold.sentences["weight"]
    gold.sentences = gold.sentences | {"weight": np.where(gold.sentences["style"] == 0, weights.clip(1.2, 2.5), 0.7)}
    raw.sentences["weight"][:] = 1
    session.say(f"The teacher has labelled {len(raw.words):,} words of raw text.")
    return joined([gold, as_certain(rest), raw])


def _folder(given: str, name: str, revision: str) -> Path:
    if Path(given).is_dir() and given:
        return Path(given)
    try:
        patterns = ["*.json", "model.safetensors"]
        return Path(snapshot_download(given or name, revision=None if given else revision, allow_patterns=patterns))
    except Exception as error:  # the hub and its transport raise many kinds
        raise ClasslaWebError(
            f"Cannot fetch the teacher's encoder {given or name} ({type(error).__name__}). Check the connection, "
            "name a folder that holds it with --encoder, or train without --text."
        ) from error


class _Encoding:
    """Gives texts the frozen encoder's vectors, and keeps them in the work folder."""

    def __init__(self, encoder: str, dataset: Dataset, session: Session) -> None:
        sample = dataset.train.only(np.random.default_rng(0).choice(len(dataset.train.lengths), 80))
        kept = session.kept("encoder.sample", lambda: sample)  # its scales must be the same for every pack
        self._session = session
        self._encoder = cache(lambda: FrozenEncoder(_folder(encoder, *FROZEN_ENCODER), kept, session.threads))

    def treebank(self, dataset: Dataset, share: float) -> Text:
        weights, chance = dataset.train.sentences["weight"], np.random.default_rng(0)
        chosen = np.flatnonzero((weights >= 0.5) | (chance.random(len(weights)) < weights))
        return self.within(f"{dataset.code}.gold", dataset.train.only(chance.permutation(chosen)), share)

    def raw(self, dataset: Dataset, most_tokens: int) -> Text:
        raw = _raw_text(dataset)
        # A weighted sample, drawn by hashes so that recipes with like text choose the same sentences.
        order = np.argsort(-np.log(_hashes(raw) / 2**64) / _worth(raw))
        return self.within(
            f"{dataset.code}.raw", raw.only(order[raw.lengths[order].cumsum() <= most_tokens]), ENCODING_TEXT
        )

    def within(self, name: str, text: Text, share: float) -> Text:
        """As many of its first sentences as that share of the time allows."""
        return self._session.kept(name, lambda: self._encoded(name, text, share))

    def _encoded(self, name: str, text: Text, share: float) -> Text:
        encoder, deadline = self._encoder(), time.monotonic() + share * self._session.seconds_left()
        # Treebanks of different layers share sentences. Those that differ only in capitals and diacritics count as one.
        _, firsts, copies = np.unique(_hashes(text), return_index=True, return_inverse=True)
        originals, vectors = firsts[copies], np.zeros((len(text.words), encoder.size), np.int8)

        def tokens_of(sentences: NDArray[np.intp]) -> NDArray[np.intp]:
            return indices_of_runs(text.starts[sentences], text.lengths[sentences])

        with self._session.progress(len(text.words)) as progress:
            for sentences in np.array_split(np.arange(len(text.lengths)), len(text.words) // _TOKENS_PER_RUN + 1):
                if len(new := sentences[originals[sentences] == sentences]):
                    vectors[tokens_of(new)] = encoder(text.only(new))
                vectors[tokens_of(sentences)] = vectors[tokens_of(originals[sentences])]
                done = int(text.lengths[: sentences[-1] + 1].sum())
                progress.show(done, done, f"encoding {name}")
                if time.monotonic() > deadline:
                    break
        return replace(text, tokens=text.tokens | {"vector": vectors}).only(np.arange(sentences[-1] + 1))


def _raw_text(dataset: Dataset) -> Text:
    raw = dataset.raw.only(~np.isin(_hashes(dataset.raw), _hashes(dataset.train)))
    if not len(raw.words):
        raise ClasslaWebError("The raw text has only sentences of the treebanks. Give other text, or none.")
    return raw


def _worth(text: Text) -> NDArray[np.float64]:
    """Only some of the text can be encoded. Sentences from the web teach most, and those with names."""
    is_name = np.array([form[0].isupper() for form in text.forms])[text.words]
    is_name[text.starts] = False
    names = np.add.reduceat(is_name, text.starts, dtype=np.intp) / text.lengths
    worth: NDArray[np.float64] = text.sentences["weight"].astype(float) ** 2.5 * (1 + 25 * names.clip(max=0.2))
    return worth


def _hashes(text: Text) -> Hashes:
    return text.sentence_hashes(Letters([without_diacritics(form.lower()) for form in text.forms]).whole())


def _scores(gold: Text, predicted: dict[str, NDArray[np.int16]], dataset: Dataset) -> str:
    right = {layer: labels[:, 0] == gold.tokens[layer] for layer, labels in predicted.items()}
    known = {layer: gold.tokens[layer] >= 0 for layer in predicted}
    if "head" in right:
        right["relation"] &= right["head"]
    names = {"tag": "tags", "head": "UAS", "relation": "LAS"}
    figures = {name: right[layer][known[layer]].mean() for layer, name in names.items() if np.any(known.get(layer))}
    if np.any(known.get("entity")):
        ours, theirs = (
            entity_spans(
                Labels(dataset.labels.entities, (labels * known["entity"]).astype(np.intp)), gold.lengths.cumsum()
            )
            for labels in (predicted["entity"][:, 0], gold.tokens["entity"])
        )
        figures["entities"] = span_f1(ours, theirs)
    return ", ".join(f"{name} {100 * value:.1f}" for name, value in figures.items())
