"""What each compact model is trained on. Paths are under the data folder, without their suffixes."""

from dataclasses import dataclass
from typing import NamedTuple

TAGS, TREES, NAMES = "tags", "trees", "names"
# Sets that follow older or other guidelines teach the language, but not their conventions.
STYLES = ("", "old tags", "old trees", "legal", "speech", "fiction")


class Source(NamedTuple):
    path: str
    layers: tuple[str, ...]
    weight: float = 1  # how often the teacher sees a sentence in one epoch
    style: str = ""
    held_out: float = 0  # the share of its sentences, at its end, that serves as a dev set

    @property
    def language(self) -> str:
        return self.path.split("/")[1]


@dataclass(frozen=True)
class Recipe:
    languages: tuple[str, ...]  # whose raw text it learns from; the first decides spelling and tokens
    sources: tuple[Source, ...]
    lexicons: dict[str, tuple[tuple[str, ...], str]]  # by file: its tables, and its licence
    licence: str
    features: int  # rows of the embedding table
    memory: int  # of the tagger's LSTM, in each direction
    depth: int  # its layers


RECIPES = {
    "bg": Recipe(
        ("bg",),
        (
            Source("treebanks/bg/btb-train", (TAGS,), 1.5),
            Source("syntax/bg/btb-dev", (TAGS, TREES), 5, held_out=0.3),
            Source("entities/bg/bsnlp19-train", (NAMES,), 0.5, held_out=0.05),
        ),
        {
            "lexicon-bg-apertium.json.gz": (("bg-apertium",), "GPL-3.0-only"),
            "lexicon-bg-bgoffice.json.gz": (("bg-bgoffice",), "GPL-2.0-only"),
        },
        "CC-BY-NC-SA-3.0",
        features=100_000,
        memory=64,
        depth=2,
    ),
    "mk": Recipe(
        ("mk",),
        (
            Source("treebanks/mk/setimes-train", (TAGS,), 4),
            Source("treebanks/mk/mte1984-train", (TAGS,), 3, "fiction"),
            Source("treebanks/mk/setimes-dev", (TAGS,), held_out=1),
        ),
        {"lexicon-mk.json.gz": (("mk",), "GPL-3.0-only AND ODbL-1.0 AND CC-BY-SA-4.0")},
        "CC-BY-NC-SA-4.0",
        features=80_000,
        memory=64,
        depth=1,
    ),
    "sl": Recipe(
        ("sl",),
        (
            Source("treebanks/sl/ssj500k-train", (TAGS,)),
            Source("treebanks/sl/suk-train", (TAGS, NAMES), 1.2),
            Source("treebanks/sl/janes-train", (TAGS,), 0.8),
            Source("syntax/sl/sst-train", (TAGS, TREES), 0.6, "speech"),
            Source("syntax/sl/ssj-train", (TREES,), 1.2, "old trees"),
            Source("syntax/sl/elexis-train", (TREES,), 2),
            Source("syntax/sl/ssj-dev", (TAGS, TREES), 3, held_out=0.5),
            Source("entities/sl/ssj500k-train", (NAMES,), 0.6, held_out=0.08),
            Source("treebanks/sl/janes-dev", (TAGS, NAMES), held_out=1),
        ),
        {"lexicon-sl.json.gz": (("sl",), "LGPL-2.1-only AND Apache-2.0 AND ODbL-1.0 AND CC-BY-SA-4.0")},
        "CC-BY-NC-SA-4.0",
        features=160_000,
        memory=64,
        depth=1,
    ),
    "hbs": Recipe(
        ("hr", "bs", "cnr", "sr"),
        (
            Source("treebanks/hr/hr500k-train", (TAGS,), 1.6),
            Source("treebanks/hr/reldi-train", (TAGS,)),
            Source("treebanks/hr/sethr-train", (TAGS,), 0.5, "old tags"),
            Source("treebanks/hr/sethrwebnews-train", (TAGS,), 0.8, "old tags"),
            Source("syntax/hr/set-dev", (TAGS, TREES), 3, held_out=0.4),
            Source("syntax/hr/set-train", (TAGS, TREES), 1, "old trees"),
            Source("syntax/hr/parseme-train", (TREES,), 0.8, "old trees"),
            Source("entities/hr/hr500k-train", (NAMES,), 0.6, held_out=0.05),
            Source("treebanks/hr/reldi-dev", (TAGS, NAMES), held_out=1),
            Source("syntax/sr/set-train", (TAGS, TREES), 1.5),
            Source("treebanks/sr/reldi-train", (TAGS,)),
            Source("treebanks/sr/comtext-train", (TAGS,), 0.4, "legal"),
            Source("treebanks/sr/comtextije-train", (TAGS,), 0.1, "legal"),
            Source("entities/sr/set-train", (NAMES,)),
            Source("syntax/sr/set-dev", (TAGS, TREES), held_out=1),
            Source("entities/sr/set-dev", (NAMES,), held_out=1),
        ),
        {"lexicon-hbs.json.gz": (("hr", "sr"), "CC-BY-SA-4.0 AND Apache-2.0 AND ODbL-1.0")},
        "CC-BY-NC-SA-4.0",
        features=220_000,
        memory=96,
        depth=2,
    ),
}

# How often a student sees a sentence, by the kind of text: little of the raw text is from the web.
TEXT_WEIGHTS = {
    "treebank": 3,
    "crawl": 2,
    "web": 1.5,
    "news": 1.5,
    "parliament": 0.6,
    "parlamint": 0.6,
    "novels": 0.6,
    "laws": 0.4,
}
