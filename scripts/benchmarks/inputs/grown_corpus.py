"""grown_corpus.py CORPUS TOKENS FOLDER: a large corpus to time searches on, without the cost of tagging it.

Each new text has the attributes of a real one and as many sentences, drawn at random from the whole corpus. No sentence
occurs twice in a shard. The words of rare lemmas get new letters, drawn by Zipf's law, so that the vocabulary keeps
growing as by Heaps' law. It has only the verticals with their registries, the catalogue and the manifest.
"""

import json
import re
import shutil
import sys
from collections import Counter
from itertools import count
from pathlib import Path

import numpy as np
from isal import igzip

SHARD_TOKENS = 1_400_000  # as in a large build
SENTENCES_PER_PARAGRAPH = 4
RARE = 6  # a lemma with no more tokens than this is varied
ZIPF_EXPONENT = 1.45
SUFFIXES = {"sketch": "vert.gz", "cwb": "vrt.gz"}
LETTERS = [b"", *(f"{first}{second}".encode() for first in "bcdfgjklmnprstvz" for second in "aeiou")]
LINE = re.compile(r"(?m)^(\w)(\w{3,})\t(\w)(\w{2,}-.)\t")


def joined(corpus: Path, pattern: str) -> bytes:
    return b"".join(igzip.decompress(path.read_bytes()) for path in sorted(corpus.glob(pattern)))


def sentences_of(vertical: bytes) -> list[bytes]:
    """With a NUL where a rare word and its lemma get new letters."""
    text = vertical.decode()
    counts = Counter(found[3] + found[4] for found in LINE.finditer(text))
    marked = LINE.sub(lambda f: f"{f[1]}\0{f[2]}\t{f[3]}\0{f[4]}\t" if counts[f[3] + f[4]] <= RARE else f[0], text)
    return re.findall(rb"(?s)\n<s [^\n]*\n(.*?</s>)", marked.encode())


def letters(number: int) -> bytes:
    return letters(number // len(LETTERS)) + (LETTERS[number % len(LETTERS)] or b"h") if number else b""


def write(corpus: Path, tokens: int, folder: Path) -> None:
    manifest = json.loads((corpus / "manifest.json").read_bytes())
    formats = [name for name in SUFFIXES if name in manifest["settings"]["to"]]
    listings = list(map(json.loads, joined(corpus, "catalogue/*.gz").splitlines()))
    (folder / "catalogue").mkdir(parents=True)
    for format_name in formats:
        shutil.copytree(corpus / format_name, folder / format_name, ignore=shutil.ignore_patterns("*.gz", "data"))
        real = joined(corpus, f"{format_name}/*.gz")
        texts = list(zip(re.findall(rb'(?m)^<text id="[^"]*"(.*)', real), listings, strict=True))
        paragraph = re.findall(rb'(?m)^<p id="[^"]*"(.*)', real)[0]
        sentences = sentences_of(real)
        lengths = [len(re.findall(rb"\t.*\n", body)) for body in sentences]
        chance, numbers, written, name = np.random.default_rng(0), count(1), 0, manifest["name"].encode()
        for shard in count():
            left, goal = chance.permutation(len(sentences)).tolist(), min(tokens, written + SHARD_TOKENS)
            lines, catalogue = [], []
            while left and written < goal:
                (attributes, listing), text_id = texts[chance.integers(len(texts))], b"%b.%d" % (name, next(numbers))
                size = listing["sentences"]
                drawn, left[-size:] = left[-size:], []
                lines.append(b'<text id="%b"%b' % (text_id, attributes))
                for place, first in enumerate(range(0, len(drawn), SENTENCES_PER_PARAGRAPH), 1):
                    lines.append(b'<p id="%b.%d"%b' % (text_id, place, paragraph))
                    own = enumerate(drawn[first : first + SENTENCES_PER_PARAGRAPH], 1)
                    lines += [b'<s id="%b.%d.%d">\n%b' % (text_id, place, at, sentences[each]) for at, each in own]
                    lines.append(b"</p>")
                lines.append(b"</text>")
                written += (length := sum(map(lengths.__getitem__, drawn)))
                row = listing["attributes"] | {"id": text_id.decode()}
                catalogue.append(json.dumps(listing | {"attributes": row, "tokens": length}) + "\n")
            pieces = b"\n".join([*lines, b""]).split(b"\0")
            new = map(letters, (chance.zipf(ZIPF_EXPONENT, len(pieces) // 2) - 1).tolist())
            pieces[1::2] = [own + piece + own for own, piece in zip(new, pieces[1::2], strict=True)]
            path = folder / format_name / f"{shard:05d}.{SUFFIXES[format_name]}"
            path.write_bytes(igzip.compress(b"".join(pieces), 2))
            (folder / "catalogue" / f"{shard:05d}.jsonl.gz").write_bytes(igzip.compress("".join(catalogue).encode()))
            if written >= tokens:
                break
    manifest["counts"] |= {"tokens": written, **dict.fromkeys(("documents", "texts"), next(numbers) - 1)}
    manifest["settings"]["to"], manifest["shards"] = formats, shard + 1
    (folder / "manifest.json").write_text(json.dumps(manifest))


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
