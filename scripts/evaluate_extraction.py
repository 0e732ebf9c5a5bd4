"""Scores the text, titles and dates read from pages, beside trafilatura and jusText.

    evaluate_extraction.py HARVEST TRAFILATURA [--half tuning]

The two folders are checkouts of github.com/fhgr/harvest and github.com/adbar/trafilatura. Each set is halved by the
CRC-32 of a page's host, so that no site is in both halves. Change the rules by the tuning half alone.
"""

import argparse
import json
import re
import time
import zlib
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from classla_web.read import pages
from classla_web.read.record import Record

HALVES = ("tuning", "held-out")
MIN_POST_TRIGRAMS = 6


class Sample(NamedTuple):
    url: str
    content: bytes
    gold: Any


class Found(NamedTuple):
    text: str
    title: str = ""
    date: str = ""


def half_of(sample: Sample) -> str:
    return HALVES[zlib.crc32((urlsplit(sample.url).hostname or sample.url).removeprefix("www.").encode()) % 2]


def forums(harvest: Path) -> list[Sample]:
    entries = [json.loads(path.read_bytes()) for path in sorted(harvest.glob("corpus/goldDocuments/*.json"))]
    return [
        Sample(
            entry["url"],
            entry["html"].encode("utf-8-sig"),  # the mark overrules a declaration that is no longer true
            [post["post_text"]["surface_form"] for post in entry["gold_standard_annotation"]],
        )
        for entry in entries
    ]


def articles(trafilatura: Path) -> list[Sample]:
    samples = []
    for url, gold in json.loads((trafilatura / "tests/evaldata.json").read_bytes()).items():
        places = (trafilatura / "tests" / folder / gold["file"] for folder in ("cache", "eval"))
        samples.append(Sample(url, next(filter(Path.exists, places)).read_bytes(), gold))
    return samples


def ours(content: bytes) -> Found:
    document, _ = Record("", 1, content, pages.parse).parse()
    return Found(document.text, *(str(document.attributes.get(name, "")) for name in ("title", "date")))


def by_trafilatura(content: bytes, **options: bool) -> Found:
    import trafilatura

    return Found(trafilatura.extract(content, **options) or "")


def by_justext(content: bytes) -> Found:
    import justext

    stoplist = frozenset().union(*map(justext.get_stoplist, ("English", "German", "French")))
    return Found("\n".join(each.text for each in justext.justext(content, stoplist) if not each.is_boilerplate))


def metadata_by_trafilatura(content: bytes) -> Found:
    import trafilatura

    found = trafilatura.extract_metadata(content)
    return Found("", found.title or "", found.date or "")


def trigrams(text: str) -> list[tuple[str, str, str]]:
    words = re.findall(r"\w+", text.lower())
    return list(zip(words, words[1:], words[2:], strict=False))


def score_posts(samples: list[Sample], results: list[Found]) -> str:
    counts: Counter[str] = Counter()
    for sample, found in zip(samples, results, strict=True):
        kept, posts = set(trigrams(found.text)), [set(trigrams(post)) for post in sample.gold]
        shares = [len(post & kept) / len(post) for post in posts if len(post) >= MIN_POST_TRIGRAMS]
        counts.update(posts=len(shares), half=sum(s >= 0.5 for s in shares), whole=sum(s >= 0.9 for s in shares))
        counts.update(kept=len(kept), inside=len(kept & set().union(*posts)))
    return (
        f"{counts['half']} of {counts['posts']} posts ({counts['whole']} to nine tenths), "
        f"precision {counts['inside'] / counts['kept']:.3f}"
    )


def spaced(text: str) -> str:
    return " ".join(text.split())


def score_passages(samples: list[Sample], results: list[Found]) -> str:
    counts: Counter[tuple[str, bool]] = Counter()
    for sample, found in zip(samples, results, strict=True):
        text = spaced(found.text)
        counts.update((side, spaced(each) in text) for side in ("with", "without") for each in sample.gold[side])
    right, missed, wrong = counts["with", True], counts["with", False], counts["without", True]
    return (
        f"precision {right / (right + wrong):.3f}, recall {right / (right + missed):.3f}, "
        f"F1 {2 * right / (2 * right + missed + wrong):.3f}"
    )


def score_metadata(samples: list[Sample], results: list[Found]) -> str:
    scores = []
    for name in ("title", "date"):
        pairs = [(getattr(f, name), spaced(s.gold.get(name) or "")) for s, f in zip(samples, results, strict=True)]
        counts = Counter("right" if a == gold else "wrong" if a else "absent" for a, gold in pairs if gold)
        scores.append(f"{name}s {counts['right']} right, {counts['wrong']} wrong, {counts['absent']} absent")
    return "; ".join(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("harvest", type=Path)
    parser.add_argument("trafilatura", type=Path)
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    peers = {"trafilatura": by_trafilatura, "jusText": by_justext}
    more = {"trafilatura, no comments": lambda content: by_trafilatura(content, include_comments=False)}
    for title, samples, others, score in (
        ("forums", forums(options.harvest), peers, score_posts),
        ("articles", articles(options.trafilatura), peers | more, score_passages),
        ("metadata", articles(options.trafilatura), {"trafilatura": metadata_by_trafilatura}, score_metadata),
    ):
        for half in [options.half] if options.half else HALVES:
            chosen = [sample for sample in samples if half_of(sample) == half]
            for name, extract in ({"classla-web": ours} | ({} if options.no_peers else others)).items():
                start = time.process_time()
                results = [extract(sample.content) for sample in chosen]
                seconds = time.process_time() - start
                print(
                    f"{title}, {half} ({len(chosen)} pages), {name}: {score(chosen, results)}; {seconds:.1f} s of CPU"
                )


if __name__ == "__main__":
    main()
