"""Makes a page of each text of the crawls, mislabels it in each usual way, and sees what `build` keeps.

    evaluate_encodings.py DATA [--every N] [--libraries]

It fails if a kept paragraph is not one of the true text's. --libraries compares decoding libraries instead.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from html import escape, unescape
from pathlib import Path
from random import Random
from typing import NamedTuple

import classla_web
from classla_web.read import pages
from classla_web.read.record import Record
from classla_web.text.alphabets import script_of
from classla_web.text.normalize import normalize

LANGUAGES = ("bg", "bs", "hr", "mk", "sl", "sr")
LEGACY = {"Latin": ("windows-1250", "iso-8859-2"), "Cyrillic": ("windows-1251", "iso-8859-5")}
SOUND, WRONG_LABEL, NO_LABEL, RESAVED = "right label", "wrong label", "no label", "saved garbled"
STRAY = ", stray byte"
STRAY_PLACES = (b"<html>", b"<meta", b"</head>", b"</body>")
NO_MODELS = {"annotator": "none", "genre_model": "none", "topic_model": "none"}


class Trial(NamedTuple):
    kind: str
    way: str
    content: bytes
    label: str
    lines: list[str]

    def content_type(self) -> str:
        return f"text/html; charset={self.label}" if self.label else "text/html"


def trials(lines: list[str]) -> Iterator[Trial]:
    legacy = LEGACY.get(script_of(" ".join(lines)), LEGACY["Latin"])

    def page(encoding: str, label: str) -> bytes:
        body = "".join(f"<p>{escape(line)}</p>\n" for line in lines)
        meta = f'<meta charset="{label}">' if label else ""
        return f"<html><head>{meta}</head><body>{body}</body></html>".encode(encoding, "xmlcharrefreplace")

    for true in ("utf-8", *legacy):
        for label in ("", "utf-8", "windows-1252", *legacy):
            kind = SOUND if label == true else WRONG_LABEL if label else NO_LABEL
            yield Trial(kind, f"{true} as {label or 'nothing'}", page(true, label), label, lines)
            if kind == WRONG_LABEL:
                garbled = page(true, "utf-8").decode(label, "replace").encode()
                yield Trial(RESAVED, f"{true} read as {label}", garbled, "utf-8", lines)
    yield Trial(NO_LABEL, "utf-16 without a mark", page("utf-16-le", ""), "", lines)
    chance = Random(lines[0])
    for kind, true, label in ((SOUND, "utf-8", "utf-8"), (SOUND, legacy[0], legacy[0]), (NO_LABEL, "utf-8", "")):
        for place in STRAY_PLACES:
            byte = chance.randrange(0x80, 0x100)
            if place in (whole := page(true, label)):
                stray = whole.replace(place, b"<!-- %c -->" % byte + place)
                yield Trial(kind + STRAY, f"{true} with {byte:x} before {place.decode()}", stray, label, lines)


def trials_of(data: Path, lang: str, every: int) -> list[Trial]:
    documents = [document for document, _ in classla_web.read_documents(data / f"crawl/{lang}.macocu.xml.xz")]
    return [trial for document in documents[::every] for trial in trials(document.text.split("\n"))]


def warc_record(number: int, trial: Trial) -> bytes:
    http = f"HTTP/1.1 200 OK\r\nContent-Type: {trial.content_type()}\r\n\r\n".encode() + trial.content
    head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: http://{number}.example/{number}\r\n"
    return f"{head}Content-Length: {len(http)}\r\n\r\n".encode() + http + b"\r\n\r\n"


def outcomes(chosen: list[Trial], lang: str) -> Iterator[tuple[Trial, str]]:
    with tempfile.TemporaryDirectory() as folder:
        crawl = Path(folder, "crawl.warc")
        crawl.write_bytes(b"".join(map(warc_record, range(len(chosen)), chosen)))
        options = {"lang": lang, "to": ["jsonl"], "drop_duplicates": False, "jobs": 1, **NO_MODELS}
        corpus = classla_web.build(crawl, Path(folder, "corpus"), **options).corpus
        for row in corpus.texts():
            trial = chosen[int(row["url"].rpartition("/")[2])]
            if wrong := set(row["text"].split("\n")) - set(map(normalize, trial.lines)):
                true_words = set(normalize(" ".join(trial.lines)).split())
                print(
                    lang, trial.kind, trial.way, sorted(set(" ".join(wrong).split()) - true_words)[:5], file=sys.stderr
                )
            yield trial, "kept garbled" if wrong else "kept true"
        for row in corpus.rejected():
            reason = "rejected as garbled" if row["reason"] == "garbled" else "rejected otherwise"
            yield chosen[int(row["url"].rpartition("/")[2])], reason


def decoders() -> dict[str, Callable[[Trial], str]]:
    import cchardet
    import chardet
    import chardetng_py
    import charset_normalizer
    from resiliparse.parse.encoding import detect_encoding

    def by(detect: Callable[[bytes], str | None]) -> Callable[[Trial], str]:
        def decode(trial: Trial) -> str:
            try:
                return trial.content.decode(detect(trial.content) or "utf-8", "replace")
            except LookupError:
                return ""

        return decode

    return {
        "w3lib (ours)": lambda trial: pages.decoded(
            Record("", 1, trial.content, pages.parse, "", trial.content_type())
        ),
        "Resiliparse": by(lambda content: detect_encoding(content, max_len=0)),
        "cchardet": by(lambda content: cchardet.detect(content)["encoding"]),
        "chardetng": by(lambda content: chardetng_py.detect(content, allow_utf8=True)),
        "chardet": by(lambda content: chardet.detect(content, prefer_superset=True)["encoding"]),
        "charset-normalizer": lambda trial: str(charset_normalizer.from_bytes(trial.content).best()),
    }


def compare_libraries(chosen: list[Trial]) -> None:
    chosen = [trial for trial in chosen if trial.kind != RESAVED]
    totals = Counter(trial.kind for trial in chosen)
    for name, decode in decoders().items():
        start = time.process_time()
        texts = list(map(decode, chosen))
        seconds = time.process_time() - start
        right = Counter(t.kind for t, text in zip(chosen, texts, strict=True) if "".join(t.lines) in bare(text))
        shares = ", ".join(f"{kind} {right[kind] / total:.1%}" for kind, total in totals.items())
        print(f"{name}: {shares}; {1000 * seconds / len(chosen):.2f} ms of CPU for each of {len(chosen)} pages")


def bare(page: str) -> str:
    return unescape(page.replace("</p>\n<p>", ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth text")
    parser.add_argument("--libraries", action="store_true")
    options = parser.parse_args()
    if options.libraries:
        compare_libraries([trial for lang in LANGUAGES for trial in trials_of(options.data, lang, options.every)])
        return
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for lang in LANGUAGES:
        for trial, outcome in outcomes(trials_of(options.data, lang, options.every), lang):
            counts[trial.kind][outcome] += 1
    for kind, each in counts.items():
        print(f"{kind}, {each.total():,} pages: {dict(sorted(each.items()))}")
    sys.exit(any(each["kept garbled"] for each in counts.values()))


if __name__ == "__main__":
    main()
