"""Web and news sentences for a teacher to label."""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import classla_web
from classla_web.annotate.compact.spelling import tagging_spelling
from classla_web.annotate.tokenisers import standard_tokeniser
from classla_web.document import Analysis
from classla_web.languages import LANGUAGES, Language
from classla_web.read.lines import lines_of
from classla_web.text.normalize import normalize

from .treebanks import Sentence, read_treebank

SHARED_WORDS = 6  # a sentence that shares so many in a row with a dev or test set is left out
SENTENCE_LENGTHS = range(3, 100)


def unlabelled_sentences(data: Path, language: Language) -> list[Sentence]:
    codes = [code for code, sister in LANGUAGES.items() if sister.tagger == language.tagger]
    spelling = tagging_spelling(language)
    held_out = {
        stretch
        for code in codes
        for path in (data / "treebanks" / code).glob("*.conllu.xz")
        if "-train" not in path.name
        for sentence in read_treebank(path.parent, path.name.partition(".")[0], spelling)
        for stretch in _stretches(sentence)
    }
    paragraphs = dict.fromkeys(filter(None, map(normalize, _paragraphs(data, codes))))
    tokens = standard_tokeniser(language).tokenise(list(paragraphs))
    words = [Analysis(spelling(form), "", "", "", "") for form in tokens.forms]
    sentences = (words[start:end] for start, end in pairwise([0, *tokens.sentence_ends.tolist()]))
    return [each for each in sentences if len(each) in SENTENCE_LENGTHS and held_out.isdisjoint(_stretches(each))]


def _paragraphs(data: Path, codes: list[str]) -> Iterator[str]:
    for code in codes:
        for crawl in (data / "crawl").glob(f"{code}.macocu.xml.xz"):
            for document, _ in classla_web.read_documents(crawl):
                yield from (paragraph.text for paragraph in document.paragraphs)
    for path in sorted((data / "langid").glob("*.train.jsonl.xz")):
        rows = (json.loads(line.text) for line in lines_of(path))
        yield from (row["text"] for row in rows if row["lang"] in codes)


def _stretches(sentence: Sentence) -> list[tuple[str, ...]]:
    forms = [word.form.lower() for word in sentence if word.form.isalpha()]
    return [tuple(forms[start : start + SHARED_WORDS]) for start in range(max(1, len(forms) - SHARED_WORDS + 1))]
