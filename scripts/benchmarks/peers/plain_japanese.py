"""plain_japanese.py DATA mobile|timed WARC FOLDER: the two methods with BeautifulSoup, MeCab and Counter.

It knows only the notations and formats that the benchmark's pages use.
"""

import csv
import re
import sys
import tarfile
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from itertools import groupby
from pathlib import Path

import fugashi
import ipadic
from bs4 import BeautifulSoup
from warcio.archiveiterator import ArchiveIterator

CARRIERS = {"docomo": 10, "au": 5, "softbank": 3}
EMOJI = "\U000fe000-\U000fefff"
CHARACTER = re.compile(rb"(?s)[\x81-\x9f\xe0-\xfc].|.")
DATE = re.compile(r"(\d{4})/(\d\d)/\d\d\(.\) \d\d:\d\d")
NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
VOICING = {0x3099: 0x309B, 0x309A: 0x309C}
tagger = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -F '%m ' -U '%m ' -E .")


def normalise(text: str) -> str:
    text = re.sub("[\uff61-\uff9f]+", lambda run: unicodedata.normalize("NFKC", run[0]).translate(VOICING), text)
    return re.sub(r"(?a)\s+", " ", text.translate(NARROW)).strip(" ")


def is_japanese(sentence: str) -> bool:
    return (
        5 < len(sentence) < 1024
        and len(re.findall(f"[\u3040-\u309f{EMOJI}]", sentence)) / len(sentence) >= 0.05
        and len(re.findall(f"[\u3040-\u30ff\u31f0-\u31ff\u3400-\u34bf\u4e00-\u9fff\uf900-\ufaff{EMOJI}]", sentence))
        / len(sentence)
        >= 0.7
    )


def segment(sentence: str) -> list[str]:
    words = []
    for place, piece in enumerate(re.split(f"([{EMOJI}])", sentence)):
        words += [f"<EMOJI_{ord(piece) - 0xFE000:03X}>"] if place % 2 else tagger.parse(piece).split(" ")[:-1]
    return ["<S>", *words, "</S>"]


def lines_of(html: str, breaks: list[str]) -> list[str]:
    soup = BeautifulSoup(html, "lxml")
    for tag in soup(["script", "style"]):
        tag.decompose()
    for tag in soup(breaks):
        tag.insert_before("\n")
    return [line for line in map(normalise, soup.get_text().split("\n")) if line.strip()]


def mobile_sentences(page: bytes, table: dict[bytes, dict[str, str]]) -> Iterator[tuple[str, str]]:
    characters = CHARACTER.findall(page)
    codes = [each for each in characters if each in table]
    if all(code[0] == 0xFB for code in codes):
        return
    votes = Counter(carrier for code in codes for carrier in table[code])
    if not any("softbank" in table[code] for code in codes if code[0] != 0xFB):
        del votes["softbank"]
    carrier = max(CARRIERS, key=votes.__getitem__)
    references = {
        code: b"&#xFE%b;" % table[code].get(carrier, next(iter(table[code].values()))).encode()
        for code in codes
        if code[0] != 0xFB or carrier == "softbank"
    }
    html = b"".join([references.get(each, each) for each in characters]).decode("cp932")
    for line in lines_of(html.replace("\n", " "), ["br", "hr"]):
        yield from ((carrier, sentence.strip(" ")) for sentence in re.findall("[^.!?。]*[.!?。]*", line))


def timed_sentences(page: bytes, url: str) -> Iterator[tuple[str, str]]:
    found = []
    if re.search("blog|article|diary", url):
        for item in BeautifulSoup(page, "xml")("item"):
            month = f"{parsedate_to_datetime(item.pubDate.text):%Y-%m}"
            found += [(month, line) for line in lines_of(f"<p>{item.description.text}", ["br", "p"])[:5]]
    else:
        month, room = "", 0
        for line in lines_of(page.decode(), ["br", "dt", "dd"]):
            if date := DATE.search(line):
                month, room = f"{date[1]}-{date[2]}", 3
            elif room:
                found.append((month, line))
                room -= 1
    return (next(same) for _, same in groupby(found, lambda pair: pair[1]))


def write_counts(sentences: list[list[str]], order: int, least: int, path: Path) -> None:
    counts: Counter[str] = Counter()
    for words in sentences:
        counts.update(map(" ".join, zip(*[words[place:] for place in range(order)], strict=False)))
    kept = sorted(ngram for ngram, count in counts.items() if count >= least)
    path.write_text("".join(f"{ngram}\t{counts[ngram]}\n" for ngram in kept), "utf-8")


def main(data: Path, kind: str, warc: Path, folder: Path) -> None:
    table: dict[bytes, dict[str, str]] = defaultdict(dict)
    with (data / "emoji" / "carrier-codes.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            table[bytes.fromhex(row["shift_jis"])][row["carrier"]] = row["id"]
    slices = defaultdict(list)
    with warc.open("rb") as file:
        for record in ArchiveIterator(file):
            page, url = record.content_stream().read(), record.rec_headers["WARC-Target-URI"]
            for name, sentence in mobile_sentences(page, table) if kind == "mobile" else timed_sentences(page, url):
                if is_japanese(sentence):
                    slices[name].append(segment(sentence))
    frequencies = Counter(word for sentences in slices.values() for words in sentences for word in words)
    known = {word for word, count in frequencies.items() if count >= (20 if kind == "mobile" else 10)}
    for sentences in slices.values():
        sentences[:] = [[word if word in known else "<UNK>" for word in words] for words in sentences]
    if kind == "timed":
        for month, sentences in slices.items():
            least = 2 + (month >= "2006") + (month >= "2008") + (month >= "2009")
            for order in (1, 2, 3):
                write_counts(sentences, order, least, folder / f"{month}.{order}gm")
        return
    for order in range(1, 6):
        with tarfile.open(folder / f"baidu_mobile_corpus_{order}gm.tar.bz2", "w:bz2") as archive:
            for carrier, least in CARRIERS.items():
                path = folder / f"{order}gm-{carrier[0]}.txt"
                write_counts(slices[carrier], order, least, path)
                archive.add(path, path.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
