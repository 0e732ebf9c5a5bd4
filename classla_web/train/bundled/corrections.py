"""Corrects the treebanks' systematic errors, and the lemmas that no user would type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from classla_web.annotate.compact.lemmatiser import AS_IN_FORM, with_capitals
from classla_web.document import NO_VALUE, Word
from classla_web.packs import Tag
from classla_web.train.treebanks import is_tagged, untagged

_REFLEXIVE_MARK = re.compile(r"(-\(?(се|си|ми|ме)\)?)+$")
# BulTreeBank cites every personal pronoun as аз, and a possessive by its number alone.
_PERSONAL = {"s1": "аз", "s2": "ти", "s3m": "той", "s3f": "тя", "s3n": "то", "p1": "ние", "p2": "вие", "p3": "те"}
_PRONOUN_STEMS = {
    "нещ": "нещо",
    "нищ": "нищо",
    "всичко": "всичко",
    "он": "онзи",
    "негов": "негов",
    "не[йи]н": "неин",
    "т[яе]хе?н": "техен",
    "тво": "твой",
}
_RETAGGED_IN_MACEDONIAN = {
    ("го", "Pp3mpay"): ("Pp3msay", "PRON", "Case=Acc|Gender=Masc|Number=Sing|Person=3|PronType=Prs"),
    ("им", "Pp3-pay"): ("Pp3-pdy", "PRON", "Case=Dat|Number=Plur|Person=3|PronType=Prs"),
    ("која", "Pr-fsdn"): ("Pr-fs-nn", "PRON", "Definite=Ind|Gender=Fem|Number=Sing|PronType=Rel"),
}
_ACRONYM = re.compile(r"[^\W\d_]*[A-ZČĆŠŽĐ]").fullmatch
_RARE_SHARE = 0.02


def corrected(word: Word, source: str) -> Word:
    if word.xpos == NO_VALUE:
        return untagged(word)
    if word.upos == "_":
        word = word._replace(upos="X")
    if "/bg/" in source:
        return word._replace(lemma=_bulgarian_lemma(word))
    if "/mk/" in source:
        return _macedonian(word)
    # SETimes.SR has an acronym without an ending in the nominative, whatever governs it.
    if "/sr/set" in source and word.xpos == "Npmsn" and len(word.form) > 1 and _ACRONYM(word.form):
        return untagged(word)
    return word


def _bulgarian_lemma(word: Word) -> str:
    form, lemma, xpos = word.form.lower(), _REFLEXIVE_MARK.sub("", word.lemma), word.xpos
    if form[0].isdigit() and xpos[0] == "M":
        return re.sub(r"-[а-я]+$", "", form)
    if not form.replace("-", "").isalpha() or (xpos[0] == "M" and form.isascii()):  # signs and abbreviations
        return word.form if xpos[0] in "HM" or xpos[:2] == "Np" else form
    if xpos[0] == "R":
        return {"във": "в", "със": "с"}.get(form, form)
    if word.upos == "ADV" and xpos[0] in "PD":
        return re.sub("^(по|най)-", "", form)
    if xpos[:2] == "Pp" and (person := re.search("[sp](?:[12]|3[mfn]?)", xpos)):
        return "вие" if xpos[2] == "h" else _PERSONAL.get(person[0], lemma)
    if xpos[0] == "P":
        return next((cited for stem, cited in _PRONOUN_STEMS.items() if re.match(stem, form)), lemma)
    if xpos[0] == "H" or xpos[:2] == "Np":
        return _as_name(word.form, lemma, is_surname=xpos[0] == "H")
    return "първи" if lemma == "пръв" else lemma


def _macedonian(word: Word) -> Word:
    if tag := _RETAGGED_IN_MACEDONIAN.get((word.form.lower(), word.xpos)):
        return word._replace(xpos=tag[0], upos=tag[1], feats=tag[2])
    if word.xpos[:3] == "Ag-":  # the same adjective is now Af and now Ag; students get one class for each lemma
        feats = "|".join(sorted([*word.feats.split("|"), "Degree=Pos"]))
        word = word._replace(xpos=f"Afp{word.xpos[3:]}", feats=feats)
    if word.xpos[:2] == "Np" and word.lemma.islower():
        return word._replace(lemma=_as_name(word.form, word.lemma))
    return word


def _as_name(form: str, lemma: str, is_surname: bool = False) -> str:
    if form.isupper():
        return lemma.title() if is_surname or len(form) > 5 else lemma.upper()
    return with_capitals(lemma, form, AS_IN_FORM)


def consistent_tags(words: Iterable[Word]) -> dict[Tag, Tag]:
    """For each tag, one whose UPOS and features are those that its XPOS usually has."""
    counts = Counter((word.xpos, word.upos, word.feats) for word in words if is_tagged(word))
    classes: dict[str, Counter[str]] = defaultdict(Counter)
    values: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for (xpos, upos, feats), count in counts.items():
        classes[xpos[:2]][upos] += count
        for name, value in _features(feats).items():
            values[xpos, name][value] += count

    def fits(tag: Tag) -> bool:
        xpos, upos, feats = tag
        usual = classes[xpos[:2]]
        return usual[upos] >= _RARE_SHARE * usual.total() and all(
            value == values[xpos, name].most_common(1)[0][0] or name in ("PronType", "NumType")
            for name, value in _features(feats).items()
        )

    by_xpos: dict[str, list[Tag]] = defaultdict(list)
    for tag, _ in counts.most_common():
        by_xpos[tag[0]].append(tag)
    mended: dict[Tag, Tag] = {}
    for xpos, tags in by_xpos.items():
        good = [tag for tag in tags if fits(tag)] or [(xpos, classes[xpos[:2]].most_common(1)[0][0], tags[0][2])]
        # A variant that a word or two show is more likely a slip than a distinction.
        good = good[:1] + [tag for tag in good[1:] if counts[tag] >= max(3, _RARE_SHARE * counts[good[0]] / 4)]
        for tag in tags:
            mended[tag] = tag if tag in good else next((each for each in good if each[1] == tag[1]), good[0])
    return mended


def _features(feats: str) -> dict[str, str]:
    return dict(feature.split("=") for feature in feats.split("|") if "=" in feature)
