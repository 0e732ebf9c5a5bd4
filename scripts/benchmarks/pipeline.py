"""`nlp.pipe` over single sentences, beside `annotate` on the same text and beside spaCy, for speed and accuracy.

The peer needs `--spacy-python`, of an environment with spaCy and its sl_core_news_md and hr_core_news_md.
"""

import random
from collections.abc import Iterator
from pathlib import Path

import classla_web
from classla_web.corpus.corpus import stored_in
from classla_web.document import joined
from classla_web.formats.conllu import ConlluReader
from classla_web.nlp.conll18 import conll18_scores, raw_paragraphs

from .harness import Bench, Comparison, api, cli, script, timed

SENTENCES, PEER_SENTENCES = 50_000, 10_000
_LONGEST_SENTENCE = 1000  # characters; a longer one is a list or a table
_TREEBANKS = {"sl": "ssj-test", "hr": "set-test"}
_MEASURES = ("Tokens", "Sentences", "UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS")
_PIPE = """
nlp = classla_web.load({lang!r}, layers={layers!r})
with open({path!r}, encoding="utf-8") as lines:
    print(sum(len([token.lemma for token in doc]) for doc in nlp.pipe(line.rstrip() for line in lines)))
"""


def run(bench: Bench) -> Iterator[Comparison | str]:
    for lang in _TREEBANKS:
        path, for_peer = _sentences(bench, lang)
        for layers in ("", "syntax,entities"):
            by_cli = timed(cli("annotate", path, "--lang", lang, "--jobs", 1, "--layers", layers))
            by_api = timed(api(_PIPE.format(lang=lang, layers=layers, path=str(path))))
            job = f"`{lang}`, {'with both layers' if layers else 'tags and lemmas'}"
            yield Comparison(job, int(by_api.stdout), "tokens", by_cli, by_api)
            yield f"- {job}: `pipe` has {by_cli.cpu_seconds / by_api.cpu_seconds:.0%} of the speed of `annotate`."
            if bench.spacy_python:
                by_api = timed(api(_PIPE.format(lang=lang, layers=layers, path=str(for_peer))))
                peer = timed(_spacy(bench, "count" if layers else "count-tags", lang, for_peer))
                yield Comparison(job, int(by_api.stdout), "tokens", None, by_api, "spaCy", peer)
    yield f"\n| From raw text | {' | '.join(_MEASURES)} |\n" + "|---" * (1 + len(_MEASURES)) + "|"
    for lang, name in _TREEBANKS.items():
        treebank = bench.data / "syntax" / lang / f"{name}.conllu.xz"
        ours = classla_web.evaluate_models(treebank, lang, raw=True, layers="syntax")
        yield _row(f"`{lang}` `{name}`", {measure: score.value for measure, score in ours.items()})
        if bench.spacy_python:
            yield _row("spaCy", _spacy_scores(bench, lang, treebank))


def _sentences(bench: Bench, lang: str) -> tuple[Path, Path]:
    """Distinct real sentences, shuffled, one to a line; and the first of them, for spaCy."""
    documents = classla_web.read_documents(sorted((bench.data / "text").glob(f"{lang}.*.jsonl.xz")))
    paragraphs, chance = [paragraph.text for each, _ in documents for paragraph in each.paragraphs], random.Random(0)
    chance.shuffle(paragraphs)
    found = set[str]()
    for doc in classla_web.load(lang).pipe(paragraphs):
        found.update(each.text for each in doc.sentences if len(each.text) <= _LONGEST_SENTENCE)
        if len(found) >= SENTENCES:
            break
    sentences, paths = chance.sample(sorted(found), len(found)), (bench.fresh(), bench.fresh())
    for path, count in zip(paths, (SENTENCES, PEER_SENTENCES), strict=True):
        path.write_text("\n".join(sentences[:count]), "utf-8")
    return paths


def _spacy(bench: Bench, job: str, lang: str, path: Path) -> list[str]:
    return script("benchmarks/peers/spacy_pipe.py", job, lang, path, python=bench.spacy_python)


def _spacy_scores(bench: Bench, lang: str, treebank: Path) -> dict[str, float]:
    gold = joined([run.annotated()[1] for run in stored_in(treebank, 1 << 21)])
    raw = bench.fresh()
    raw.write_text("\n".join(raw_paragraphs(gold)), "utf-8")
    _, theirs = ConlluReader().annotated([timed(_spacy(bench, "conllu", lang, raw)).stdout.encode()])
    return conll18_scores(gold, theirs)


def _row(name: str, scores: dict[str, float]) -> str:
    return f"| {name} | " + " | ".join(f"{100 * scores[measure]:.1f}" for measure in _MEASURES) + " |"
