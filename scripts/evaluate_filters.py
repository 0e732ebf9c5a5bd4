"""Scores the filters of boilerplate, of text that is no language and of garbled text, each through `build`.

python scripts/evaluate_filters.py DATA
"""

import json
import lzma
import sys
import tempfile
from collections import Counter
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from boilerplate_pages import WRITTEN, rows_of, written

import classla_web

NOT_TEXT = ("Non-textual", "HTML Source Code")  # as GINCO's annotators called them
# The model has learnt from none of these files.
EDITED = {
    "bg": ("bg.news-ntrex",),
    "hbs": ("bs.news-ntrex", "hr.news-ntrex", "sr.news-ntrex", "sr.novels-eltec"),
    "mk": ("mk.news-ntrex", "mk.parliament"),
    "sl": ("sl.news-ntrex", "sl.news-senticoref"),
}


class Built(NamedTuple):
    reasons: Counter[str]  # of the rejects
    dropped: list[str]  # the paragraphs of boilerplate


def built(texts: list[str], lang: str) -> Built:
    options = {"annotator": "none", "genre_model": "none", "topic_model": "none", "drop_duplicates": False, "jobs": 1}
    with tempfile.TemporaryDirectory() as folder:
        corpus = classla_web.build([{"text": text} for text in texts], Path(folder, "c"), lang=lang, **options).corpus
        return Built(corpus.counts.rejected, [row["text"] for row in corpus.boilerplate()])


def texts_of(data: Path, name: str) -> list[str]:
    return [row["text"] for row in rows_of(data / "text" / f"{name}.jsonl.xz")]


def words_in(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def notices(data: Path) -> None:
    """Each notice stands once above a news article, and once below another."""
    print("| Language | Notices | Dropped | Paragraphs of articles on cookies | Dropped |\n|---|---|---|---|---|")
    for lang, names in EDITED.items():
        lines, pages = written(WRITTEN / "test" / f"{lang}.txt")
        articles = cycle(text for text in texts_of(data, names[0]) if words_in([text]) >= 75)
        tried = [line.text for line in lines]
        texts = [text for notice in tried for text in (f"{notice}\n{next(articles)}", f"{next(articles)}\n{notice}")]
        own = [line.text for page in pages for line in page]
        texts += ["\n".join(line.text for line in page) for page in pages]
        dropped = Counter(built(texts, lang).dropped)
        share = f"{sum(dropped[text] for text in tried) / (2 * len(tried)):.0%}" if tried else "–"
        print(f"| {lang} | {len(tried)} | {share} | {len(own)} | {sum(dropped[text] for text in own)} |")


def edited_text(data: Path) -> None:
    print("\n| File | Texts | Words dropped as boilerplate | `no_language` | `garbled` |\n|---|---|---|---|---|")
    for lang, names in EDITED.items():
        for name in names:
            reasons, dropped = built(texts := texts_of(data, name), lang)
            share = words_in(dropped) / words_in(texts)
            print(f"| `{name}` | {len(texts)} | {share:.2%} | {reasons['no_language']} | {reasons['garbled']} |")


def ginco(data: Path) -> None:
    suitable = [document.text for document, _ in classla_web.read_documents(data / "crawl/ginco-sl.prevert.txt.xz")]
    unsuitable = json.loads(lzma.decompress((data / "crawl/ginco-sl.nonsuitable.json.xz").read_bytes()))
    print("\n| GINCO's label | Pages | Kept | Rejected |\n|---|---|---|---|")
    for labels in ((), NOT_TEXT, ("Encoding Issues",)):
        pages = [page["paragraphs"] for page in unsuitable if page["primary_level_1"] in labels]
        texts = ["\n".join(each["text"] for each in page) for page in pages] if labels else suitable
        # A build that keeps nothing fails, so a long suitable page goes with them.
        reasons, _ = built([*texts, max(suitable, key=len)], "sl")
        rejected = ", ".join(f"`{reason}` {count}" for reason, count in reasons.most_common())
        print(f"| {', '.join(labels) or 'Suitable'} | {len(texts)} | {len(texts) - reasons.total()} | {rejected} |")


if __name__ == "__main__":
    for evaluation in (notices, edited_text, ginco):
        evaluation(Path(sys.argv[1]))
