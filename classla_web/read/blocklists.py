"""Reads block lists and take-down requests: an entry per line, or a table with a column url, id or domain."""

import csv
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple, NoReturn
from urllib.parse import unquote

from classla_web.clean.blocklist import NUMBERED_ID, QUOTES, SEPARATORS, Entry, Kind, entry_of
from classla_web.read.lines import Line, lines_of
from classla_web.text.address import domain_of, with_parents
from classla_web.text.normalize import normalize

_COMMENT = re.compile(r"(?:^|\s)#.*|^```.*")
# A line of the concordance that `search` prints.
_HIT = re.compile(rf"({NUMBERED_ID.pattern})\t(?!{NUMBERED_ID.pattern}\t)[^\t]*\t[^\t]+\t")
_PREFIXES: tuple[Kind, ...] = ("id", "text", "passage")
# In a table, a row's most exact column counts.
_COLUMNS: dict[str, Kind] = {"url": "url", "textid": "id", "id": "id", "domain": "domain"}


class _Table(NamedTuple):
    separator: str
    columns: dict[Kind, int]


def read_entries(paths: Iterable[str | PathLike[str]]) -> list[Entry]:
    return [entry for path in paths for entry in _entries(list(lines_of(Path(path))))]


def _entries(lines: list[Line]) -> Iterator[Entry]:
    for index, line in enumerate(lines):
        if not _HIT.match(line.text) and (table := _header(line.text)):
            # What stands above the header is a title, unless it is an entry.
            yield from filter(None, (_guessed(_bare(above.text)) for above in lines[:index]))
            yield from _table_entries(lines[index + 1 :], table)
            return
    for line in lines:
        if entry := entry_of("id", _id_of_hit(line.text)):
            yield entry
        elif given := _bare(line.text):
            remedy = "Write one per line, start a comment with #, or head the column domain"
            yield _guessed(given) or _refuse(line, given, "domain, URL or id", remedy)


def _id_of_hit(line: str) -> str:
    """Texts that were annotated again have ids of any kind. In a row that has an address, the first cell is none."""
    if hit := _HIT.match(line):
        return hit[1]
    cells = line.split("\t")[:4]
    is_hit = len(cells) == 4 and _bare(cells[0]) and cells[2] and not any(_guessed(_bare(cell)) for cell in cells)
    return cells[0] if is_hit else ""


def _bare(line: str) -> str:
    return _COMMENT.sub("", normalize(line)).strip(f" {SEPARATORS}{QUOTES}")


def _guessed(given: str) -> Entry | None:
    for kind in _PREFIXES:
        if given.lower().startswith(f"{kind}:"):
            return entry_of(kind, unquote(given.partition(":")[2]))
    if NUMBERED_ID.fullmatch(given):
        return entry_of("id", given)
    if " " in given or not re.search(r"\..|://", given):
        return None
    return entry_of("url" if re.search("[/?]", given) else "domain", given)


def _header(line: str) -> _Table | None:
    if not re.search("url|id|domain", line, re.IGNORECASE):
        return None
    separator = max(SEPARATORS, key=line.count)
    cells = list(map(normalize, next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))))
    names = [re.sub("[ _.]", "", cell.lower()).removesuffix("s") for cell in cells]
    columns: dict[Kind, int] = {}
    for name, kind in _COLUMNS.items():
        if name in names:
            columns.setdefault(kind, names.index(name))
    if not columns or cells[0].startswith("#") or any(_guessed(cell) for cell in cells if cell != "text.id"):
        return None
    return _Table(separator, columns)


def _rows(lines: list[Line], table: _Table) -> Iterator[tuple[Line, list[str]]]:
    """Each row with its first line. Being strict keeps an open quote from swallowing the rows after it."""
    reader = csv.reader(
        (line.text.rstrip(" ") + "\n" for line in lines), delimiter=table.separator, skipinitialspace=True, strict=True
    )
    index = 0
    try:
        for cells in reader:
            yield lines[index], list(map(normalize, cells))
            index = reader.line_num
    except csv.Error as error:
        raise lines[index].error(f"the row is not CSV ({error}). Check its quotes.") from error


def _table_entries(rows: list[Line], table: _Table) -> Iterator[Entry]:
    for line, cells in _rows([row for row in rows if _bare(row.text) or '"' in row.text], table):
        if not any(cells) or _header(line.text):
            continue
        given = [(kind, cells[index]) for kind, index in table.columns.items() if index < len(cells) and cells[index]]
        if not given:
            raise line.error("the row has no domain, URL or id. Fill it in, or remove the row.")
        yield _row_entry(line, given)


def _row_entry(line: Line, given: list[tuple[Kind, str]]) -> Entry:
    found = {}
    for kind, value in given:
        entry = entry_of(kind, value) if kind == "id" or "." in value else None
        found[kind] = entry or _refuse(line, value, kind, "Correct it, or move it to its own column")
    # An id of the corpus is more exact than a URL, which several texts can have.
    is_exact = "id" in found and NUMBERED_ID.fullmatch(found["id"].value)
    url = found["url"].spelling if "url" in found else ""
    if url and "domain" in found and found["domain"].value not in with_parents(domain_of(url)):
        raise line.error(f"the columns disagree: {url[:80]} is not on {found['domain'].value}. Correct one of them.")
    chosen = found.pop("id" if is_exact else given[0][0])
    return chosen._replace(beside=tuple(found.values()), origin=f"{line.file}:{line.number}")


def _refuse(line: Line, given: str, wanted: str, remedy: str) -> NoReturn:
    raise line.error(f"{given[:80]!r} is not one {wanted}. {remedy}.")
