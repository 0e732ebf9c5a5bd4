"""Writes the lemma and paradigm tables of the Serbo-Croatian lexicon. classla_web/packs/lexicons.md names the inputs.

Apertium's dictionary is expanded into rows. Lemmas that only spaCy's lists have then get the paradigms that fit them.
"""

import argparse
import gzip
import json
import lzma
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from classla_web.text.alphabets import to_latin

# Apertium's tags, and their letters in MULTEXT-East.
GENDERS = {"m": "m", "ma": "m", "mi": "m", "f": "f", "nt": "n"}
NUMBERS = {"sg": "s", "pl": "p"}
CASES = {case: case[0] for case in ("nom", "gen", "dat", "acc", "voc", "loc", "ins")}
ANIMACIES = {"ma": "y", "mi": "n"}
PERSONS = {"p1": "1", "p2": "2", "p3": "3"}
FINITE_FORMS = {"imp": "m", "pres": "r", "pii": "e", "aor": "a"}
MOST_NOUN_TAGS = 5  # a noun with more is its possessive adjective
DEFINITENESS = 6  # its position in an adjective's XPOS

SUPERLATIVE = "naj"  # the only prefix
AUXILIARIES = {"htjeti", "hteti"}  # the lexicon has main verbs only
# Apertium files these under a noun or an adjective. Here their lemma is the form with the first tag they have.
CITATION_TAGS = {"Asp": ("Aspmsnn", "Aspmsny"), "Rg": ("Rgp",)}

COVERED_SHARE = 0.6  # a listed lemma needs no fitting if the dictionary has this share of its forms
LONGEST_LEMMA_ENDING = 6
RHYME_LETTERS = 3
ENDING_WEIGHT = 0.001  # of a lemma that shares only the ending, where one that rhymes counts 1
RUNNER_UP_SHARE = 0.2  # a second paradigm is kept if it is this likely beside the first


class Standard(NamedTuple):
    """The attribute values by which the dictionary selects a standard language."""

    alternative: str
    yat: str
    other_language: str


CROATIAN = Standard("hbs_HR_purist", "ijek", other_language="sr")
SERBIAN = Standard("hbs_SR_purist", "ek", other_language="hr")


class Analysis(NamedTuple):
    """A form with its lemma and Apertium's tags, or a piece of all three."""

    form: str = ""
    lemma: str = ""
    tags: tuple[str, ...] = ()


class Cell(NamedTuple):
    prefix: str
    suffix: str
    xpos: str


Paradigm = frozenset[Cell]
Affixes = frozenset[tuple[str, str]]  # prefixes with suffixes


class Row(NamedTuple):
    lemma: str
    stem: str
    paradigm: Paradigm


class Part(NamedTuple):
    """Some of a lemma's forms. The dictionary has several entries for a lemma whose stem changes."""

    prefix: str
    stem: str
    endings: frozenset[tuple[str, str]]  # each with its XPOS


def xpos_of(tags: tuple[str, ...], is_capitalised: bool) -> str | None:
    """None for what the lexicon leaves out, such as closed classes, fused futures and superlatives in pre-."""
    if not tags or "ssup" in tags or any(tag.startswith("+") for tag in tags):
        return None

    def letter(letters: dict[str, str]) -> str:
        # The last counts: a possessive has its noun's gender before its own.
        return next((letters[tag] for tag in reversed(tags) if tag in letters), "")

    gender, number = letter(GENDERS), letter(NUMBERS)
    agreement = gender + number + letter(CASES)
    animacy = letter(ANIMACIES) if agreement == "msa" else ""
    degree = "c" if "comp" in tags else "s" if "sup" in tags else "p"

    def declined(start: str) -> str | None:
        definiteness = "" if start[0] == "N" else "n" if "ind" in tags else "y"
        return start + agreement + definiteness + animacy if len(agreement) == 3 else None

    if tags[0] == "adv":
        return "Rg" + degree
    if tags[0] == "adj":
        return declined("Ag" + degree)
    if tags[0] in ("n", "np"):
        is_proper = is_capitalised or tags[0] == "np"
        return declined("Asp" if len(tags) > MOST_NOUN_TAGS else "Np" if is_proper else "Nc")
    if tags[0] not in ("vblex", "vbhaver", "vbmod") or "clt" in tags:
        return None
    if "pp" in tags:
        return declined("App")
    if "pprs" in tags:
        return "Rr" if tags[-1] == "adv" else None
    if "inf" in tags:
        return "Vmn"
    if "lp" in tags:
        return f"Vmp-{number}{gender}" if number and gender else None
    finite = letter(FINITE_FORMS) + letter(PERSONS) + number
    return "Vm" + finite if len(finite) == 3 else None


