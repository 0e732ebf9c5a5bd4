"""Trains the compact taggers, lemmatisers, parsers and entity recognisers, writes them into the package and pins them.

python scripts/train_taggers.py DATA WORK

With a GPU the teacher is a fine-tuned encoder, and without one a set of LSTMs over a frozen encoder. Each step leaves
its results in WORK, so a run can be repeated from any of them.
"""

import argparse
import math
import shutil
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from pinning import pin
from tagger_training.export import export, token_steps_of
from tagger_training.fit import fit
from tagger_training.frozen_encoder import encode_all
from tagger_training.frozen_teacher import TEACHERS, label_text, train_teacher
from tagger_training.lemmas import learn_lemmas
from tagger_training.lexicon import compile_lexicon, compiled_lexicon
from tagger_training.network import DEVICE
from tagger_training.prepare import prepare
from tagger_training.recipes import RECIPES
from tagger_training.shortcut import Shortcut, fit_shortcut
from tagger_training.silver import settled_tags, silver_text, tag_all
from tagger_training.teacher import teach
from tagger_training.text import load, save

from classla_web.annotate.compact.tagger import Tagger
from classla_web.languages import LANGUAGES
from classla_web.store.lock import BUNDLED

TUNED_ENCODER = "FacebookAI/xlm-roberta-large", "c23d21b0620b635a76227c604d44e43a9f0ee389"
FROZEN_ENCODER = "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
STEPS = ("prepare", "teach", "study", "bundle")
SOURCE = "scripts/train_taggers.py"


def teach_all(work: Path, seconds: float) -> None:
    name, revision = TUNED_ENCODER if DEVICE == "cuda" else FROZEN_ENCODER
    encoder = Path(snapshot_download(name, revision=revision, allow_patterns=["*.json", "model.safetensors"]))
    if DEVICE == "cuda":
        teach(work, encoder, seconds)
        return
    encode_all(work, encoder)
    for teacher in TEACHERS:
        train_teacher(work, teacher, seconds)
    for name in RECIPES:
        label_text(work, name)


def study(work: Path, name: str, seconds: float) -> None:
    recipe, prepared = RECIPES[name], load(work / f"{name}.prepared")
    silver = silver_text(work, name, prepared)
    lexicon = compiled_lexicon(recipe, work)
    save(work / f"{name}.student", fit(*silver, prepared, lexicon, recipe, seconds))


def bundle(work: Path, name: str) -> None:
    recipe = RECIPES[name]
    prepared, student = (load(work / f"{name}.{kind}") for kind in ("prepared", "student"))
    for file, (_, licence) in recipe.lexicons.items():
        shutil.copy(work / file, BUNDLED)
        pin(file, SOURCE, licence)
    language, lexicon = LANGUAGES[recipe.languages[0]], compiled_lexicon(recipe, work)
    files = [language.tagger_files[0], language.layers_file]
    settled = settled_tags(*silver_text(work, name, prepared))
    steps, details = token_steps_of(student), (prepared["relations"], settled, language.tagset)
    export(student, Shortcut(steps, []), *details, *(BUNDLED / file for file in files))
    readings, rows, tags = tag_all(prepared["raw"], Tagger(BUNDLED / files[0], language.tagset), lexicon)
    export(student, fit_shortcut(rows, tags, steps), *details, *(BUNDLED / file for file in files))
    for variety in sorted({LANGUAGES[code].classla for code in recipe.languages}):
        files.append(LANGUAGES[variety].tagger_files[1])
        np.savez_compressed(BUNDLED / files[-1], **vars(learn_lemmas(variety, prepared["lemmas"], readings, lexicon)))
    for file in files:
        pin(file, SOURCE, recipe.licence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds treebanks/, text/, lexicons/ and the rest")
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--models", nargs="+", choices=RECIPES, default=RECIPES, help="the teacher needs all")
    parser.add_argument("--seconds", type=float, default=math.inf, help="fit each training into this time")
    arguments = parser.parse_args()
    data, work, steps = arguments.data, arguments.work, arguments.steps
    work.mkdir(parents=True, exist_ok=True)
    for name in arguments.models if "prepare" in steps else ():
        compile_lexicon(data / "lexicons", RECIPES[name], work)
        save(work / f"{name}.prepared", prepare(data, RECIPES[name]))
    if "teach" in steps:
        teach_all(work, arguments.seconds)
    for name in arguments.models:
        if "study" in steps:
            study(work, name, arguments.seconds)
        if "bundle" in steps:
            bundle(work, name)


if __name__ == "__main__":
    main()
