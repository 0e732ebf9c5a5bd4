"""The steps from a recipe to the files of a pack."""

import shutil
import time
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean

import numpy as np
import torch

from classla_web.annotate.compact.lemmatiser import tag_key
from classla_web.annotate.compact.tagger import Tagger
from classla_web.document import ENTITIES, SYNTAX
from classla_web.errors import needing_extra
from classla_web.packs import Pack, bundled_packs, read_pack, write_pack
from classla_web.train.bundled.lemmas import learn_bundled_lemmas
from classla_web.train.bundled.silver import corrected_macedonian
from classla_web.train.card import CARD, card, dev_scores
from classla_web.train.dataset import Dataset, Gatherer
from classla_web.train.export import export_layers, export_tagger, token_steps
from classla_web.train.lemmas import learn_lemmas
from classla_web.train.network import DEVICE
from classla_web.train.recipes import Recipe
from classla_web.train.session import Session
from classla_web.train.shortcut import Shortcut, fit_shortcut
from classla_web.train.silver import tag_all, with_new_words
from classla_web.train.student import Student, train_student
from classla_web.train.text import Text, as_certain, joined

STOPWORDS = 500  # about as many as jusText lists for the languages that these must outvote
SHORTCUT_TOKENS, MOST_COPIES = 400_000, 10  # less text is made up to this from copies
# The CPU time that the steps after the student take on a slow machine.
LAST_SECONDS, LAST_TOKENS_PER_SECOND = 25, 30_000


def make_pack(pack: Pack, recipe: Recipe, data: Path, session: Session, encoder: str, encoding: str) -> None:
    """Fills `pack.folder`."""
    threads, precision = torch.get_num_threads(), torch.get_float32_matmul_precision()
    torch.set_num_threads(1)
    torch.set_float32_matmul_precision("high" if DEVICE == "cuda" else "medium")
    try:
        _make_pack(pack, recipe, data, session, encoder, encoding)
    finally:
        torch.set_num_threads(threads)
        torch.set_float32_matmul_precision(precision)


def _make_pack(pack: Pack, recipe: Recipe, data: Path, session: Session, encoder: str, encoding: str) -> None:
    start, wall_start, code = time.process_time(), time.monotonic(), pack.language.code
    datasets = cache(lambda code: Gatherer(recipe, code, data, encoding).dataset(session.work))
    dataset, own = datasets(code), recipe.packs[code]
    session.say(f"Training on {len(dataset.train.words):,} words, with {len(dataset.labels.tags):,} tags.")
    if not recipe.bundled:
        pack = _with_linear_models(pack, dataset)

    text, labels = as_certain(dataset.train), dataset.labels
    if dataset.has_raw_text:
        with needing_extra("train", "A teacher"):
            from classla_web.train.teaching import taught_text
        text = session.kept(f"{code}.silver", lambda: taught_text(recipe, code, datasets, encoder, session))
        if recipe.bundled and code == "mk":
            labels = replace(labels, tags=corrected_macedonian(text, labels.tags, dataset.raw))
    reserved = LAST_SECONDS + len(dataset.raw.words if recipe.bundled else text.words) / LAST_TOKENS_PER_SECOND
    slowdown = np.clip((time.monotonic() - wall_start) / (time.process_time() - start), 1, 8)  # on a busy machine
    schedule = session.schedule(f"tagger-{code}", reserved_seconds=float(reserved * slowdown))
    student = train_student(text, labels, dataset.lexicon, own, schedule)

    session.say("Writing the pack and scoring it.")
    readings = _export(pack, student, dataset, dataset.raw if recipe.bundled else text)
    if recipe.bundled:
        _write_bundled_lemmas(pack, dataset, readings, session.work)
    write_pack(pack)
    scores = {
        Path(source.path).name + f", its last {source.held_out:.0%}" * (source.held_out < 1): dev_scores(
            read_pack(pack.folder, source.language if recipe.bundled else ""), gold
        )
        for source, gold in dataset.dev_sets.items()
    }
    names = dict.fromkeys(name for each in scores.values() for name in each)
    means = {name: round(mean(each[name] for each in scores.values() if name in each), 2) for name in names}
    raw_text = (
        f"{', '.join(Path(each.path).name for each in own.texts)}, model-labelled by a teacher built on XLM-RoBERTa "
        f"(Conneau et al. 2020, MIT licence); {len(text.words):,} words with the treebanks"
    )
    facts = {
        "Treebanks": ", ".join(Path(source.path).name for source in own.sources if source.held_out < 1),
        "Size": f"{len(dataset.train.words):,} words in {len(dataset.train.lengths):,} sentences",
        "Raw text": raw_text if dataset.has_raw_text else "none",
        "Layers": ", ".join(["tags", *["lemmas"] * bool(pack.lemmas), *pack.layers]),
        "Epochs": f"{student.epochs:.1f}",
        "CPU time of the last run": f"{(time.process_time() - start) / 60:.1f} minutes",
    }
    pack = write_pack(replace(pack, scores=means))
    (pack.folder / CARD).write_text(card(pack, scores, facts), encoding="utf-8")