def word_class_of(xpos: str) -> str:
    """What all tags in one paradigm share."""
    if xpos.startswith(("V", "Rr", "App")):  # the treebanks cite a participle as its verb
        return "V"
    return xpos[:2] if xpos[:2] in ("Ag", "Rg") else xpos[:3]


class Dictionary:
    """Apertium's dictionary as one standard language sees it."""

    def __init__(self, root: Element, standard: Standard) -> None:
        self._root, self._standard = root, standard
        self._definitions = {definition.get("n"): definition for definition in root.iter("pardef")}
        # Tens of thousands of entries share some hundred definitions.
        self._defined = cache(self._expand_definition)
        self._endings = cache(self._group_endings)

    def parts(self) -> dict[tuple[str, str], set[Part]]:
        """By Apertium's lemma and the word class."""
        parts = defaultdict(set)
        for entry in (entry for section in self._root.iter("section") for entry in self._entries(section)):
            pieces = list(self._children(entry))
            inflection = pieces.pop().get("n") if pieces and pieces[-1].tag == "par" else None
            for stem, lemma, tags in self._joined(pieces):
                if " " in stem + lemma:
                    continue
                groups = self._endings(inflection, tags, (lemma or entry.get("lm", ""))[:1].isupper())
                for (lemma_ending, word_class, is_superlative), endings in groups.items():
                    prefix = SUPERLATIVE if is_superlative and stem.startswith(SUPERLATIVE) else ""
                    parts[lemma + lemma_ending, word_class].add(Part(prefix, stem.removeprefix(prefix), endings))
        return parts

    def _group_endings(
        self, inflection: str | None, stem_tags: tuple[str, ...], is_capitalised: bool
    ) -> dict[tuple[str, str, bool], frozenset[tuple[str, str]]]:
        groups = defaultdict(set)
        for ending, lemma_ending, tags in self._defined(inflection) if inflection else [Analysis()]:
            xpos = xpos_of(stem_tags + tags, is_capitalised)
            if xpos and " " not in ending + lemma_ending:
                groups[lemma_ending, word_class_of(xpos), xpos[:3] in ("Ags", "Rgs")].add((ending, xpos))
        return {key: frozenset(endings) for key, endings in groups.items()}

    def _expand_definition(self, name: str) -> list[Analysis]:
        entries = self._entries(self._definitions[name])
        return list(dict.fromkeys(analysis for entry in entries for analysis in self._joined(self._children(entry))))

    def _joined(self, pieces: Iterable[Element]) -> list[Analysis]:
        """Every way through the pieces of an entry."""
        starts = [Analysis()]
        for piece in pieces:
            if piece.tag == "par":
                ends = self._defined(piece.attrib["n"])
            else:
                left, right = (piece, piece) if piece.tag == "i" else piece
                ends = [Analysis(self._text_and_tags(left)[0], *self._text_and_tags(right))]
            starts = [
                Analysis(start.form + end.form, start.lemma + end.lemma, start.tags + end.tags)
                for start in starts
                for end in ends
            ]
        return starts

    def _text_and_tags(self, side: Element) -> tuple[str, tuple[str, ...]]:
        text = side.text or ""
        tags: tuple[str, ...] = ()
        for child in side:
            if child.tag == "s":
                tags += (child.attrib["n"],)
            elif child.tag == "j":  # joins two words in one form
                tags += ("+",)
            elif child.tag in ("b", "g"):  # a blank, or the uninflected rest of a multiword
                text += " "
            elif child.tag == "group" and self._applies(child):
                inner_text, inner_tags = self._text_and_tags(child)
                text, tags = text + inner_text, tags + inner_tags
            text += child.tail or ""
        return text, tags

    def _entries(self, parent: Element) -> Iterator[Element]:
        """Without regular expressions, and without the entries marked `sub`, which Apertium's own build drops."""
        for entry in self._children(parent):
            is_wanted = entry.get("c") != "sub" and entry.get("lang") != self._standard.other_language
            if entry.tag == "e" and is_wanted and entry.find("re") is None:
                yield entry

    def _children(self, parent: Element) -> Iterator[Element]:
        for child in parent:
            if child.tag != "group":
                yield child
            elif self._applies(child):
                yield from self._children(child)

    def _applies(self, group: Element) -> bool:
        return group.get("var") == self._standard.yat or group.get("alt") == self._standard.alternative


