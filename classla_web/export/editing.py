"""Changes within the chosen texts: paragraphs that are left out, and secrets and contacts that are hidden."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from classla_web.document import Annotation, Document, Paragraph, Spans
from classla_web.errors import ClasslaWebError
from classla_web.export.sources import Part
from classla_web.formats.catalogue import UNKNOWN, is_sensitive
from classla_web.formats.redaction import MASK, changed, redact_tokens
from classla_web.formats.schema import DATES, ID
from classla_web.formats.stored import Attributes
from classla_web.text.address import (
    EMAIL,
    Change,
    secrets_in,
    without_secrets,
)

EMAIL_MASK = "[e-mail]"
# The costly patterns are tried only around what these two find.
_SIGN_OF_EMAIL = re.compile(r"[@%(\[{](?:(?<=@)|40|2540|(?:at|et|afna|AT)[)\]}])")
_NEXT_DIGIT = r"(?:(?:[ ()/–-]{1,4}|\.)?[0-9])"
_DIGITS = re.compile(rf"[0-9]{_NEXT_DIGIT}{{5,}}+")
_EMAIL_REACH, _WORD_REACH = 200, 20

_SPELT_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]++(?: @ |@ | ?[(\[{](?:at|et|afna|@)[)\]}] ?)"
    r"(?:[\w-]++(?:\.| ?[(\[{](?:dot|\.)[)\]}] ?))+[a-z]{2,}+\b",
    re.IGNORECASE,
)
# From a country's code or an area code, or else after a word that announces it.
_PHONE = re.compile(
    r"(?<![^\W_])(?<!\d[.,/:-])(?:"
    rf"(?:(?<=\+)|(?<=\+ )|(?<=\+\()|00 ?|(?=(?:38[125679]|359)[ /-]?[1-9]))[1-9]{_NEXT_DIGIT}{{8,13}}"
    rf"|0[1-9]{_NEXT_DIGIT}{{6,9}}"
    r")(?!\d)"
)
_ANNOUNCED = re.compile(
    r"\b(?:tel|telefon\w{0,3}|mob|mobitel|mobiln\w{1,2}|gsm|fa(?:ks|x)|viber|тел|телефон\w{0,3}|моб|мобил\w{1,3}|факс)"
    rf"[ .:(+]{{0,4}}(\d{_NEXT_DIGIT}{{5,13}})(?!\d)",
    re.IGNORECASE,
)
_DATE_OR_TIME = re.compile(
    r"(?<!\d)(?<!\d[./])(?:"
    r"(?<!\d-)(?:[0-2]?\d|3[01])([./-])(?:0?\d|1[0-2])\1(?:(?:19|20)\d\d(?!\d)|\d\d )"
    r"|0\d\.[0-5]\d\b(?!\.)|0\d[./](?:19|20)\d\d\b(?![ -]\d{3}))"
)
_NO_PHONES = ("url", "domain", "source_id", *DATES)


@dataclass(frozen=True)
class Edits:
    qualities: frozenset[str]  # of the paragraphs to keep, in lower case; all if empty
    drops_sensitive: bool
    masks: bool

    @property
    def drops_paragraphs(self) -> bool:
        return bool(self.qualities) or self.drops_sensitive

    def keeps(self, paragraph: Paragraph) -> bool:
        if self.drops_sensitive and paragraph.sensitive == UNKNOWN:
            raise ClasslaWebError(
                "Some of these texts come from a corpus or file that did not record which paragraphs are sensitive. "
                "Build a corpus from their crawl and export that, or leave their batch out, as in --where batch!=1."
            )
        is_dropped = self.drops_sensitive and is_sensitive(paragraph)
        return not is_dropped and (not self.qualities or paragraph.quality.lower() in self.qualities)

    def changes(self, text: str) -> list[Change]:
        """In order, and without overlaps."""
        found = [*secrets_in(text), *_emails(text), *_phones(text)] if self.masks else secrets_in(text)
        kept: list[Change] = []
        for change in sorted(found, key=lambda change: (change[0], -change[1])):
            if not kept or change[0] >= kept[-1][1]:
                kept.append(change)
        return kept

    def applied(self, text: str) -> str:
        return changed(text, self.changes(text)) if self.masks else without_secrets(text)


def _emails(text: str) -> Iterator[Change]:
    windows: list[list[int]] = []
    for sign in _SIGN_OF_EMAIL.finditer(text):
        if not windows or windows[-1][1] < sign.start() - _EMAIL_REACH:
            windows.append([max(sign.start() - _EMAIL_REACH, 0), 0])
        windows[-1][1] = sign.end() + _EMAIL_REACH
    for start, end in windows:
        for email in (*EMAIL.finditer(text, start, end), *_SPELT_EMAIL.finditer(text, start, end)):
            yield *email.span(), EMAIL_MASK


def _phones(text: str) -> Iterator[Change]:
    """Only the digits are masked, so that a number keeps its tokens.

    Where numbers follow one another, nothing shows where one ends. So all digits up to a date or a time are masked.
    """
    for digits in _DIGITS.finditer(text):
        start, end = digits.span()
        dates = (date.span() for date in _DATE_OR_TIME.finditer(text, start, end + 1))
        for last, following in [*dates, (end, end)]:
            firsts = [found.start() for found in _PHONE.finditer(text, start, last) if re.search(r"\d{3}", found[0])]
            announced = (found.start(1) for found in _ANNOUNCED.finditer(text, max(start - _WORD_REACH, 0), last))
            if firsts := firsts + [first for first in announced if first >= start]:
                yield from ((index, index + 1, MASK) for index in range(min(firsts), last) if text[index].isdigit())
            start = following


@dataclass
class Edited:
    """A part as it is exported."""

    part: Part
    edits: Edits
    left_out: set[str] = field(default_factory=set)  # what its texts had, and their new format cannot hold
    _kept: dict[int, tuple[list[str], int]] = field(default_factory=dict)

    @property
    def rows(self) -> list[Attributes]:
        """As they are stored, to choose by."""
        return self.part.rows

    def row(self, index: int) -> Attributes:
        row = self.part.public_row(index)
        if self.edits.masks:
            for name, value in row.items():
                if isinstance(value, str) and name != ID:
                    row[name] = EMAIL.sub(EMAIL_MASK, value) if name in _NO_PHONES else self.edits.applied(value)
        return row

    def _paragraphs(self, index: int) -> tuple[list[str], int]:
        """Those that stay, and how many go."""
        if index not in self._kept:
            paragraphs = self.part.paragraphs(index)
            kept = [paragraph.text for paragraph in paragraphs if self.edits.keeps(paragraph)]
            self._kept[index] = kept, len(paragraphs) - len(kept)
        return self._kept[index]

    def is_emptied(self, index: int) -> bool:
        return self.edits.drops_paragraphs and not self._paragraphs(index)[0]

    def words(self, index: int) -> int:
        if self.edits.drops_paragraphs:
            return sum(len(paragraph.split()) for paragraph in self._paragraphs(index)[0])
        return self.part.words(index)

    def dropped_paragraphs(self, index: int) -> int:
        return self._paragraphs(index)[1] if self.edits.drops_paragraphs else 0

    def texts(self, indices: Sequence[int]) -> list[str]:
        if self.edits.drops_paragraphs:
            return [self.edits.applied("\n".join(self._paragraphs(index)[0])) for index in indices]
        return list(map(self.edits.applied, self.part.texts(indices)))

    def verbatim(self, format_name: str, indices: Sequence[int]) -> dict[int, bytes]:
        """Those texts that are stored in this format and need no change."""
        if self.edits.masks:
            return {}
        return self.part.verbatim(format_name, [index for index in indices if not self.dropped_paragraphs(index)])

    def annotated(self, indices: Sequence[int]) -> tuple[list[Document], Annotation]:
        documents, annotation = self.part.annotated(indices)
        if self.edits.drops_paragraphs:
            paragraphs = [paragraph for document in documents for paragraph in document.paragraphs]
            annotation = annotation.of_paragraphs([at for at, each in enumerate(paragraphs) if self.edits.keeps(each)])
            for document in documents:
                document.paragraphs = list(filter(self.edits.keeps, document.paragraphs))
        paragraphs = [paragraph for document in documents for paragraph in document.paragraphs]
        redact_tokens(paragraphs, annotation, self.edits.changes)
        if self.edits.masks:
            _change_values(paragraphs, annotation, self.edits.applied)
        return documents, annotation


def _change_values(paragraphs: Sequence[Paragraph], annotation: Annotation, change: Callable[[str], str]) -> None:
    """Attributes can repeat the text, as a treebank's translations do."""

    def each(columns: dict[str, list[str]]) -> dict[str, list[str]]:
        return {name: values if name == ID else list(map(change, values)) for name, values in columns.items()}

    annotation.sentences = each(annotation.sentences)
    annotation.spans = {name: Spans(*spans[:2], each(spans.attributes)) for name, spans in annotation.spans.items()}
    for paragraph in paragraphs:
        paragraph.given = {
            name: value if name == ID else change(value) for name, value in (paragraph.given or {}).items()
        }