def _with_linear_models(pack: Pack, dataset: Dataset) -> Pack:
    """Writes the tokeniser and the lemmatiser, and describes what the pack will have."""
    labels, language = dataset.labels, pack.language
    layers = (*[SYNTAX] * bool(labels.relations), *[ENTITIES] * bool(labels.entities))
    pack = replace(
        pack,
        language=language if language.stoplists else replace(language, stopwords=_stopwords(dataset.train)),
        tokeniser="tokeniser.npz",
        lemmas="lemmas.npz" if dataset.lemmas else "",
        layers_file="layers.zip" if layers else "",
        layers=layers,  # type: ignore[arg-type]
        has_multiword_tokens="edit_weights" in dataset.tokeniser,
        rule_tags=dataset.rule_tags,
    )
    np.savez_compressed(pack.folder / pack.tokeniser, **dataset.tokeniser)
    if dataset.lemmas:
        counts: Counter[tuple[str, str, str]] = Counter()
        for (_, _, form, key, lemma), count in dataset.lemmas.items():
            counts[form, key, lemma] += count
        np.savez_compressed(pack.folder / pack.lemmas, **learn_lemmas(counts, dataset.raw.forms))
    return pack


def _stopwords(text: Text) -> tuple[str, ...]:
    uses: Counter[str] = Counter()
    for form, count in zip(text.forms, np.bincount(text.words).tolist(), strict=True):
        uses[form.lower()] += count * any(map(str.isalpha, form))
    return tuple(word for word, count in uses.most_common(STOPWORDS) if count > 1)


def _export(pack: Pack, student: Student, dataset: Dataset, text: Text) -> Counter[tuple[str, str]]:
    """Writes the networks, with a shortcut that is fitted on `text`. Gives that text's forms with their tags' keys."""
    path, steps = pack.folder / pack.tagger, token_steps(student)
    export_tagger(student, Shortcut(steps, []), pack.rule_tags, path)
    tagger, text = Tagger(path, pack.rule_tags), replace(text, tokens={})
    keys = [tag_key(tag, student.labels.is_positional) for tag in tagger.tags]
    readings, rows, tags = tag_all(text, tagger, keys, dataset.lexicon)
    if copies := list(with_new_words(text, min(SHORTCUT_TOKENS // len(text.words), MOST_COPIES))):
        _, more_rows, more_tags = tag_all(joined(copies), tagger, keys, dataset.lexicon)
        rows, tags = np.concatenate([rows, more_rows]), np.concatenate([tags, more_tags])
    if len(dataset.dev.words):
        shortcut = fit_shortcut(rows, tags, *tag_all(dataset.dev, tagger, keys, dataset.lexicon)[1:], steps)
        export_tagger(student, shortcut, pack.rule_tags, path)
    if pack.layers_file:
        export_layers(student, pack.rule_tags, pack.folder / pack.layers_file)
    return readings


def _write_bundled_lemmas(pack: Pack, dataset: Dataset, readings: Counter[tuple[str, str]], work: Path) -> None:
    for file in pack.lexicons:
        shutil.copy(work / file, pack.folder)
    varieties = [bundled_packs()[code] for code in pack.varieties] or [pack]
    for file, variety in {each.lemmas: each for each in varieties}.items():
        arrays = learn_bundled_lemmas(variety, dataset.lemmas, readings, dataset.lexicon)
        np.savez_compressed(pack.folder / file, **arrays)
