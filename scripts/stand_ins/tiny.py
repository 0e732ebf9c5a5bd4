"""A whole folder of tiny stand-ins, for `--models DIR` in tests."""

import shutil
import tempfile
from pathlib import Path

from classla_web.labels import GENRES
from classla_web.store.lock import official_pins
from stand_ins import classifiers, classla_models, seeded, stanza_models
from stand_ins.toy_treebanks import as_conllu, as_text, catalan_sentence, croatian_sentence, treebank

TOPICS = ("sport", "weather", "politics")
_SENTENCES = 400


def write_tiny_models(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _write_classla(folder, Path(scratch))
        _write_classifiers(folder, Path(scratch, "encoder"))
    stanza_models.write_models(folder / "stanza", "ca", treebank(catalan_sentence, _SENTENCES, 0))


def _write_classla(folder: Path, scratch: Path) -> None:
    """Two pairs of models, both of toy Croatian, serve for every language and type.

    The parsers and entity recognisers have random weights.
    The non-standard pair writes verbs' lemmas in capitals, and keeps its dictionary in the tagger.
    """
    standard = treebank(croatian_sentence, _SENTENCES, 0)
    shouted = [[w._replace(lemma=w.lemma.upper()) if w.upos == "VERB" else w for w in s] for s in standard]
    vectors, lexicon = scratch / "pretrain" / "standard.pt", scratch / "lexicon.tsv"
    classla_models.write_vectors(vectors, (word.form for sentence in standard for word in sentence))
    lexicon.write_text("more\tmore\tNcfpa\t1\t_\t_\tNOUN Case=Acc\n", encoding="utf-8")
    for package, sentences in (("standard", standard), ("nonstandard", shouted)):
        train, dev = scratch / "train.conllu", scratch / "dev.conllu"
        train.write_text(as_conllu(sentences), encoding="utf-8")
        dev.write_text(as_conllu(sentences[:5]), encoding="utf-8")
        tagger, lemmatiser = (scratch / kind / f"{package}.pt" for kind in ("pos", "lemma"))
        tagging = [*classla_models.TINY_TAGGER.split(), "--batch_size=150"]
        lemmatising = classla_models.TINY_LEMMATISER.split()
        if package == "nonstandard":
            tagging.append(f"--inflectional_lexicon_path={lexicon}")
            lemmatising.append(f"--pos_model_path={tagger}")
        classla_models.train_tagger(tagger, vectors, train, dev, 100, tagging)
        classla_models.train_lemmatiser(lemmatiser, train, dev, 2, lemmatising)
        sizes, seed = classla_models.TINY_TAGGER.split(), len(package)
        parser, recogniser = (scratch / kind / f"{package}.pt" for kind in ("depparse", "ner"))
        seeded.write_parser(parser, vectors, seeded.read_treebank(train), sizes, seed)
        seeded.write_entity_recogniser(recogniser, vectors, seeded.read_treebank(train), sizes[:4], seed)
    for name in (name for name in official_pins() if name.endswith(".pt")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(scratch / name.partition("/")[2].replace("spoken", "standard"), folder / name)


def _write_classifiers(folder: Path, encoder: Path) -> None:
    """They learn to give a text the label that it begins with."""
    texts = [as_text([sentence]) for sentence in treebank(croatian_sentence, _SENTENCES, 0)]
    classifiers.write_tiny_encoder(encoder, [*texts, *GENRES * 20, *TOPICS * 20])
    for attribute, names in (("genre", GENRES), ("topic", TOPICS)):
        labels = [names[number % len(names)] for number in range(len(texts))]
        examples = [(f"{label} {text}", label) for label, text in zip(labels, texts, strict=True)]
        classifiers.fine_tune(
            folder / attribute,
            str(encoder),
            examples,
            names,
            epochs=3,
            learning_rate=0.002,
            subwords=32,
        )
