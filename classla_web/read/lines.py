"""The lines of a text file, for the commands that read one."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from classla_web.errors import ClasslaWebError
from classla_web.io.files import UTF8, Member, members, name_of, open_raw
from classla_web.read.record import MAX_DOCUMENT_CHARS, first_undecoded


class Line(NamedTuple):
    file: str
    number: int
    text: str  # without its line end

    def size(self) -> int:
        return len(self.text) + 1

    def error(self, problem_and_remedy: str) -> ClasslaWebError:
        return ClasslaWebError(f"{self.file}:{self.number}: {problem_and_remedy}")


def cut_lines(member: Member) -> Iterator[tuple[int, str]]:
    """Numbered, with their line ends. Of a line past the limit on a document, only enough to tell that."""
    text, number = member.text(), 0
    while line := text.readline(MAX_DOCUMENT_CHARS + 1):
        number += 1
        yield number, line
        while len(line) > MAX_DOCUMENT_CHARS and not line.endswith("\n"):
            line = text.readline(MAX_DOCUMENT_CHARS + 1)


def lines_of(path: Path, encoding: str = UTF8) -> Iterator[Line]:
    with open_raw(path) as raw:
        for member in members(raw, name_of(path), encoding):
            yield from lines_in(member)


def lines_in(member: Member) -> Iterator[Line]:
    for number, content in cut_lines(member):
        line = Line(member.name, number, content.rstrip("\n"))
        if len(line.text) > MAX_DOCUMENT_CHARS:
            raise line.error(f"the line has over {MAX_DOCUMENT_CHARS:,} characters. Split it.")
        if first_undecoded(content) is not None:
            raise line.error("this is not UTF-8. Convert the file, for example with iconv.")
        yield line
