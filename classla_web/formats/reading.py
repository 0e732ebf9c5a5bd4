"""Reads the output formats back, and the published CLASSLA-web files that they follow."""

import re
from codecs import BOM_UTF8

from classla_web.formats.conllu_reader import ConlluReader
from classla_web.formats.dialects import CWB, SKETCH
from classla_web.formats.jsonl_reader import JsonlReader
from classla_web.formats.stored import Reader
from classla_web.formats.vertical_reader import VerticalReader

# Under the names of `OUTPUT_FORMATS`. JSONL has the most attributes, and CoNLL-U cuts no value.
READERS: dict[str, Reader] = {
    "jsonl": JsonlReader(),
    "conllu": ConlluReader(),
    SKETCH.name: VerticalReader(SKETCH),
    CWB.name: VerticalReader(CWB),
}

_TEXT_TAG = re.compile(rb"^\s*<text[ >]", re.MULTILINE)
_CWB_TOKEN = re.compile(rb"^(?:[^\t\n]*\t){4}\|[^\t\n]*\t\d+\t[^\t\n]+$", re.MULTILINE)


def format_shown_by(head: bytes) -> str | None:
    """The key in `READERS` for a file that begins with these bytes."""
    head = head.removeprefix(BOM_UTF8).lstrip()
    if head.startswith(b"{"):
        return "jsonl"
    if _TEXT_TAG.search(head):
        return CWB.name if _CWB_TOKEN.search(head) else SKETCH.name
    return "conllu" if b"# newdoc" in head else None
