"""The steps from a fetched page to its segmented sentences, in their order."""

import logging
import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from classla_web.document import Document, Rejection
from classla_web.io.files import MARK
from classla_web.japanese import Unusable, mobile, timed
from classla_web.japanese.text import SentenceFilter, decoded, mecab, morphemes
from classla_web.japanese.timed import Post, lines_of, post_of
from classla_web.ngrams.blocks import Passage
from classla_web.ngrams.counting import SentenceSource
from classla_web.read import feeds, pages, rows, warc
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Record
from classla_web.run.job import Entry, Tally

log = logging.getLogger(__name__)

_LEFT_OUT, _OUTSIDE = "left_out", "posts_outside_the_period"
# A page's unfiltered sentences, in runs that share a slice, and the token for each emoji in them.
_Sentences = tuple[list[tuple[str, list[str]]], Mapping[str, str]]
_TEXTUAL = re.compile(r"(?i)\s*(?:$|text/(?!css|javascript)|application/(?:xml|[\w.-]+\+xml|octet-stream))")
_MARKUP = re.compile(rf"[\s{MARK}]*<[?!a-zA-Z]")


class Fetched(NamedTuple):
    """A record as it came, as both methods decode pages and find their text by rules of their own."""

    content: str | bytes
    content_type: str = ""  # as in HTTP
    is_markup: bool = True
    date: str = ""  # as a row spells it, with its time and zone


def fetched(record: Record, fields: Fields) -> tuple[Document, Fetched | Rejection]:
    """The document has attributes, but no paragraphs."""
    is_sound = record.fault is None and len(record.content) <= MAX_DOCUMENT_CHARS
    if is_sound and record.parser is rows.parse:
        (document, fault), text, page, _ = rows.unextracted(record, fields)
        date = str(document.attributes.get("date", ""))
        return document, fault or Fetched(page or text, "", bool(page or _MARKUP.match(text)), date)
    if is_sound and record.parser in (pages.parse, feeds.parse, warc.parse) and _TEXTUAL.match(record.content_type):
        is_markup = not record.content_type.lower().startswith("text/plain")
        return record.blank_document(), Fetched(record.content, record.content_type, is_markup)
    document, fault = record.parse(fields)
    date = str(document.attributes.get("date", ""))
    return Document([], document.attributes), fault or Fetched(document.text, "", False, date)


@dataclass(frozen=True)
class _Source(SentenceSource):
    sentence_filter: SentenceFilter
    fields: dict[str, str]

    @abstractmethod
    def _sentences(self, page: Fetched, url: str, file: str, tally: Tally) -> _Sentences: ...

    def load(self) -> None:
        mecab()

    def passages(self, entry: Entry, tally: Tally) -> list[Passage] | Rejection:
        with tally.timing("parse"):
            entry.document, page = fetched(entry.record, self.fields)
            if isinstance(page, Rejection):
                return page
            try:
                url = str(entry.document.attributes.get("url", ""))
                runs, emoji_tokens = self._sentences(page, url, entry.record.file, tally)
            except Unusable as error:
                return Rejection(*error.args)
        with tally.timing("filter"):
            runs = [(name, kept) for name, sentences in runs if (kept := self._filtered(sentences, tally))]
        with tally.timing("segment"):
            passages = [
                Passage(name, entry.number, [morphemes(sentence, emoji_tokens) for sentence in sentences])
                for name, sentences in runs
            ]
        return passages or Rejection("no_sentences", "none of its sentences passes the filter")

    def _filtered(self, sentences: list[str], tally: Tally) -> list[str]:
        kept = []
        for sentence in sentences:
            if fault := self.sentence_filter.fault(sentence):
                tally.tables[_LEFT_OUT][fault] += 1
            else:
                kept.append(sentence)
        return kept


@dataclass(frozen=True)
class MobileSource(_Source):
    unicode_emoji: bool

    def _sentences(self, page: Fetched, url: str, file: str, tally: Tally) -> _Sentences:
        carrier, sentences, emoji_tokens = mobile.read_page(
            page.content, page.content_type, page.is_markup, self.unicode_emoji
        )
        tally.tables["pages_by_carrier"][carrier] += 1
        return [(carrier, sentences)], emoji_tokens


@dataclass(frozen=True)
class TimedSource(_Source):
    first_month: str
    last_month: str
    split_sentences: bool
    any_url: bool

    def _sentences(self, page: Fetched, url: str, file: str, tally: Tally) -> _Sentences:
        text = decoded(page.content, page.content_type)
        found = timed.posts_of(text, page.is_markup, url, file, self.any_url)
        if page.date and not found:  # a dated row that holds no feed or thread is itself a post
            found = [post_of(page.date, lines_of(text, page.is_markup))]
        left_out = tally.tables[_LEFT_OUT]
        left_out.update(each for each in found if not isinstance(each, Post))
        if not (posts := [each for each in found if isinstance(each, Post)]):
            raise Unusable("no_posts", "it has no post with both a date and a body")
        runs = []
        for month, sentences in timed.sentences_of(posts, self.split_sentences, left_out):
            if self.first_month <= month <= self.last_month:
                runs.append((month, sentences))
            else:
                left_out[_OUTSIDE] += 1
                tally.tables[_OUTSIDE][month] += 1
        if not runs:
            raise Unusable("outside_the_period", f"no post is from {self.first_month} to {self.last_month}")
        tally.totals["posts"] += len(runs)
        return runs, {}


def report_period(tally: Tally) -> None:
    if outside := tally.tables[_OUTSIDE]:
        log.warning(
            "Left out %s post(s) outside the period, dated %s to %s. To count them, change --from and --to.",
            *(f"{outside.total():,}", min(outside), max(outside)),
        )
