"""The text with the teacher's labels, as a student learns from it."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.network import Pieces, Rows
from classla_web.annotate.compact.spelling import Tag
from classla_web.annotate.compact.tagger import OPEN_WORD, Tagger
from classla_web.annotate.compact.word_features import word_features

from .text import Text, load

FEWEST_USES_TO_SETTLE, SETTLED_SHARE = 60, 0.997
COMPARED_SHARE = 0.02
SAMPLED_TOKENS = 3_000_000


def silver_text(work: Path, name: str, prepared: dict[str, Any]) -> tuple[Text, list[Tag]]:
    text = load(work / f"{name}.silver")
    if name != "mk":
        return text, prepared["tags"]
    _tag_by_spelling(text, prepared)
    return _with_adjective_classes(text, prepared)


def _tag_by_spelling(text: Text, prepared: dict[str, Any]) -> None:
    """The Macedonian treebanks have too few foreign words, abbreviations and names to teach them."""
    numbers = {xpos: number for number, (xpos, _, _) in reversed(list(enumerate(prepared["tags"])))}
    raw, labels = prepared["raw"], text.tokens["tag"]
    uses = Counter(dict(zip(raw.forms, np.bincount(raw.words).tolist(), strict=True)))
    for xpos, pattern in (("Xf", r"(?![ivx]+$)[a-z]{2,}"), ("Y", r"([^\W\d_]+\.)+"), ("Ao-ms-n", r"\d+\.")):
        labels[np.array([bool(re.fullmatch(pattern, form)) for form in text.forms])[text.words]] = numbers[xpos], 0, 0
    is_name = np.array([form.istitle() and uses[form] >= 30 * uses[form.lower()] + 10 for form in text.forms])
    as_name = np.array([numbers.get(re.sub("^Nc", "Np", xpos), -1) for xpos, _, _ in prepared["tags"]])
    renamed = np.where(as_name < 0, np.arange(len(as_name)), as_name)
    is_common = np.array([xpos[:2] == "Nc" for xpos, _, _ in prepared["tags"]])
    chosen = labels[:, :2]
    chosen[:] = np.where(is_name[text.words, None] & is_common[chosen], renamed[chosen], chosen)


def _with_adjective_classes(text: Text, prepared: dict[str, Any]) -> tuple[Text, list[Tag]]:
    """A Macedonian adjective is Af if the text compares it, and else Ag. The teacher knows only Af."""
    tags, raw = prepared["tags"], prepared["raw"]
    uses: Counter[str] = Counter()
    for form, count in zip(raw.forms, np.bincount(raw.words).tolist(), strict=True):
        uses[form.lower()] += count
    stems = {}
    for (form, xpos), _ in reversed(text.readings(text.tokens["tag"][:, 0], tags).most_common()):
        if xpos[:3] == "Afp":
            stem = re.sub("[аои]$", "", form.lower()) if xpos[-1] == "n" else form.lower()[:-3]
            stems[form.lower()] = re.sub("[еао](?=[нкрл]$)", "", stem)  # a fleeting vowel
    balance: Counter[str] = Counter()
    for form, stem in stems.items():
        balance[stem] += uses[f"по{form}"] + uses[f"нај{form}"] - COMPARED_SHARE * uses[form]
    relational = {form for form, stem in stems.items() if balance[stem] <= 0}
    twins = [
        (f"Ag-{xpos[3:]}", upos, "|".join(part for part in feats.split("|") if part != "Degree=Pos"))
        for xpos, upos, feats in tags
    ]
    chosen = text.tokens["tag"][:, :2]
    is_positive = np.array([xpos[:3] == "Afp" for xpos, _, _ in tags])
    is_relational = np.array([form.lower() in relational for form in text.forms])
    chosen += (len(tags) * (is_positive[chosen] & is_relational[text.words, None])).astype(chosen.dtype)
    return text, tags + twins


def tag_all(text: Text, tagger: Tagger, lexicon: Lexicon) -> tuple[Counter[tuple[str, str]], Rows, NDArray[np.intp]]:
    """How often the finished tagger gives each form each XPOS: it reads far more text than a teacher can.

    Also a sample of the words whose tag was open, as their vectors and their tags.
    """
    found: Counter[tuple[str, str]] = Counter()
    chance, samples = np.random.default_rng(0), []
    rate = SAMPLED_TOKENS / (text.sentences["weight"].astype(float) @ text.lengths)
    for is_serbian in np.unique(text.sentences["is_serbian"]).tolist():
        part = text.only(text.sentences["is_serbian"] == is_serbian)
        runs = (part.forms[start : start + 10_000] for start in range(0, len(part.forms), 10_000))
        vectors = np.concatenate([tagger.encode(word_features(forms, lexicon, is_serbian))[0] for forms in runs])
        fixed, cuts = np.array(tagger.fixed_tags(part.forms)[0]), np.arange(4000, len(part.lengths), 4000)
        is_sampled = (chance.random(len(part.lengths)) < rate * part.sentences["weight"]).repeat(part.lengths)
        is_sampled &= fixed[part.words] == OPEN_WORD
        tags = np.empty(len(part.words), np.intp)
        for places, lengths in zip(
            np.split(np.arange(len(tags)), part.starts[cuts]), np.split(part.lengths, cuts), strict=True
        ):
            words, chosen = part.words[places], is_sampled[places]
            tags[places], rows = tagger.tag(vectors[words], fixed[words], Pieces(lengths.cumsum()))
            samples.append((rows[chosen], tags[places[chosen]]))
        found += part.readings(tags, tagger.tags)
    rows, tags = map(np.concatenate, zip(*samples, strict=True))
    order = chance.permutation(len(tags))
    return found, rows[order], tags[order]


def settled_tags(text: Text, tags: list[Tag]) -> dict[str, Tag]:
    """The frequent forms to which the teacher gives one tag, whatever the sentence."""
    pairs, counts = np.unique(text.words.astype(np.int64) << 16 | text.tokens["tag"][:, 0], return_counts=True)
    is_settled = (counts >= FEWEST_USES_TO_SETTLE) & (counts >= SETTLED_SHARE * np.bincount(text.words)[pairs >> 16])
    return {text.forms[pair >> 16]: tags[pair & 0xFFFF] for pair in pairs[is_settled].tolist()}
