"""Finds the column that is to be counted, by a registry or by the file's first lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from classla_web.errors import SettingsError
from classla_web.formats.dialects import DIALECTS
from classla_web.formats.schema import DEFAULT_SCHEMA
from classla_web.formats.tagsets import SUFFIX_BYTES

_DECLARED = re.compile(r"<!-- #vrt positional-attributes: (.+?) -->")
_OUR_TOKEN = re.compile(r"^[^\t\n]+\t[^\t\n]+-\w(?:\t[^\t\n]+){3}\t\d+(\t[^\t\n]+)?\r?$", re.M)
_OUR_COLUMNS = {
    len(columns): [column.name for column in columns]
    for columns in (dialect.columns(DEFAULT_SCHEMA) for dialect in DIALECTS.values())
}


@dataclass(frozen=True)
class Column:
    place: int  # from 0
    suffix_chars: int = 0  # to take off each value


def columns_shown_by(head: str) -> list[str]:
    if declared := _DECLARED.search(head):
        return [name.removesuffix("/") for name in declared[1].split()]
    if token := _OUR_TOKEN.search(head):
        return _OUR_COLUMNS[token[0].count("\t") + 1]
    return ["word"]


def find_column(attr: str, names: Sequence[str], file: str) -> Column:
    if re.fullmatch("[1-9][0-9]{0,2}", attr):
        return Column(int(attr) - 1)
    if attr in names:
        return Column(names.index(attr))
    if attr == "lemma" and "lempos" in names:
        return Column(names.index("lempos"), SUFFIX_BYTES)
    known = dict.fromkeys([*names, *["lemma"] * ("lempos" in names)])
    raise SettingsError(
        f"{file}: no column is known as {attr!r}. Give {', '.join(known)} or a column's number in --attr, "
        "or name the columns with --registry."
    )
