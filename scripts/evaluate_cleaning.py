"""Scores the language filter, the variety labels and the finding of duplicates, each through `build`.

python scripts/evaluate_cleaning.py DATA
"""

import json
import random
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any

from identifier_texts import ROMANISATIONS

import classla_web
from classla_web.read.lines import lines_of
from classla_web.text.alphabets import to_cyrillic, to_latin

SERBO_CROATIAN = ("bs", "cnr", "hr", "sr", "sr-Cyrl")
CLOSE_PAIRS = {"bg": ("mk", "ru", "uk", "sr-Cyrl"), "mk": ("bg", "sr-Cyrl"), "sl": ("hr",), "sr": ("mk", "sl")}
# Labelled by the crawl, and longer than any test paragraph: it makes the text one of the corpus's language.
HOST = " ".join(f"Da se na čaši{n} vidi{n}." for n in range(160))
UNLABELLED = {"drop_duplicates": False, "genre_model": "none", "topic_model": "none"}

Rows = list[dict[str, Any]]


def built(documents: Iterable[str], lang: str, **options: Any) -> tuple[Rows, Rows]:
    """The kept texts and the rejects. A document is the inside of its element, and its id is its place."""
    with tempfile.TemporaryDirectory() as folder:
        crawl = Path(folder, "crawl.xml")
        crawl.write_text("".join(f'<doc id="{n}">\n{inside}</doc>\n' for n, inside in enumerate(documents)), "utf-8")
        options |= {"annotator": "none", "jobs": 1, "min_words": 0, "min_paragraph_chars": 0, "keep_boilerplate": True}
        corpus = classla_web.build(crawl, Path(folder, "corpus"), lang=lang, **options).corpus
        return list(corpus.texts()), list(corpus.rejected())


def paragraphs(text: str, lang: str = "") -> str:
    return "".join(f'<p lang="{lang}">{escape(line)}</p>\n' for line in text.split("\n"))


def test_texts(paths: Iterable[Path]) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for path in sorted(paths):
        for row in (json.loads(line.text) for line in lines_of(path)):
            texts[row["lang"]] += [line for line in row["text"].split("\n") if len(line) >= 70]
    return texts


def language_filter(data: Path) -> None:
    texts = test_texts((data / "langid").glob("*.test.jsonl.xz"))
    texts["sr-Cyrl"] = [to_cyrillic(to_latin(text)) for text in texts["sr"]]
    labels = [label for label, group in texts.items() for _ in group]
    totals = Counter(labels)
    print("| `--lang` | In-language kept | Foreign dropped | Of close languages |\n|---|---|---|---|")
    for lang, close in CLOSE_PAIRS.items():
        documents = (paragraphs(HOST, lang) + paragraphs(text) for group in texts.values() for text in group)
        rows, _ = built(documents, lang, **UNLABELLED)
        kept = Counter(labels[int(row["source_id"])] for row in rows if "\n" in row["text"])
        own = SERBO_CROATIAN if lang in SERBO_CROATIAN else (lang,)
        foreign = [label for label in totals if label not in own]
        own_kept, own_total, foreign_kept, foreign_total = (
            sum(counts[label] for label in group) for group in (own, foreign) for counts in (kept, totals)
        )
        print(
            f"| {lang} | {own_kept / own_total:.2%} of {own_total:,}",
            f"| {1 - foreign_kept / foreign_total:.2%} of {foreign_total:,} |",
            ", ".join(f"{label} {1 - kept[label] / totals[label]:.2%}" for label in close) + " |",
        )


def romanised(data: Path) -> None:
    texts = test_texts((data / "langid").glob("*.test.jsonl.xz"))
    print("\n| Typed in Latin letters | Paragraphs | Dropped from hr | Dropped from sl |\n|---|---|---|---|")
    for code, habits in ROMANISATIONS.items():
        typed = [text.lower().translate(habits[n % len(habits)]) for n, text in enumerate(texts[code])]
        print(f"| {code} | {len(typed):,} |", end="")
        for lang in ("hr", "sl"):
            rows, _ = built((paragraphs(HOST, lang) + paragraphs(text) for text in typed), lang, **UNLABELLED)
            whole = sum("\n" in row["text"] for row in rows)
            print(f" {1 - whole / len(typed):.2%} |", end="")
        print()


def varieties(data: Path) -> None:
    print("\n| Set | Paragraphs per text | Texts | Labelled | Right among those |\n|---|---|---|---|---|")
    for name in ("dslcc2-a", "macocu"):
        texts = test_texts([data / "langid" / f"{name}.test.jsonl.xz"])
        for size in (1, 5):
            joined = [
                (label, "\n".join(texts[label][start : start + size]))
                for label in ("bs", "hr", "sr")
                for start in range(0, len(texts[label]) - size + 1, size)
            ]
            rows, _ = built((paragraphs(text, "hbs") for _, text in joined), "sr", drop_duplicates=False)
            right = [row["variety"] == joined[int(row["source_id"])][0] for row in rows if row["variety"] != "none"]
            print(f"| `{name}.test` | {size} | {len(rows):,} | {len(right) / len(rows):.1%}", end=" ")
            print(f"| {sum(right) / len(right):.1%} |")


def duplicates(data: Path) -> None:
    crawl = classla_web.read_documents(data / "crawl" / "ginco-sl.prevert.txt.xz")
    texts = [document.text for document, _ in crawl]
    vocabulary = [word for text in texts for word in text.split() if word.isalpha()]
    chance = random.Random(0)

    def changed(text: str) -> str:
        words = text.split()
        for place in chance.sample(range(len(words)), round(0.05 * len(words))):
            words[place] = chance.choice(vocabulary)
        return " ".join(words)

    long_enough = [text for text in texts if len(text.split()) >= 75]
    _, rejects = built((paragraphs(text, "sl") for text in [*texts, *map(changed, long_enough)]), "sl")
    rejects = [row for row in rejects if row["reason"] == "duplicate"]
    merged = [row for row in rejects if int(row["source_id"]) < len(texts)]
    print(f"\nFound {len(rejects) - len(merged)} of {len(long_enough)} copies with 5% of their words changed.")
    print(f"Of the {len(texts):,} originals, {len(merged)} were taken for duplicates.")
    for row in merged:
        original = texts[int(row["duplicate_of"].rpartition(".")[2]) - 1]
        print(f"- {row['detail']}\n  {texts[int(row['source_id'])][:300]!r}\n  {original[:300]!r}")


if __name__ == "__main__":
    for evaluation in (language_filter, romanised, varieties, duplicates):
        evaluation(Path(sys.argv[1]))
