"""The labelled pages from which the boilerplate model learns.

Slovene has real ones. For the other languages, real prose is put together with the notices of `boilerplate_texts/`.
There a line is a label and a paragraph, in which `{a|b}` gives variants, and a block of `-` lines is a whole page.
"""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import classla_web
from classla_web.read.lines import lines_of
from classla_web.text.alphabets import to_cyrillic, to_latin
from classla_web.text.normalize import normalize

OWN, DOUBTFUL = "-", "?"
LETTERS = "cnlamt"  # the labels of the model's kinds, in their order
FOLDS = 5
WRITTEN = Path(__file__).with_name("boilerplate_texts")

_CRAWLS = {"bg": ("bg",), "hbs": ("bs", "hr", "sr"), "mk": ("mk",), "sl": ("sl",)}
# Files of `text/`. Those of loose sentences show that a paragraph is no teaser just because it changes the subject.
_PROSE = {
    "bg": ("bg.laws", "bg.parseme", "bg.tatoeba", "bg.web-leipzig", "bg.wikipedia-exams"),
    "hbs": ("hbs.tatoeba", "hr.novels-eltec", "hr.parlamint", "hr.web-hr500k", "hr.web-leipzig", "sr.blog-oblac"),
    "mk": ("mk.tatoeba", "mk.web-leipzig", "mk.wikipedia", "mk.wikipedia-exams"),
    "sl": ("sl.novels-eltec", "sl.parlamint", "sl.tatoeba", "sl.web-leipzig"),
}
# Files without boilerplate. Their sentences about the web, comments and rights are the hardest examples of own text.
_EDITED = {
    "bg": ("bg.laws", "bg.wikipedia-exams"),
    "hbs": ("hr.parlamint", "hr.wikipedia-exams", "sr.wikipedia-exams"),
    "mk": ("mk.wikipedia", "mk.wikipedia-exams"),
    "sl": ("sl.parlamint", "sl.parliament"),
}
_LIKE_A_NOTICE = re.compile(
    r"\b(?:web|spletn|internet|mrežn|preglednik|komentar|komentir|autorsk|avtorsk|korisni|uporabni|privatnos"
    r"|веб|уеб|сайт|сајт|интернет|коментар|коментир|авторск|ауторск|корисни|потребител|поверител)"
)
_CUT_ENDINGS = ("...", " ...", "…", " …", " […]", " [...]", "... »", " (...)")
_PAGES_PER_FILE, _HARD_PAGES_PER_FILE, _COPIES_OF_WRITTEN_PAGE = 250, 150, 12
# The crawls are unlabelled, so a sentence that may be a notice is no example of anything.
_MAYBE_NOTICE = re.compile(
    r"(?i)kolačić|piškot|cookie|newsletter|komentar|copyright|©|javascript|pridržan|zadržan|pratite nas|pretplat"
    r"|колачи[ћњ]|бисквитк|коментар|задржани|запазени|не смее да се|следете н|последвайте|абонира|претплат"
)
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?]) (?=[^\W\d])")


class Line(NamedTuple):
    label: str
    text: str
    fold: int  # its wording is scored by a model that has not seen this fold
    weight: float = 1


Page = list[Line]


def rows_of(path: Path) -> list[dict]:
    return [json.loads(line.text) for line in lines_of(path)]


def fold_of(name: str) -> int:
    return crc32(name.encode()) % FOLDS


def slovene_pages(data: Path) -> Iterator[tuple[str, Page]]:
    """Each with its URL. A site lies in one fold."""
    crawl = classla_web.read_documents(data / "crawl" / "ginco-sl.prevert.txt.xz")
    urls = {document.attributes["source_id"]: str(document.attributes["url"]) for document, _ in crawl}
    for row in rows_of(data / "boilerplate" / "ginco-sl.train.jsonl.xz"):
        url, lines = urls[row["id"]], zip(row["labels"], map(normalize, row["paragraphs"]), strict=True)
        fold, weight = fold_of(url.split("/")[2].removeprefix("www.")), min(1, 100 / len(row["labels"]))
        yield url, [Line(label, text, fold, weight) for label, text in lines if text]


def written(path: Path) -> tuple[list[Line], list[Page]]:
    """The notices, and the pages of own text."""
    notices, pages = [], []
    for block in path.read_text("utf-8").strip().split("\n\n"):
        if block.startswith(OWN):
            pages.append([Line(OWN, line[2:], fold_of(block)) for line in block.split("\n")])
        else:
            notices += [Line(line[0], line[2:], fold_of(line)) for line in block.split("\n")]
    return notices, pages


