"""shuffled_corpus.py CORPUS TOKENS FOLDER: a large corpus to time searches on, without the cost of tagging it.

Each new text has the attributes of a real one and about as many sentences, drawn at random from the whole corpus.
No sentence occurs twice in a shard, so neither gzip nor a table of one shard's values gains from the repetition.
It has only the Sketch Engine verticals, the catalogue and the manifest.
"""

import json
import random
import re
import sys
from itertools import count
from pathlib import Path

from isal import igzip

SHARD_TOKENS = 1_400_000  # as in a large build
SENTENCES_PER_PARAGRAPH = 4
LEVEL = 2  # as a build compresses


def write(corpus: Path, tokens: int, folder: Path) -> None:
    manifest = json.loads((corpus / "manifest.json").read_bytes())
    real = b"".join(igzip.decompress(path.read_bytes()) for path in sorted(corpus.glob("sketch/*.vert.gz")))
    listings = b"".join(igzip.decompress(path.read_bytes()) for path in sorted(corpus.glob("catalogue/*.gz")))
    tags = re.findall(rb'(?m)^<text id="[^"]*"(.*)', real)
    texts = list(zip(tags, map(json.loads, listings.splitlines()), strict=True))
    sentences = [(body, len(re.findall(rb"\t.*\n", body))) for body in re.findall(rb"(?s)\n<s [^\n]*\n(.*?</s>)", real)]
    chance, numbers, written, name = random.Random(0), count(1), 0, manifest["name"].encode()
    for part in ("sketch", "catalogue"):
        (folder / part).mkdir(parents=True)
    for shard in count():
        left, lines, goal = chance.sample(sentences, len(sentences)), [], min(tokens, written + SHARD_TOKENS)
        catalogue = []
        while left and written < goal:
            (attributes, listing), text_id = chance.choice(texts), b"%b.%d" % (name, next(numbers))
            lines.append(b'<text id="%b"%b' % (text_id, attributes))
            size = listing["sentences"]
            catalogue.append(
                json.dumps(listing | {"attributes": listing["attributes"] | {"id": text_id.decode()}}) + "\n"
            )
            drawn, left[-size:] = left[-size:], []
            for paragraph, first in enumerate(range(0, len(drawn), SENTENCES_PER_PARAGRAPH), 1):
                lines.append(b'<p id="%b.%d" lang="hbs_lat" quality="good">' % (text_id, paragraph))
                for number, (body, length) in enumerate(drawn[first : first + SENTENCES_PER_PARAGRAPH], 1):
                    lines.append(b'<s id="%b.%d.%d">\n%b' % (text_id, paragraph, number, body))
                    written += length
                lines.append(b"</p>")
            lines.append(b"</text>")
        (folder / "sketch" / f"{shard:05d}.vert.gz").write_bytes(igzip.compress(b"\n".join([*lines, b""]), LEVEL))
        (folder / "catalogue" / f"{shard:05d}.jsonl.gz").write_bytes(igzip.compress("".join(catalogue).encode(), LEVEL))
        if written >= tokens:
            break
    manifest["counts"] |= {"tokens": written, **dict.fromkeys(("documents", "texts"), next(numbers) - 1)}
    manifest["settings"]["to"], manifest["shards"] = ["sketch"], shard + 1
    (folder / "manifest.json").write_text(json.dumps(manifest))


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
