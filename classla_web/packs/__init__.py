"""A language pack: a folder with all that is particular to a language, described by its `pack.json`.

The folders beside this file are the bundled packs, and `train` writes others. A pack holds data, never code.
"""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from classla_web.errors import ClasslaWebError, SettingsError

DESCRIPTION = "pack.json"
FORMAT = 1
MODEL_SETS = ("compact", "official")  # any other value of `models` is a folder
BUNDLED_PACKS = Path(__file__).parent
TREEBANK_TAGSET = "treebank"  # whatever XPOS a treebank has, if any. Only its UPOS is interpreted
CODE_PATTERN = "[a-z]{2,3}(?:_[a-z0-9]{1,16})?"

FileName = Annotated[str, msgspec.Meta(pattern=r"^(\w[\w.-]*)?\Z")]  # empty if the pack has no such model
Pin = dict[str, str]  # a file's source, revision, checksum and licence
Tag = tuple[str, str, str]  # XPOS, UPOS, features


@dataclass(frozen=True)
class Language:
    """What cleaning and the corpus formats know of a language. It needs no model."""

    code: Annotated[str, msgspec.Meta(pattern=rf"^{CODE_PATTERN}\Z")]
    name: Annotated[str, msgspec.Meta(pattern=r"^\w[\w '()-]*\Z")]  # it is written into registries
    labels: str = ""  # what else crawls call it, separated by spaces
    macrolanguage: str = ""  # the varieties of one are a single language when paragraphs are identified
    scripts: tuple[str, ...] = ()
    has_carons: bool = False  # č, š and ž, which a wrong encoding turns into other letters
    stoplists: tuple[str, ...] = ()  # jusText's
    stopwords: tuple[str, ...] = ()  # its commonest words, where jusText has no stoplist
    tagset: Annotated[str, msgspec.Meta(pattern=r"^[\w -]+\Z")] = TREEBANK_TAGSET  # of the XPOS column
    # Each with the start of its tags.
    parts_of_speech: tuple[tuple[Annotated[str, msgspec.Meta(pattern=r"^[\w ]+\Z")], ...], ...] = ()
    classla: str = ""  # the language whose rules and models CLASSLA-web uses for it
    classla_tokeniser: Literal["", "obeliks", "reldi-tokeniser"] = ""

    @property
    def has_varieties(self) -> bool:
        """It is a macrolanguage or a variety of one, so its texts are labelled with their variety and script."""
        return bool(self.macrolanguage)

    @property
    def has_two_scripts(self) -> bool:
        return len(self.scripts) > 1

    def tokeniser_library(self, annotator_type: str | None = None) -> str:
        """CLASSLA-Stanza has one tokeniser for the non-standard text of every language."""
        return "reldi-tokeniser" if annotator_type == "nonstandard" else self.classla_tokeniser


@dataclass(frozen=True)
class Spelling:
    """How a word is respelt for the tagger and the lemmatiser. The corpus keeps the original."""

    unstressed: bool = False  # without stress marks, and without homoglyphs from another alphabet
    in_latin: bool = False
    kept: tuple[str, ...] = ()  # in lower case: words that an accent tells from others
    replaced: dict[str, str] = field(default_factory=dict)
    # The letters that a plain spelling may stand for, in a word typed without diacritics.
    diacritics: dict[str, tuple[str, ...]] = field(default_factory=dict)
    repeated_marks: str = ""  # a run of these has the first as its lemma
    whole_marks: tuple[str, ...] = ()  # but each of these runs is its own
    url_as_host: bool = False  # the lemma of a URL is its host


@dataclass(frozen=True)
class LemmaEndings:
    """Corrections of a lemma that is guessed from a word's ending."""

    # Each with those to try in the lexicon instead, as where a sound change has to be undone.
    alternatives: dict[str, tuple[str, ...]] = field(default_factory=dict)
    after_number: dict[str, str] = field(default_factory=dict)  # of an adjective such as 24-satni


@dataclass(frozen=True)
class Abbreviations:
    """Without their full stops, separated by spaces. One that is likelier a word at a sentence's end is in no list."""

    titles: str = ""  # come before a name, and may have a capital
    leading: str = ""  # come before a word too, but with a capital they are names or words: rus., Rus
    trailing: str = ""  # may end a sentence, though not before a number


@dataclass(frozen=True)
class Ordinals:
    """Patterns, in Latin script, for the words around an ordinal that is written with a full stop before a name."""

    prepositions: str
    sections: str  # of a law, which come before the number
    acts: str  # how the names of laws begin
    numbered: str  # how the names of numbered events and institutions begin


@dataclass(frozen=True)
class Conventions:
    """Where a treebank's annotation departs from the pack's, so that `models evaluate` gives a second score."""

    merged_xpos: dict[str, str] = field(default_factory=dict)  # starts of tags that it uses for the same words
    entity_types: dict[str, str] = field(default_factory=dict)  # its own, with those that the pack gives
    lemma_marks: str = ""  # a pattern for what it adds to lemmas
    conventional_tags: str = ""  # patterns for the "UPOS XPOS", and the forms, whose lemma is not the dictionary's
    conventional_forms: str = ""


