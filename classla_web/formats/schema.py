"""The one declaration of a corpus's columns and attributes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from classla_web.errors import SettingsError
from classla_web.languages import Language
from classla_web.settings import NAME_PATTERN

TEXT, PARAGRAPH, SENTENCE, GLUE = "text", "p", "s", "g"
ID = "id"
MACOCU_GENRE_FIELDS = (ID, "title", TEXT, "url", "domain", "tld", "genre")
NUMERIC_FIELDS = ("genre_confidence", "topic_confidence", "generated")
CONLLU_FIELD = "conll"  # as in CLASSLA-web's annotated JSONL

# A field of `Analysis`, the lemma with its part-of-speech suffix, or the token's number in its sentence.
ColumnSource = Literal["form", "lemma", "xpos", "upos", "feats", "lempos", "number"]


class Column(NamedTuple):
    name: str
    source: ColumnSource
    is_set: bool = False  # its members are joined by `|`, and each can be searched for


@dataclass(frozen=True)
class Schema:
    """Every structure has an `id` before the attributes that are listed here."""

    columns: tuple[Column, ...]
    text_attributes: tuple[str, ...]  # keys of `Document.attributes`
    paragraph_attributes: tuple[str, ...]  # fields of `Paragraph`
    leading_json_fields: tuple[str, ...]
    suffix_source: Literal["xpos", "upos"] = "xpos"  # the tag that gives lempos its suffix

    @property
    def structures(self) -> dict[str, tuple[str, ...]]:
        """The attributes of each structure, outermost first."""
        return {
            TEXT: (ID, *self.text_attributes),
            PARAGRAPH: (ID, *self.paragraph_attributes),
            SENTENCE: (ID,),
        }

    @property
    def json_fields(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.leading_json_fields + self.structures[TEXT]))


DEFAULT_SCHEMA = Schema(
    columns=(
        Column("word", "form"),
        Column("lempos", "lempos"),
        Column("tag", "xpos"),
        Column("upos", "upos"),
        Column("feats", "feats", is_set=True),
        Column(ID, "number"),
    ),
    text_attributes=("title", "url", "domain", "tld", "genre", "topic", "generated"),
    paragraph_attributes=("lang", "quality"),
    leading_json_fields=(
        *MACOCU_GENRE_FIELDS,
        *("genre_confidence", "topic", "topic_confidence", "generated", "lang", "date", "source_id"),
    ),
)


def schema_for(language: Language, extra_attributes: Sequence[str] = ()) -> Schema:
    """The schema of one corpus. `extra_attributes` are carried over from the crawl."""
    attributes = DEFAULT_SCHEMA.text_attributes + (("script", "variety") if language.is_serbo_croatian else ())
    taken = {ID, TEXT, CONLLU_FIELD, *NUMERIC_FIELDS, *attributes}
    for name in extra_attributes:
        if name in taken or not NAME_PATTERN.fullmatch(name):
            raise SettingsError(
                f"An attribute cannot be named {name!r}: that is taken, or not lower-case letters, digits and _. "
                f"Choose another name and map it, as in --attribute other --field other={name}."
            )
    return replace(
        DEFAULT_SCHEMA,
        text_attributes=(*attributes, *extra_attributes),
        suffix_source="upos" if language.tagset == "treebank" else "xpos",
    )
