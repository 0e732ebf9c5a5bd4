"""Corrects the teacher's labels for Macedonian, whose treebanks are small and inconsistent."""

import re
from collections import Counter, defaultdict

import numpy as np

from classla_web.packs import Tag
from classla_web.train.text import Text

COMPARED_SHARE = 0.02


def corrected_macedonian(text: Text, tags: list[Tag], raw: Text) -> list[Tag]:
    """Changes the labels of `text`, and gives the tags that they then refer to."""
    _tag_by_spelling(text, tags, raw)
    return _with_adjective_classes(text, tags, raw)


def _tag_by_spelling(text: Text, tags: list[Tag], raw: Text) -> None:
    """The Macedonian treebanks have too few foreign words, abbreviations and names to teach them."""
    numbers = {xpos: number for number, (xpos, _, _) in reversed(list(enumerate(tags)))}
    labels = text.tokens["tag"]
    uses = Counter(dict(zip(raw.forms, np.bincount(raw.words).tolist(), strict=True)))
    for xpos, pattern in (("Xf", r"(?![ivx]+$)[a-z]{2,}"), ("Y", r"([^\W\d_]+\.)+"), ("Ao-ms-n", r"\d+\.")):
        labels[np.array([bool(re.fullmatch(pattern, form)) for form in text.forms])[text.words]] = numbers[xpos], 0, 0
    is_name = np.array([form.istitle() and uses[form] >= 30 * uses[form.lower()] + 10 for form in text.forms])
    as_name = np.array([numbers.get(re.sub("^Nc", "Np", xpos), -1) for xpos, _, _ in tags])
    renamed = np.where(as_name < 0, np.arange(len(as_name)), as_name)
    is_common = np.array([xpos[:2] == "Nc" for xpos, _, _ in tags])
    chosen = labels[:, :2]
    chosen[:] = np.where(
        is_name[text.words, None] & is_common[chosen.clip(0)] & (chosen >= 0), renamed[chosen.clip(0)], chosen
    )


def _with_adjective_classes(text: Text, tags: list[Tag], raw: Text) -> list[Tag]:
    """A Macedonian adjective is Af if the text compares it, and else Ag. The teacher knows only Af."""
    uses: Counter[str] = Counter()
    for form, count in zip(raw.forms, np.bincount(raw.words).tolist(), strict=True):
        uses[form.lower()] += count
    stems = {}
    for (form, xpos), _ in reversed(text.readings(text.tokens["tag"][:, 0], [tag[0] for tag in tags]).most_common()):
        if xpos[:3] == "Afp":
            stem = re.sub("[аои]$", "", form.lower()) if xpos[-1] == "n" else form.lower()[:-3]
            stems[form.lower()] = re.sub("[еао](?=[нкрл]$)", "", stem)  # a fleeting vowel
    balance: dict[str, float] = defaultdict(float)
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
    chosen += (len(tags) * (is_positive[chosen.clip(0)] & (chosen >= 0) & is_relational[text.words, None])).astype(
        chosen.dtype
    )
    return tags + twins
