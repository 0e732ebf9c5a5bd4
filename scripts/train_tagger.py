"""Trains a compact tagger and lemmatiser, writes it into the package and pins it.

python scripts/train_tagger.py DATA bg
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import torch
from pinning import pin
from tagger_training.export import context_graph, encoder_graph
from tagger_training.fit import Trained, fit
from tagger_training.lemmas import learn_lemmas
from tagger_training.lexicon import compile_lexicon
from tagger_training.recipes import RECIPES
from tagger_training.teacher import Encoder
from tagger_training.treebanks import Sentence, Treebank, read_treebank
from tagger_training.unlabelled import unlabelled_sentences

from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.model_file import TaggerModel
from classla_web.annotate.compact.spelling import tagging_spelling
from classla_web.languages import LANGUAGES
from classla_web.models.lock import BUNDLED


def report(name: str, trained: Trained, dev: dict[str, list[Sentence]]) -> None:
    accuracies = (f"{treebank} {trained.accuracy(sentences):.2%}" for treebank, sentences in dev.items())
    print(f"{name}, after {time.process_time():.0f} s, XPOS:", *accuracies, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds treebanks/ and lexicons/")
    parser.add_argument("tagger", choices=RECIPES)
    parser.add_argument("--only-lemmas", action="store_true", help="keep the bundled network")
    arguments = parser.parse_args()
    recipe = RECIPES[arguments.tagger]
    language = LANGUAGES[recipe.language]
    tagger_file, lexicon_file = (BUNDLED / name for name in language.tagger_files)

    def read(name: str) -> list[Sentence]:
        return read_treebank(arguments.data / "treebanks", name, tagging_spelling(language))

    compile_lexicon(arguments.data / "lexicons", recipe.lexicons, lexicon_file)
    pin(lexicon_file.name, "scripts/train_tagger.py", recipe.lexicon_licence)
    lexicon = Lexicon(lexicon_file)
    treebanks = [
        Treebank(variety, recipe.unlike.index(name) + 1 if name in recipe.unlike else 0, read(name))
        for variety, names in recipe.train.items()
        for name in names
    ]
    lemmas = {variety: learn_lemmas(variety, treebanks, lexicon) for variety in recipe.train}
    if arguments.only_lemmas:
        model = replace(TaggerModel.load(tagger_file, []), lemmas=lemmas)
    else:
        torch.set_num_threads(1)
        dev = {name: read(name) for name in recipe.dev}
        if recipe.teacher_epochs:
            teacher = fit(treebanks, lexicon, recipe.teacher_epochs, Encoder())
            report("teacher", teacher, dev)
            treebanks.append(Treebank(language.code, 0, teacher.tagged(unlabelled_sentences(arguments.data, language))))
        trained = fit(treebanks, lexicon, recipe.epochs)
        report("tagger", trained, dev)
        graphs = encoder_graph(trained.network), context_graph(trained.network)
        model = TaggerModel(*graphs, trained.known_buckets, trained.tags, lemmas)
    model.save(tagger_file)
    pin(tagger_file.name, "scripts/train_tagger.py", recipe.licence)


if __name__ == "__main__":
    main()
