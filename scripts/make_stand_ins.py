"""Makes full-size stand-ins for the official models, for scripts/benchmark.py.

They have the formats, the lexicon sizes and the cost of the official models, and no accuracy. They are not for corpora.
"""

import argparse
import json
import lzma
import random
import re
import tempfile
from collections import Counter
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

from classla_web.labels import GENRES, TOPICS
from classla_web.nlp.choice import choose
from classla_web.settings import load_settings
from classla_web.store.installed import Model

# Rows: of Sloleks' 365,000 lemmas, of hrLex, and of the Bulgarian lexicons.
LEXICON_ROWS = {"sl": 9_000_000, "hr": 6_400_000, "bg": 2_500_000}
TREEBANKS = {"sl": "ssj-train", "hr": "set-train", "bg": "btb-dev"}  # for their tags
VECTOR_WORDS = 250_000  # the trainer's default limit
TREEBANK_SENTENCES = 4000
KNOWN_FROM_COUNT = 3  # the lexicon has the words that are this frequent, which are about 95% of a text
GENRE_TEXTS = 400


def lines_of(path: Path) -> list[str]:
    return lzma.decompress(path.read_bytes()).decode().strip("\n").split("\n")


def texts_of(data: Path, lang: str) -> list[str]:
    files = sorted((data / "text").glob(f"{lang}.*.jsonl.xz"))
    return [json.loads(line)["text"] for file in files for line in lines_of(file)]


def make_vectors(path: Path, words: Counter[str], size: int) -> None:
    from stand_ins.classla_models import write_vectors

    padded = [*(word for word, _ in words.most_common()), *map(str, range(size))]
    write_vectors(path, list(dict.fromkeys(padded))[:size])


def make_network(model: Model, vectors: Path, conllu: Path, known: list[str], size: int) -> None:
    from stand_ins import seeded

    treebank = seeded.read_treebank(conllu)
    # Slovene's lexicon is in its tagger, and the others' in their lemmatisers.
    holder = "pos" if model.name.startswith("sl/") else "lemma"
    rows = seeded.lexicon(treebank, known, size if model.kind == holder else 0)
    if model.kind == "pos":
        seeded.write_tagger(model.path, vectors, treebank, list(rows))
    elif model.kind == "lemma":
        seeded.write_lemmatiser(model.path, treebank, rows)
    else:
        write = seeded.write_parser if model.kind == "depparse" else seeded.write_entity_recogniser
        write(model.path, vectors, treebank)


def make_annotator(given: argparse.Namespace, texts: list[str], pool: Executor, scratch: Path) -> list[Future[None]]:
    settings = load_settings(None, {"lang": given.lang, "models": given.folder, "layers": "syntax,entities"})
    vectors, *networks = choose(settings, ["annotate"]).annotator.models
    words = Counter(re.findall(r"\w+", "\n".join(texts).lower()))
    if not vectors.path.exists():
        pool.submit(make_vectors, vectors.path, words, given.vector_words).result()
    source = given.data / "syntax" / given.lang / f"{TREEBANKS[given.lang]}.conllu.xz"
    sentences = islice("\n".join(lines_of(source)).split("\n\n"), TREEBANK_SENTENCES)
    conllu = scratch / "treebank.conllu"
    conllu.write_text("\n\n".join(sentences) + "\n\n", encoding="utf-8")
    known = [word for word, count in words.most_common() if count >= KNOWN_FROM_COUNT]
    size = given.lexicon_rows or LEXICON_ROWS[given.lang]
    missing = (model for model in networks if not model.path.exists())
    return [pool.submit(make_network, model, vectors.path, conllu, known, size) for model in missing]


def make_trained_genre(data: Path, folder: Path) -> None:
    from stand_ins import classifiers

    files = (data / "genre" / f"{name}.train.jsonl.xz" for name in ("hplt-sl", "hplt-bg"))
    rows = [json.loads(line) for file in files for line in lines_of(file)]
    examples = [(row["text"], row["label"]) for row in random.Random(0).sample(rows, GENRE_TEXTS)]
    classifiers.fit_head(folder, "FacebookAI/xlm-roberta-base", examples, GENRES)


def make_seeded_classifier(folder: Path, tokeniser: Path, texts: list[str]) -> None:
    from stand_ins import classifiers

    is_genre = folder.name == "genre"
    classifiers.write_seeded(folder, tokeniser, list(GENRES if is_genre else TOPICS), texts, is_large=not is_genre)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with syntax/, text/ and genre/")
    parser.add_argument("folder", type=Path, help="where the models go; one that is there already is kept")
    parser.add_argument("--lang", choices=LEXICON_ROWS, default="sl")
    parser.add_argument("--lexicon-rows", type=int, help="in place of the real number")
    parser.add_argument("--vector-words", type=int, default=VECTOR_WORDS)
    parser.add_argument("--no-annotator", action="store_true")
    parser.add_argument("--classifiers", nargs="*", choices=("genre", "topic"), default=["genre"])
    parser.add_argument(
        "--tokeniser",
        type=Path,
        help="a folder with XLM-RoBERTa's tokeniser, for classifiers with random weights; "
        "without it, genre is XLM-RoBERTa from the hub, with a fitted head",
    )
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    texts = texts_of(given.data, given.lang)
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(given.jobs) as pool:
        seeded = partial(make_seeded_classifier, tokeniser=given.tokeniser, texts=random.Random(0).choices(texts, k=32))
        folders = [given.folder / name for name in given.classifiers if not (given.folder / name).exists()]
        if not given.tokeniser and given.folder / "topic" in folders:
            parser.error("a topic model needs --tokeniser")
        make = seeded if given.tokeniser else partial(make_trained_genre, given.data)
        tasks = [pool.submit(make, folder) for folder in folders]
        if not given.no_annotator:
            tasks += make_annotator(given, texts, pool, Path(scratch))
        for task in tasks:
            task.result()


if __name__ == "__main__":
    main()