def dictionary_rows(dictionary: Dictionary) -> list[Row]:
    rows = []
    for (lemma, word_class), parts in dictionary.parts().items():
        stem = commonprefix([part.stem for part in parts])
        stemless = frozenset(part._replace(stem=part.stem.removeprefix(stem)) for part in parts)
        for citation_suffix, cells in paradigms_of(stemless, word_class).items():
            own_lemma = lemma if citation_suffix is None else stem + citation_suffix
            # A stem cannot be empty, so a suppletive lemma gets a row for each initial letter.
            for share in [cells] if stem else by_initial(cells):
                rest_of_stem, paradigm = without_common_start(share)
                rows.append(Row(own_lemma, stem + rest_of_stem, paradigm))
    return [row for row in dict.fromkeys(rows) if row.lemma and row.stem and row.lemma not in AUXILIARIES]


@cache
def paradigms_of(parts: frozenset[Part], word_class: str) -> dict[str | None, Paradigm]:
    """By the suffix of their citation form, or under None if the dictionary's lemma stands."""
    merged = {Cell(part.prefix, part.stem + ending, xpos) for part in parts for ending, xpos in part.endings}
    cells = frozenset(cell for cell in merged if not is_also_definite(cell, merged))
    for tag in CITATION_TAGS.get(word_class, ()):
        if citations := sorted({cell.suffix for cell in cells if cell.xpos == tag}):
            return by_nearest_citation(cells, citations)
    return {} if word_class == "Asp" else {None: cells}


def is_also_definite(cell: Cell, cells: set[Cell]) -> bool:
    """An adjective is tagged as indefinite only where its form shows it."""
    if cell.xpos[0] != "A" or cell.xpos[DEFINITENESS] != "n":
        return False
    return cell._replace(xpos=cell.xpos[:DEFINITENESS] + "y" + cell.xpos[DEFINITENESS + 1 :]) in cells


def by_nearest_citation(cells: Paradigm, citations: list[str]) -> dict[str | None, Paradigm]:
    """Separates rival formations, such as the possessives in -ov and -ev."""

    def is_nearest(cell: Cell, citation: str) -> bool:
        shared_letters = {each: len(commonprefix([cell.suffix, each])) for each in citations}
        return shared_letters[citation] == max(shared_letters.values())

    return {citation: frozenset(cell for cell in cells if is_nearest(cell, citation)) for citation in citations}


def by_initial(cells: Paradigm) -> list[Paradigm]:
    initials = sorted({cell.suffix[:1] for cell in cells})
    return [frozenset(cell for cell in cells if cell.suffix[:1] == initial) for initial in initials]


@cache
def without_common_start(cells: Paradigm) -> tuple[str, Paradigm]:
    start = commonprefix([cell.suffix for cell in cells])
    return start, frozenset(cell._replace(suffix=cell.suffix.removeprefix(start)) for cell in cells)


@cache
def affixes_of(paradigm: Paradigm) -> Affixes:
    return frozenset((cell.prefix, cell.suffix) for cell in paradigm)


def affixes_around(stem: str, forms: set[str]) -> set[tuple[str, str]]:
    starts = {prefix: prefix + stem for prefix in ("", SUPERLATIVE)}
    return {
        (prefix, form[len(start) :]) for prefix, start in starts.items() for form in forms if form.startswith(start)
    }


class Fit(NamedTuple):
    """The greater is the better."""

    form_count: int
    likelihood: float
    stem: str
    paradigm_number: int


