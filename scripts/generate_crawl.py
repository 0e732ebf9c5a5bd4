"""Writes a Bulgarian crawl of any size for benchmarks, in which no text repeats.

    python scripts/generate_crawl.py [--later] DATA TOKENS crawl.xml.zst

Sentences follow the treebank's patterns. Their nouns, verbs and adjectives are drawn from the lexicon's forms with
the same tag, by Zipf's law, so that new words keep coming as they do on the web. `--later` draws other texts.
"""

import sys
from collections import defaultdict
from html import escape
from itertools import pairwise
from pathlib import Path

import numpy as np
from xopen import xopen

from classla_web.read.lines import lines_of
from classla_web.train.treebanks import read_treebank

ZIPF_OFFSET = 3
SENTENCES_PER_STEP = 30_000
SENTENCES_PER_PARAGRAPH, PARAGRAPHS_PER_TEXT = 4, 8  # on average: about 450 tokens, as in the real crawl


def forms_by_tag(folder: Path) -> dict[str, list[str]]:
    cells = defaultdict(list)
    for line in lines_of(folder / "bg-bgoffice.paradigms.tsv.xz"):
        paradigm, *cell = line.text.split("\t")
        cells[paradigm].append(cell)
    forms = defaultdict(list)
    for line in lines_of(folder / "bg-bgoffice.lemmas.tsv.xz"):
        _, stem, paradigm = line.text.split("\t")
        for prefix, suffix, tag in cells[paradigm]:
            forms[tag].append(prefix + stem + suffix)
    return forms


def generate(data: Path, tokens: int, target: Path, seed: int) -> None:
    chance = np.random.default_rng(seed)
    sentences = read_treebank(data / "treebanks/bg/btb-train.conllu.xz", checked=False).sentences_of_words()
    words = [word for sentence in sentences for word in sentence]
    lengths = np.array([len(sentence) for sentence in sentences])
    starts = np.cumsum(lengths) - lengths
    # Each slot of a pattern draws from one stretch of `pool`: its tag's forms, or only its own word.
    pool, stretches = [], {}
    for tag, forms in forms_by_tag(data / "lexicons").items():
        stretches[tag] = len(pool), len(forms)
        pool += [" " + forms[place] for place in chance.permutation(len(forms))]
    slots = []
    for word in words:
        if word.upos in ("NOUN", "VERB", "ADJ") and word.form.islower() and word.xpos in stretches:
            slots.append(stretches[word.xpos])
        else:
            slots.append((len(pool), 1))
            pool.append(("" if word.form in ".,!?:;" else " ") + escape(word.form, quote=False))
    (firsts, sizes), pieces = np.array(slots).T, np.array(pool, object)

    written = texts = 0
    with xopen(target, "wt", encoding="utf-8", threads=0) as file:
        while written < tokens:
            chosen = chance.integers(len(sentences), size=min(SENTENCES_PER_STEP, (tokens - written) // 13 + 1))
            ends = np.cumsum(lengths[chosen])
            places = np.arange(ends[-1]) + np.repeat(starts[chosen] + lengths[chosen] - ends, lengths[chosen])
            ranks = ZIPF_OFFSET * ((1 + sizes[places] / ZIPF_OFFSET) ** chance.random(len(places)) - 1)
            drawn = pieces[firsts[places] + ranks.astype(np.intp)].tolist()
            cuts = [0, *ends[chance.random(len(ends)) < 1 / SENTENCES_PER_PARAGRAPH].tolist()]
            while len(cuts) > 1:
                count = min(int(chance.integers(3, 2 * PARAGRAPHS_PER_TEXT - 2)), len(cuts) - 1)
                texts += 1
                file.write(
                    f'<doc id="{texts}" title="Текст {texts}" url="https://site{texts % 997}.example/{texts}">\n'
                )
                for start, end in pairwise(cuts[: count + 1]):
                    file.write(f"<p>\n{''.join(drawn[start:end]).strip()}\n</p>\n")
                file.write("</doc>\n")
                cuts = cuts[count:]
            written += len(drawn)


if __name__ == "__main__":
    generate(Path(sys.argv[-3]), int(float(sys.argv[-2])), Path(sys.argv[-1]), int("--later" in sys.argv))
