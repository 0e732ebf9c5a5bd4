"""The one declaration of a corpus's columns, spans and attributes. Writers, readers and registries follow it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self, get_args

import msgspec

from classla_web.document import DEPREL, ENTITIES, NAME, SYNTAX, TYPE, Document
from classla_web.errors import SettingsError
from classla_web.languages import Language
from classla_web.settings import NAME_PATTERN, Layer

TEXT, PARAGRAPH, SENTENCE, GLUE = "text", "p", "s", "g"
ID, SENSITIVE = "id", "sensitive"
DATE, CRAWL_DATE, YEAR = DATES = ("date", "crawl_date", "year")
BATCH, FIRST_BATCH = "batch", "1"  # which crawl a text came with
VARIETY_ATTRIBUTES = ("script", "variety")
MACOCU_GENRE_FIELDS = (ID, "title", TEXT, "url", "domain", "tld", "genre")
NUMERIC_FIELDS = ("genre_confidence", "topic_confidence", "generated")
CONLLU_FIELD = "conll"  # as in CLASSLA-web's annotated JSONL

# "layer" is the column of the same name in `Annotation.columns`. The others are worked out when they are written.
ColumnSource = Literal[
    "form", "lemma", "xpos", "upos", "feats", "lempos", "latin", "number", "head", "head_lemma", "head_upos", "layer"
]


class Column(NamedTuple):
    name: str
    source: ColumnSource = "layer"
    is_set: bool = False  # its members are joined by `|`, and each can be searched for


class Span(NamedTuple):
    """A structure within sentences, which holds the spans of the same name in `Annotation.spans`."""

    name: str
    attributes: tuple[str, ...]


SIX_COLUMNS = (
    Column("word", "form"),
    Column("lempos", "lempos"),
    Column("tag", "xpos"),
    Column("upos", "upos"),
    Column("feats", "feats", is_set=True),
    Column(ID, "number"),
)
SYNTAX_COLUMNS = (
    Column("head", "head"),
    Column(DEPREL),
    Column("head_lemma", "head_lemma"),
    Column("head_upos", "head_upos"),
)
LEMMA, LATIN = Column("lemma", "lemma"), Column("latin", "latin")
KNOWN_COLUMNS = {column.name: column for column in (*SIX_COLUMNS, *SYNTAX_COLUMNS, LEMMA, LATIN)}
ENTITY_SPAN = Span(NAME, (TYPE,))


@dataclass(frozen=True)
class Schema:
    """Texts, paragraphs and sentences have an `id` before the attributes that are listed here."""

    columns: tuple[Column, ...]
    text_attributes: tuple[str, ...]  # keys of `Document.attributes`
    paragraph_attributes: tuple[str, ...]
    leading_json_fields: tuple[str, ...]
    suffix_source: Literal["xpos", "upos"] = "xpos"  # the tag that gives lempos its suffix
    sentence_attributes: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()

    @property
    def structures(self) -> dict[str, tuple[str, ...]]:
        """The attributes of each structure, outermost first."""
        return {
            TEXT: (ID, *self.text_attributes),
            PARAGRAPH: (ID, *self.paragraph_attributes),
            SENTENCE: (ID, *self.sentence_attributes),
            **dict(self.spans),
        }

    @property
    def json_fields(self) -> tuple[str, ...]:
        return _distinct(self.leading_json_fields, (ID,), self.text_attributes)

    @property
    def layers(self) -> tuple[Layer, ...]:
        """Of syntax and entities, those that it holds."""
        held = {SYNTAX: SYNTAX_COLUMNS[0] in self.columns, ENTITIES: NAME in self.structures}
        return tuple(layer for layer in get_args(Layer) if held[layer])

    def including(self, other: "Schema") -> Self:
        """With whatever else `other` declares. Syntax always follows the six columns."""
        columns = {column.name: column for column in (*other.columns, *self.columns)}
        leading = [column.name for column in (*SIX_COLUMNS, *SYNTAX_COLUMNS) if column.name in columns]
        own, theirs = dict(self.spans), dict(other.spans)
        return replace(
            self,
            columns=tuple(columns[name] for name in _distinct(leading, [each.name for each in self.columns], columns)),
            text_attributes=_distinct(self.text_attributes, other.text_attributes),
            paragraph_attributes=_distinct(self.paragraph_attributes, other.paragraph_attributes),
            sentence_attributes=_distinct(self.sentence_attributes, other.sentence_attributes),
            spans=tuple(Span(name, _distinct(own.get(name, ()), theirs.get(name, ()))) for name in own | theirs),
        )

    def to_json(self) -> Any:
        return msgspec.json.decode(msgspec.json.encode(self))

    @classmethod
    def from_json(cls, stored: object) -> Self:
        return msgspec.convert(stored, cls)


def _distinct(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))


DEFAULT_SCHEMA = Schema(
    columns=SIX_COLUMNS,
    text_attributes=("title", "url", "domain", "tld", "genre", "topic", "generated", *DATES),
    paragraph_attributes=("lang", "quality", SENSITIVE),
    leading_json_fields=(
        *MACOCU_GENRE_FIELDS,
        *("genre_confidence", "topic", "topic_confidence", "generated", "lang", DATE, "source_id"),
    ),
)


def schema_for(language: Language, extra_attributes: Sequence[str] = (), layers: Collection[str] = ()) -> Schema:
    """The schema of a new corpus. `extra_attributes` are carried over from the crawl."""
    attributes = (*DEFAULT_SCHEMA.text_attributes, *VARIETY_ATTRIBUTES * language.has_varieties, BATCH)
    extra = [name for name in extra_attributes if name not in (*DATES, BATCH)]
    for name in extra:
        if name in (ID, TEXT, CONLLU_FIELD, *NUMERIC_FIELDS, *attributes) or not NAME_PATTERN.fullmatch(name):
            raise SettingsError(
                f"An attribute cannot be named {name!r}: that is taken, or not lower-case letters, digits and _. "
                f"Choose another name and map it, as in --attribute other --field other={name}."
            )
    return replace(
        DEFAULT_SCHEMA,
        columns=SIX_COLUMNS + SYNTAX_COLUMNS * (SYNTAX in layers) + (LATIN,) * language.has_two_scripts,
        text_attributes=(*attributes, *extra),
        suffix_source="xpos" if language.parts_of_speech else "upos",
        spans=(ENTITY_SPAN,) * (ENTITIES in layers),
    )


def add_year(document: Document) -> None:
    """That of its own date, or else of its crawl. A year that the input gives stays."""
    attributes = document.attributes
    if not attributes.get(YEAR):
        years = (str(attributes.get(name, ""))[:4] for name in (DATE, CRAWL_DATE, "crawl_year"))
        attributes[YEAR] = next((year for year in years if len(year) == 4 and year.isdigit()), "")
