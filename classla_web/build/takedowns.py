"""How take-downs hold in a later build or addition, in which a text may be read and cleaned differently."""

import html
import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from classla_web.clean.blocklist import Blocklist, Entry, Kind, entry_of, entry_of_text
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import MANIFEST, TAKEDOWNS
from classla_web.corpus.takedown_list import extended_list, lines_in, write_list
from classla_web.errors import ClasslaWebError
from classla_web.formats.jsonl import decode_row
from classla_web.io.drafts import ChangedMeanwhile
from classla_web.read import pages
from classla_web.read.blocklists import read_entries
from classla_web.read.record import Record
from classla_web.run import job

log = logging.getLogger(__name__)

_LEARNT = "texts taken down"  # in the tally: entries for those that the lists knew only by their address or id
_TAG = re.compile(r"<[^<>]*>")


class Takedowns:
    """Those of the output folder and of the corpora among the inputs. The block lists may name further ones."""

    def __init__(self, folder: Path, sources: Sequence[Corpus], lists: Sequence[Path], is_addition: bool) -> None:
        self._folder, self._sources = folder, [source.path for source in sources]
        self._lines = self._read_lines()
        self._copies = _copies([folder, *self._sources], "url")
        named = [path.parent for path in lists if path.name == TAKEDOWNS]
        own = read_entries(file for each in (folder, *self._sources) for file in each.glob(TAKEDOWNS))
        # An id in the crawl serves only to build the same crawl again.
        by_id = [] if is_addition else _copies([folder, *named], "id")
        self.entries = own + self._copies + _copies(named, "url") + by_id
        if is_addition and (ids := [entry.value for entry in own if entry.kind == "id"]):
            log.warning(
                "%s knows %d text(s) only by an id, such as %s, so this crawl can bring them back. "
                "Search the new batch for them, and take them down again.",
                *(folder / TAKEDOWNS, len(ids), ids[0]),
            )

    def _read_lines(self) -> list[str]:
        return lines_in([self._folder, *self._sources])

    def check_unchanged(self) -> None:
        if self._sources and self._read_lines() != self._lines:
            raise ChangedMeanwhile.of(self._sources[0])

    def write(self, draft: Path, total: job.Tally) -> list[Entry]:
        """Drafts the folder's list if it has grown. Gives the entries that this run has added."""
        learnt = [Entry("text", digests, f"text:{digests}") for digests in sorted(total.tables[_LEARNT])]
        lines = extended_list(self._lines, [entry.spelling for entry in self._copies + learnt])
        if lines != lines_in([self._folder]):
            write_list(draft, lines)
        return learnt


def _copies(folders: Iterable[Path], kind: Kind) -> list[Entry]:
    """Of texts that were taken down, those that the lists lack: by their URL, or without one by their id."""
    rows = []
    for folder in folders:
        if (folder / MANIFEST).exists() and (folder / TAKEDOWNS).exists():
            with suppress(ClasslaWebError):  # a damaged corpus may still be replaced
                rows += Corpus(folder).unlisted_copies()
    values = (row["url"] if kind == "url" else "" if row["url"] else row["source_id"] for row in rows)
    return list(filter(None, (entry_of(kind, value) for value in values)))


def is_blocked(blocklist: Blocklist, entry: job.Entry, text_id: str, tally: job.Tally) -> bool:
    """For a document as it was read, while its record still has the source."""
    document, record = entry.document, entry.record
    assert document is not None
    if keys := blocklist.blocks(document, text_id, entry.without_folders(record.source_id)):
        if document.paragraphs and not blocklist.taken_down.isdisjoint(keys) and not blocklist.holds(document):
            tally.tables[_LEARNT][entry_of_text(document.text).value] += 1
        return True
    if not blocklist.texts or not document.paragraphs or record.is_annotated:
        return False
    is_page = isinstance(record.content, bytes) or '"html"' in record.content
    if not is_page and any(map(blocklist.texts.has_exactly, _sources(record))):
        return True
    # Had an earlier build read this very row or <doc>, the list would have its URL.
    may_add = is_page or not document.attributes.get("url")
    return blocklist.texts.has_other_reading(document.text, partial(_sources, record), may_add)


def _sources(record: Record) -> list[str]:
    """All that a reader could have taken for the text, with its markup and without."""
    texts = [pages.decoded(record)]
    if texts[0].lstrip().startswith("{"):
        with suppress(ValueError):
            texts = [value for value in decode_row(texts[0]).values() if isinstance(value, str) and " " in value]
    bare = (html.unescape(_TAG.sub(" ", text)) for text in texts)
    return list(dict.fromkeys([*bare, *(texts if isinstance(record.content, str) else ())]))
