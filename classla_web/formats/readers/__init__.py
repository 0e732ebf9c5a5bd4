"""Reads the output formats back, and the published CLASSLA-web files that they follow."""

from classla_web.formats.dialects import CWB, SKETCH
from classla_web.formats.readers.conllu import ConlluReader
from classla_web.formats.readers.jsonl import JsonlReader
from classla_web.formats.readers.stored import Reader
from classla_web.formats.readers.vertical import VerticalReader

# Under the names of `OUTPUT_FORMATS`. JSONL has the most attributes, and CoNLL-U cuts no value.
READERS: dict[str, Reader] = {
    "jsonl": JsonlReader(),
    "conllu": ConlluReader(),
    SKETCH.name: VerticalReader(SKETCH),
    CWB.name: VerticalReader(CWB),
}
