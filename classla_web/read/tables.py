"""CSV and TSV, as spreadsheets and scripts write them. A row is read like a row of JSONL."""

import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from classla_web.document import Rejection
from classla_web.io.files import Member
from classla_web.read import rows
from classla_web.read.lines import cut_lines
from classla_web.read.record import MAX_DOCUMENT_CHARS, USUAL_NAMES, Record, plain_name, suffix_of

log = logging.getLogger(__name__)

NAME = "a CSV or TSV table"

_SEPARATORS, _NO_SEPARATOR = "\t;,|", "\x1f"
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_TEXT_NAMES = {*USUAL_NAMES["text"], *USUAL_NAMES["html"]}
_ROWS_TO_JUDGE_BY, _MOST_TITLE_ROWS, _LONGEST_NAME = 40, 10, 40
_NO_NAME = re.compile(r"://|^[\d.,:/ -]+$|[.!?]$")

Row = tuple[int, list[str]]  # its first line, and its cells


class _Layout(NamedTuple):
    separator: str
    names: list[str]
    header_line: int  # of a table without a header: the line before its first row
    text_column: int | None = None  # of a table without a header


def recognises(member: Member) -> bool:
    suffix = suffix_of(member)
    return suffix in _TABLE_SUFFIXES or (suffix in ("", ".txt", ".text") and _layout(member) is not None)


def records(member: Member) -> Iterator[Record]:
    layout = _layout(member)
    if layout is None:
        return
    separator, names, header_line, text_column = layout
    if text_column is not None:
        log.warning(
            "%s has no header, so its longest column, %d, is the text. Name others by number, as in --field url=2.",
            *(member.name, text_column + 1),
        )
    for line, cells in _rows(cut_lines(member), separator, len(names)):
        if line <= header_line or (cells == names and text_column is None):
            continue
        if "".join(cells[len(names) :]).strip():
            detail = (
                f"it has {len(cells)} cells, and the table {len(names)} columns; quote cells that hold {separator!r}"
            )
            yield Record(member.name, line, "", rows.parse, fault=Rejection("broken", detail))
            continue
        row = dict(
            reversed([(name or str(n), cell) for n, (name, cell) in enumerate(zip(names, cells, strict=False), 1)])
        )
        if text_column is not None and text_column < len(cells):
            row["text"] = cells[text_column]
        yield rows.as_record(member.name, line, dict(reversed(row.items())))


def _layout(member: Member) -> _Layout | None:
    """A file that is not named as a table must look like one beyond doubt."""
    is_named = suffix_of(member) in _TABLE_SUFFIXES
    if not is_named and b"\t" not in member.head and not _mentions_text(member):
        return None
    lines = re.split("\r\n|\r|\n", member.head.decode(member.encoding, "replace"))
    numbered = [(number, line + "\n") for number, line in enumerate(lines, 1) if not line.lower().startswith("sep=")]
    samples = {each: list(islice(_rows(numbered, each), _ROWS_TO_JUDGE_BY)) for each in _SEPARATORS}
    if member.is_longer_than_head:
        samples = {each: sample[:-1] or sample for each, sample in samples.items()}
    headed = [
        (len(cells), _Layout(separator, cells, line))
        for separator, sample in samples.items()
        for index, (line, cells) in enumerate(sample[:_MOST_TITLE_ROWS])
        if _share_of_names(cells) > 0.5 and not _TEXT_NAMES.isdisjoint(map(plain_name, cells))
        if is_named or (len(cells) > 1 and _share_with(len(cells), sample[index + 1 :]) > 0.7)
    ]
    if headed:
        width, layout = max(headed, key=lambda each: each[0])
        return layout if width > 1 else layout._replace(separator=_NO_SEPARATOR)
    for separator in _SEPARATORS if is_named else "\t":
        if not (sample := samples[separator]):
            return None
        ((width, _),) = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)
        table = [(line, cells) for line, cells in sample if len(cells) == width and sum(map(bool, cells)) > 1]
        if table and len(table) >= (len(sample) / 2 if is_named else max(3, 0.9 * len(sample) - 1)):
            return _by_first_row(separator, table)
    return _by_first_row(_NO_SEPARATOR, list(islice(_rows(numbered, _NO_SEPARATOR), 2))) if is_named else None


def _mentions_text(member: Member) -> bool:
    words = re.findall(r"\w+", member.head[:1000].decode(member.encoding, "replace").lower())
    return not _TEXT_NAMES.isdisjoint(words)


def _share_of_names(cells: list[str]) -> float:
    return sum(len(cell) <= _LONGEST_NAME and not _NO_NAME.search(cell) for cell in cells) / len(cells)


def _share_with(width: int, sample: list[Row]) -> float:
    return sum(len(cells) == width for _, cells in sample) / max(1, len(sample))


def _by_first_row(separator: str, table: list[Row]) -> _Layout:
    line, first = table[0]
    if _share_of_names(first) == 1:
        return _Layout(separator, first, line)
    sizes = [sum(len(cells[column]) for _, cells in table) for column in range(len(first))]
    return _Layout(separator, [""] * len(first), line - 1, sizes.index(max(sizes)))


def _rows(lines: Iterable[tuple[int, str]], separator: str, width: int | None = None) -> Iterator[Row]:
    """Without empty rows. Scripts write TSV unquoted, so a quote that does not close as CSV's do is text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARS))
    unread, again = iter(lines), deque[tuple[int, str]]()
    taken: list[tuple[int, str]] = []

    def taking() -> Iterator[str]:
        while numbered := again.popleft() if again else next(unread, None):
            taken.append(numbered)
            yield numbered[1]

    while True:
        taken.clear()
        cells = _first_row(taking(), separator)
        if not taken:
            return
        number, line = taken[0]
        if cells is None and len(taken) == 1:  # spaces may follow a closing quote
            cells = _first_row([re.sub(rf'" +(?=[{separator}\n]|\Z)', '"', line)], separator)
        unquoted = line.rstrip("\n").split(separator)
        if cells is None or (len(unquoted) == width and (width != len(cells) or _are_rows(taken, separator))):
            cells = unquoted
            again.extendleft(reversed(taken[1:]))
        if any(map(str.strip, cells)):
            yield number, cells


def _first_row(lines: Iterable[str], separator: str) -> list[str] | None:
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), None)
    except csv.Error:
        return None


def _are_rows(lines: list[tuple[int, str]], separator: str) -> bool:
    """Whether a quotation only seems to span these lines, as each is laid out like the first. Prose has no tabs."""
    if separator not in "\t|" or len(lines) == 1:
        return False
    first, *later = (line.split(separator) for _, line in lines if line.strip())
    others = [index for index, cell in enumerate(first) if not cell.startswith('"')]
    return bool(others) and all(
        len(cells) == len(first) and any(_shape(cells[index]) == _shape(first[index]) for index in others)
        for cells in later
    )


def _shape(cell: str) -> tuple[bool, ...]:
    return cell[:1].isdigit(), cell[:1].isalpha(), "://" in cell