class Fitter:
    """Gives new lemmas the paradigms of known ones."""

    def __init__(self, rows: list[Row]) -> None:
        self._paradigms = list(dict.fromkeys(row.paradigm for row in rows))
        numbers = {paradigm: number for number, paradigm in enumerate(self._paradigms)}
        self._rows_by_lemma: dict[str, list[Row]] = defaultdict(list)
        self._uses_by_ending: Counter[tuple[str, int]] = Counter()
        self._uses_by_rhyme: Counter[tuple[str, int]] = Counter()
        for row in rows:
            self._rows_by_lemma[row.lemma.lower()].append(row)
            if row.lemma.startswith(row.stem):
                self._uses_by_ending[row.lemma.removeprefix(row.stem), numbers[row.paradigm]] += 1
                self._uses_by_rhyme[row.lemma[-RHYME_LETTERS:], numbers[row.paradigm]] += 1
        # By the lemma's ending and whether it is capitalised. Paradigms that differ only in tags are matched together.
        self._productive: dict[tuple[str, bool], dict[Affixes, list[int]]] = defaultdict(lambda: defaultdict(list))
        for (ending, number), uses in self._uses_by_ending.items():
            if uses > 1:
                paradigm = self._paradigms[number]
                is_capitalised = min(cell.xpos for cell in paradigm).startswith(("Np", "As"))
                self._productive[ending, is_capitalised][affixes_of(paradigm)].append(number)

    def rows(self, pairs: Iterable[tuple[str, str]]) -> list[Row]:
        """For those lemmas of the form-lemma pairs whose forms the known rows mostly lack."""
        forms_by_lemma: dict[str, set[str]] = defaultdict(set)
        for form, lemma in pairs:
            forms_by_lemma[lemma] |= {form.lower(), lemma.lower()}
        return [
            Row(lemma, fit.stem, self._paradigms[fit.paradigm_number])
            for lemma, forms in forms_by_lemma.items()
            if len(forms) > 1 and " " not in lemma
            for fit in self._best_fits(lemma, forms)
        ]

    def _best_fits(self, lemma: str, forms: set[str]) -> list[Fit]:
        known = {
            prefix + row.stem.lower() + suffix
            for row in self._rows_by_lemma.get(lemma.lower(), ())
            for prefix, suffix in affixes_around(row.stem.lower(), forms) & affixes_of(row.paradigm)
        }
        if len(known) >= COVERED_SHARE * len(forms):
            return []
        fewest_forms = max(2, len(forms) / 2, len(known) + 1)
        best = sorted(self._fits(lemma, forms, fewest_forms), reverse=True)[:2]
        return [
            fit
            for fit in best
            if fit.form_count == best[0].form_count and fit.likelihood >= RUNNER_UP_SHARE * best[0].likelihood
        ]

    def _fits(self, lemma: str, forms: set[str], fewest_forms: float) -> Iterator[Fit]:
        for stem_length in range(max(1, len(lemma) - LONGEST_LEMMA_ENDING), len(lemma) + 1):
            stem, ending = lemma[:stem_length], lemma[stem_length:].lower()
            attested = affixes_around(stem.lower(), forms)
            for affixes, numbers in self._productive.get((ending, lemma[0].isupper()), {}).items():
                if (form_count := len(attested & affixes)) < fewest_forms:
                    continue
                for number in numbers:
                    uses = self._uses_by_rhyme[lemma[-RHYME_LETTERS:], number]
                    uses_with_ending = ENDING_WEIGHT * self._uses_by_ending[ending, number]
                    # A paradigm is less likely the more of its forms are unattested.
                    yield Fit(form_count, (uses + uses_with_ending) * (form_count / len(affixes)) ** 2, stem, number)


def listed_pairs(path: Path) -> Iterable[tuple[str, str]]:
    lemmas: dict[str, str] = json.loads(gzip.decompress(path.read_bytes()))
    return lemmas.items()


def write_tables(folder: Path, name: str, rows: set[Row]) -> None:
    paradigms = sorted({row.paradigm for row in rows}, key=sorted)
    numbers = {paradigm: number for number, paradigm in enumerate(paradigms)}
    tables: dict[str, list[tuple[object, ...]]] = {
        "lemmas": sorted((row.lemma, row.stem, numbers[row.paradigm]) for row in rows),
        "paradigms": [(number, *cell) for paradigm, number in numbers.items() for cell in sorted(paradigm)],
    }
    for table, lines in tables.items():
        text = "".join("\t".join(map(str, line)) + "\n" for line in lines)
        (folder / f"{name}.{table}.tsv.xz").write_bytes(lzma.compress(text.encode(), preset=2))
    print(f"{name}: {len({row.lemma for row in rows}):,} lemmas, {len(paradigms):,} paradigms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=Path, help="apertium-hbs.hbs.metadix")
    parser.add_argument("lists", type=Path, help="holds hr_lemma_lookup.json.gz and sr_lemma_lookup.json.gz")
    parser.add_argument("output", type=Path, help="the folder for the four tables")
    given = parser.parse_args()
    root = ElementTree.parse(given.dictionary).getroot()
    croatian_pairs = listed_pairs(given.lists / "hr_lemma_lookup.json.gz")
    serbian_pairs = listed_pairs(given.lists / "sr_lemma_lookup.json.gz")

    croatian = dictionary_rows(Dictionary(root, CROATIAN))
    croatian = list(dict.fromkeys(croatian + Fitter(croatian).rows(croatian_pairs)))
    both = list(dict.fromkeys(croatian + dictionary_rows(Dictionary(root, SERBIAN))))
    both += Fitter(both).rows((to_latin(form), to_latin(lemma)) for form, lemma in serbian_pairs)

    given.output.mkdir(parents=True, exist_ok=True)
    write_tables(given.output, "hr", set(croatian))
    write_tables(given.output, "sr", set(both) - set(croatian))  # a supplement, loaded with hr


if __name__ == "__main__":
    main()