def made_pages(data: Path, language: str) -> Iterator[Page]:
    notices, hard_pages = written(WRITTEN / "train" / f"{language}.txt")
    shares = [2 + min(line.text.count("|"), 10) for line in notices]

    def drawn(count: int) -> Page:
        return [line._replace(text=_variant(line.text)) for line in random.choices(notices, shares, k=count)]

    excerpts = [_stretch(page, 2) for page in hard_pages for _ in range(_COPIES_OF_WRITTEN_PAGE)]
    prose = list(_prose(data, language))
    leads = [line for page in prose for line in page if len(line.text) > 200]
    for page in (*prose, *_hard_prose(data, language), *excerpts, *[[]] * len(notices)):
        page, chance = list(page), random.random()
        if chance < 0.1:  # an ellipsis does not make a teaser
            page = [_trailing_off(line) if random.random() < 0.4 else line for line in page]
        elif chance < 0.16 and sum(len(line.text) for line in page) > 500:
            page += _teasers(leads)
        if not page or random.random() < (0.1 if language == "sl" else 0.45):
            for place in random.choices(
                (0, len(page), random.randint(0, len(page))), (3, 6, 1), k=random.randint(1, 2)
            ):
                page[place:place] = drawn(random.choice((1, 1, 1, 2, 3)))
        spelling = random.choice((str, str, _ekavian, _cyrillic)) if language == "hbs" else str
        yield [line._replace(text=spelling(line.text)) for line in page]


def _prose(data: Path, language: str) -> Iterator[Page]:
    spelling = to_latin if language == "hbs" else str
    for code in _CRAWLS[language]:
        for row in rows_of(data / "genre" / f"hplt-{code}.train.jsonl.xz"):
            # An excerpt begins and ends in mid-sentence.
            sentences = [each for line in row["text"].split("\n") for each in _SENTENCE_END.split(line)[1:-1]]
            if row["flag"] == "ok" and (page := _page(map(spelling, _paragraphs(sentences)), row["id"])):
                yield page
    for name in _PROSE[language]:
        rows = rows_of(data / "text" / f"{name}.jsonl.xz")
        for row in random.choices(rows, k=min(_PAGES_PER_FILE, 4 * len(rows))):
            if page := _page(map(spelling, row["text"].split("\n")), row["id"]):
                if "novels" in name and random.random() < 0.4:
                    yield [_trailing_off(line) if random.random() < 0.3 else line for line in page[:40]]
                else:
                    yield _stretch(page, 1)


def _hard_prose(data: Path, language: str) -> Iterator[Page]:
    spelling = to_latin if language == "hbs" else str
    for name in _EDITED[language]:
        pages = []
        for row in rows_of(data / "text" / f"{name}.jsonl.xz"):
            texts = row["text"].split("\n")
            for index in [index for index, text in enumerate(texts) if _LIKE_A_NOTICE.search(text)][:4]:
                pages.append((row["id"], texts[max(index - random.randint(0, 4), 0) : index + random.randint(1, 4)]))
        for source, texts in random.sample(pages, min(_HARD_PAGES_PER_FILE, len(pages))):
            yield [Line(OWN, text, fold_of(source)) for each in texts if (text := normalize(spelling(each))[:1500])]


def _trailing_off(line: Line) -> Line:
    return line._replace(text=re.sub(r"\.$|(?<=[!?])$", random.choice(("...", "...", "…")), line.text))


def _teasers(leads: list[Line]) -> Page:
    """The beginnings of other texts, all cut in the same way."""
    size, ending = random.randint(90, 200), random.choice(_CUT_ENDINGS)
    return [
        line._replace(label="t", text=line.text[:size].rpartition(" ")[0].rstrip(".,") + ending)
        for line in random.sample(leads, random.randint(3, 8))
    ]


def _paragraphs(sentences: list[str]) -> Iterator[str]:
    while sentences:
        size = random.choice((1, 1, 2, 3, 4))
        yield " ".join(sentences[:size])
        sentences = sentences[size:]


def _page(paragraphs: Iterator[str], name: str) -> Page:
    """Some get a heading, or a few short lines, cut from their own words."""
    texts = [text[:1500] for text in map(normalize, paragraphs) if text and not _MAYBE_NOTICE.search(text)]
    for _ in range(random.choice((0, 1, 1, 2, 4)) * bool(texts)):
        words = random.choice(texts).split()
        start = random.choice((0, random.randrange(len(words))))
        heading = " ".join(words[start : start + random.randint(1, 9)]).rstrip(".,")
        texts.insert(random.choice((0, random.randint(0, len(texts)))), heading[:1].upper() + heading[1:] or "*")
    return [Line(OWN, text, fold_of(str(name))) for text in texts]


def _stretch(page: Page, fewest: int) -> Page:
    size = random.randint(fewest, 12)
    start = random.randint(0, max(len(page) - size, 0))
    return page[start : start + size]


def _variant(template: str) -> str:
    return normalize(re.sub(r"\{(.*?)\}", lambda choices: random.choice(choices[1].split("|")), template))


def _ekavian(text: str) -> str:
    return re.sub("(?<=[bcdmprstvl])i?je(?=[a-zčćšž])", "e", text)


def _cyrillic(text: str) -> str:
    return to_cyrillic(_ekavian(text))
