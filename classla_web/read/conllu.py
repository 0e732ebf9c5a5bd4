"""CoNLL-U, read so that it can be written again with new tags and nothing else changed."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from classla_web.read.lines import Line
from classla_web.read.record import MAX_DOCUMENT_CHARS

COLUMNS = 10
FORM, LEMMA, UPOS, XPOS, FEATS = range(1, 6)

_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_OPENING_COMMENT = re.compile(r"#\s*(sent_id|text\s*=|newdoc|newpar|global\.columns)")


class Sentence(NamedTuple):
    rows: list[list[str]]  # every line, in columns; a comment is one column
    words: list[list[str]]  # the rows that are words: not comments, multiword ranges or empty nodes

    def size(self) -> int:
        return 6 * len(self.rows)  # the characters of as many tokens of running text

    def text(self) -> str:
        return "".join(["\t".join(row) + "\n" for row in self.rows]) + "\n"


def recognises(first_lines: Iterable[Line]) -> bool:
    for line in first_lines:
        columns = line.text.strip().split("\t")
        if _OPENING_COMMENT.match(columns[0]) or (len(columns) >= COLUMNS and _ID.fullmatch(columns[0])):
            return True
        if re.search(r"\.conllu(\.\w+)?$", line.file, re.I):
            return True
    return False


def sentences(lines: Iterable[Line]) -> Iterator[Sentence]:
    sentence = Sentence([], [])
    for line in lines:
        text = line.text.strip(" \t\ufeff")
        row = [text] if text.startswith("#") else text.split("\t")
        if sentence.words and (not text or row[0] == "1" or text.startswith("#")):
            yield sentence
            sentence = Sentence([], [])
        if not text:
            continue
        if not text.startswith("#"):
            if len(row) != COLUMNS or not _ID.fullmatch(row[0]) or not row[FORM]:
                raise line.error(
                    f"a CoNLL-U line needs {COLUMNS} columns parted by tabs, the first two a number and a word. "
                    "Write _ in empty columns, and # before comments."
                )
            if row[0].isdigit():
                sentence.words.append(row)
        sentence.rows.append(row)
        if sentence.size() > MAX_DOCUMENT_CHARS:
            raise line.error("the sentence does not end. Put an empty line after each sentence.")
    if sentence.rows:
        yield sentence