@dataclass(frozen=True, eq=False)
class Pack:
    """A pack as it serves one language. The fields but `folder` are the keys of `pack.json`."""

    folder: Path
    language: Language
    licence: str
    tagger: FileName
    lemmas: FileName = ""  # none if its treebank has no lemmas
    lexicons: tuple[FileName, ...] = ()
    layers_file: FileName = ""
    layers: tuple[Literal["syntax", "entities"], ...] = ()  # those that `layers_file` has learnt
    tokeniser: FileName = ""  # a learnt one. Without it, CLASSLA-Stanza's rules and the next two fields apply
    abbreviations: Abbreviations = Abbreviations()
    ordinals: Ordinals | None = None
    has_multiword_tokens: bool = False
    spelling: Spelling = field(default_factory=Spelling)
    lemma_endings: LemmaEndings = field(default_factory=LemmaEndings)
    rule_tags: dict[str, Tag] = field(default_factory=dict)  # for punctuation, addresses and emoticons, by kind
    variety: int = 0  # its number, for a network that has learnt several
    varieties: dict[str, dict[str, Any]] = field(default_factory=dict)  # by code, the keys that differ for each
    conventions: Conventions = field(default_factory=Conventions)
    scores: dict[str, float] = field(default_factory=dict)  # on its development data, in per cent
    pins: dict[FileName, Pin] = field(default_factory=dict)

    # Loaded models are cached by their pack, and one that is trained again is another.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pack) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.folder, self.language.code))

    @property
    def is_bundled(self) -> bool:
        return self.folder.parent == BUNDLED_PACKS

    def files(self, with_layers: bool = True) -> list[str]:
        names = [self.tagger, self.lemmas, *self.lexicons, self.tokeniser, self.layers_file * with_layers]
        return [name for name in names if name]

    def pin(self) -> Pin:
        """What a corpus records of a trained pack, so that it opens without the pack."""
        named = {"language": self.language.name, "tagset": self.language.tagset}
        return {
            "source": self.folder.name,
            "sha256": checksum(self.folder / DESCRIPTION),
            "licence": self.licence,
        } | named

    def path(self, name: str) -> Path:
        """That of one of its files, once it is known to be the pinned one."""
        path = self.folder / name
        if not path.is_file() or checksum(path) != self.pins.get(name, {}).get("sha256"):
            remedy = "Reinstall classla-web" if self.is_bundled else "Copy the pack again, or train it again"
            raise ClasslaWebError(f"{path} is missing or differs from its checksum in {DESCRIPTION}. {remedy}.")
        return path


def checksum(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def is_pack(models: str | Path) -> bool:
    return models not in MODEL_SETS and (Path(models).expanduser() / DESCRIPTION).is_file()


def read_pack(folder: str | Path, code: str = "") -> Pack:
    """For the language or variety with this code, or else for the pack's main language."""
    folder = Path(folder).expanduser().absolute()
    path = folder / DESCRIPTION
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise ClasslaWebError(f"{path}: pack format {stored['format']} is newer than this tool. Upgrade it.")
        if variety := stored.get("varieties", {}).get(code):
            stored |= variety | {"language": stored["language"] | variety.get("language", {}) | {"code": code}}
        pack = msgspec.convert(stored | {"folder": folder}, Pack, dec_hook=lambda _, given: given)
    except OSError as error:
        raise ClasslaWebError(f"{path}: {error.strerror}. Name a folder that `classla-web train` wrote.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, msgspec.ValidationError) as error:
        raise ClasslaWebError(f"{path}: damaged ({error}). Copy the pack again, or train it again.") from error
    if code and code != pack.language.code:
        name, codes = pack.language.name, " or ".join([pack.language.code, *pack.varieties])
        raise SettingsError(f"The pack {folder} is for {name}, not {code}. Give --lang {codes}, or another pack.")
    return pack


def write_pack(pack: Pack, source: str = "classla-web train") -> Pack:
    """Pins the files in its folder and writes its description, which marks the pack as whole."""
    of_varieties = [each["lemmas"] for each in pack.varieties.values() if "lemmas" in each]
    pins = {
        name: {"licence": pack.licence, "source": source, **pack.pins.get(name, {})}
        | {"sha256": checksum(pack.folder / name)}
        for name in sorted({*pack.files(), *of_varieties})
    }
    stored = {"format": FORMAT, **msgspec.to_builtins(replace(pack, pins=pins), enc_hook=str)}
    del stored["folder"]
    (pack.folder / DESCRIPTION).write_text(json.dumps(stored, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    return read_pack(pack.folder)


@cache
def bundled_packs() -> dict[str, Pack]:
    """By language code. The varieties of a macrolanguage share a folder."""
    main = [read_pack(path.parent) for path in BUNDLED_PACKS.glob(f"*/{DESCRIPTION}")]
    packs = main + [read_pack(pack.folder, code) for pack in main for code in pack.varieties]
    return {pack.language.code: pack for pack in sorted(packs, key=lambda pack: pack.language.code)}
