"""CLASSLA-Stanza checkpoints with seeded random weights, built and saved by classla's own classes.

The weights are nudged so that the work is that of a trained model: most words are in the lexicon, a lemma has a
word's length, and most sentences' best heads form a tree.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any

import torch
from classla.models import lemmatizer, ner_tagger, parser, tagger
from classla.models.common.doc import Document
from classla.models.common.pretrain import Pretrain
from classla.models.depparse import data as parser_data
from classla.models.depparse.trainer import Trainer as ParserTrainer
from classla.models.lemma import data as lemma_data
from classla.models.lemma.trainer import Trainer as LemmaTrainer
from classla.models.ner import vocab as ner_vocab
from classla.models.ner.trainer import Trainer as NerTrainer
from classla.models.pos import data as tagger_data
from classla.models.pos.trainer import Trainer as TaggerTrainer
from classla.models.pos.vocab import CharVocab
from classla.utils.conll import CoNLL

Row = tuple[str, str, str, str, str]  # form, XPOS, UPOS, features and lemma

ENTITY_TAGS = ["O", *(f"{place}-{kind}" for kind in ("per", "loc", "org", "misc", "deriv-per") for place in "BI")]
_SPECIALS = slice(4)  # padding and the like, at the start of each vocabulary
_LIKELY_TAGS = 8
_FORMS_PER_LEMMA = 25
# The shorthand only selects whole XPOS tags as classes, which all of CLASSLA's languages use.
_FIXED = {"shorthand": "bg_btb", "lang": "bg", "cuda": False}


def read_treebank(path: Path) -> Document:
    sentences, comments = CoNLL.conll2dict(input_file=str(path))
    return Document(sentences, metasentences=comments)


def _options(trainer: Any, sizes: Sequence[str], seed: int) -> dict[str, Any]:
    torch.manual_seed(seed)
    return vars(trainer.parse_args(list(sizes))) | _FIXED


def _fill_zeros(model: torch.nn.Module, deviation: float = 0.05) -> None:
    for weights in model.requires_grad_(False).parameters():
        if not weights.any():
            weights.normal_(0, deviation)


def _save(trainer: Any, path: Path, **options: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    trainer.save(str(path), **options)


def lexicon(treebank: Document, known: Sequence[str], size: int) -> Iterator[Row]:
    """The known forms with every tag that the tagger gives, and then made-up words, up to `size` rows."""
    tags = {word.xpos: (word.xpos, word.upos, word.feats or "_") for word in treebank.iter_words()}
    likely = [tags[xpos] for xpos in _likely_tags(treebank)]
    rng, every = random.Random(0), list(tags.values())
    letters = "".join(known[:5000])

    def rows() -> Iterator[Row]:
        yield from ((form, *tag, form[:-1] or form) for form, tag in product(known, likely))
        endings = ["".join(rng.choices(letters, k=rng.randint(1, 3))) for _ in every]
        while True:
            stem, first = "".join(rng.choices(letters, k=rng.randint(5, 11))), rng.randrange(len(every))
            for cell in range(first - _FORMS_PER_LEMMA, first):
                yield (stem + endings[cell], *every[cell], stem + endings[first])

    return islice(rows(), size)


def _likely_tags(treebank: Document) -> list[str]:
    tags = dict.fromkeys(word.xpos for word in treebank.iter_words() if word.upos not in ("PUNCT", "SYM"))
    return list(tags)[:_LIKELY_TAGS]


def write_tagger(path: Path, vectors: Path, treebank: Document, rows: list[Row]) -> None:
    options, pretrain = _options(tagger, (), 1), Pretrain(str(vectors))
    vocabulary = tagger_data.DataLoader(treebank, 5000, options, pretrain).vocab
    trainer = TaggerTrainer(options, vocabulary, pretrain)
    model = trainer.model
    _fill_zeros(model)
    model.upos_clf.bias[_SPECIALS] = -100
    model.xpos_clf.W_bilin.bias[vocabulary["xpos"].map(_likely_tags(treebank))] += 50
    for number, scorer in enumerate(model.ufeats_clf):
        scorer.W_bilin.bias[[0, 1, 3]] = -100
        if number % 8:  # most features follow from the UPOS, and most are absent
            scorer.W_bilin.weight[:, :-1] = 0
            scorer.W_bilin.bias[2] += 0.7
    _save(trainer, path, inflectional_lexicon=rows)


def write_lemmatiser(path: Path, treebank: Document, rows: Iterator[Row]) -> None:
    options = _options(lemmatizer, ["--pos"], 2)
    vocabulary = lemma_data.DataLoader(treebank, 50, options).vocab
    options |= {"vocab_size": vocabulary["char"].size, "pos_vocab_size": vocabulary["pos"].size}
    trainer = LemmaTrainer(options, vocabulary)
    for form, xpos, _, _, lemma in rows:
        trainer.composite_dict[form, xpos] = trainer.word_dict[form] = lemma
    model = trainer.model.requires_grad_(False)
    model.edit_clf[2].weight *= 10
    model.edit_clf[2].bias.copy_(torch.tensor([0.5, 0, 0]))
    # The decoder's first cell counts the characters, and calls for the end after about ten.
    cell, output = model.decoder.lstm_cell, model.decoder.attention_layer.linear_out
    for weights in (cell.weight_ih, cell.weight_hh, cell.bias_hh):
        weights[:: cell.hidden_size] = 0
    cell.bias_ih[:: cell.hidden_size] = torch.tensor([10, 10, 0.1, 10])
    output.weight[0], output.weight[0, cell.hidden_size] = 0, 1
    model.dec2vocab.bias[_SPECIALS] = -30
    model.dec2vocab.weight[3, 0] = 47
    _save(trainer, path)


def write_parser(path: Path, vectors: Path, treebank: Document, sizes: Sequence[str] = (), seed: int = 3) -> None:
    options, pretrain = _options(parser, sizes, seed), Pretrain(str(vectors))
    trainer = ParserTrainer(options, parser_data.DataLoader(treebank, 5000, options, pretrain).vocab, pretrain)
    # A tiny one is left to chance, so that its trees are hard to decode.
    _fill_zeros(trainer.model, 1 if sizes else 0.05)
    if not sizes:
        trainer.model.linearization.scorer.W_bilin.weight[-1, -1] = -1  # heads tend to come first
        trainer.model.distance.scorer.W_bilin.weight[-1, -1] = -3  # and near
    _save(trainer, path)


def write_entity_recogniser(
    path: Path, vectors: Path, treebank: Document, sizes: Sequence[str] = (), seed: int = 4
) -> None:
    options, pretrain = _options(ner_tagger, ["--scheme=bio", *sizes], seed), Pretrain(str(vectors))
    vocabularies = {
        "char": CharVocab(treebank.get(["text", "upos"], as_sentences=True)),
        "word": pretrain.vocab,
        "tag": ner_vocab.TagVocab([[[tag] for tag in ENTITY_TAGS]]),
    }
    trainer = NerTrainer(options, ner_vocab.MultiVocab(vocabularies), pretrain)
    model = trainer.model
    _fill_zeros(model, 0.2)
    model.tag_clf.weight *= 30
    model.tag_clf.bias[_SPECIALS] = -100
    model.tag_clf.bias[vocabularies["tag"]["O"]] += 1
    _save(trainer, path)
