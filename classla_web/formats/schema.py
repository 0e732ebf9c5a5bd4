"""The one declaration of a corpus's columns and attributes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

TEXT, PARAGRAPH, SENTENCE, GLUE = "text", "p", "s", "g"
ID = "id"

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
    text_attributes=("title", "url", "domain", "tld", "genre", "topic"),
    paragraph_attributes=("lang", "quality"),
    leading_json_fields=(
        *(ID, "title", "text", "url", "domain", "tld", "genre"),  # the layout of MaCoCu-Genre
        *("genre_confidence", "topic", "topic_confidence", "lang", "source_id"),
    ),
)
