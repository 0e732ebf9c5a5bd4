"""Plain text: a file is a document, and a line a paragraph unless the text is wrapped."""

import re
from collections.abc import Iterator
from itertools import pairwise

from classla_web.document import Paragraph
from classla_web.io.files import Member
from classla_web.read.markup import without_markup
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record, suffix_of

NAME = "plain text in a .txt file"

# Text is wrapped if many lines stop in mid-sentence, and most of those near one margin.
_LEAST_BROKEN_SHARE, _LEAST_FULL_SHARE, _WIDEST = 0.2, 0.75, 135
# Lines of a proportional font fall short of the margin. Narrow ones must reach it, or else they are verse or a list.
_SLACK, _NARROW = 0.85, 55
_LIST_ITEM = re.compile(r"\s*(?:[-*•–·▪]|\d\d?\)|[a-zа-я]\))\s")
_NO_CONTINUATION = re.compile(rf"{_LIST_ITEM.pattern}|\s*(?:http|www\.)")
# Prose may open with <Uvod>, or with ["Naslov"] in brackets.
_XML_OR_JSON = re.compile(rb'<[?!]|<[a-zA-Z][^<>]*>\s*<[\w!]|<[\w:-]+\s+[\w:-]+=|\[\s*\{|[{\[]\s*"[^"\n]*"\s*[:,]')
NOT_A_TEXT = re.compile(r"(?i)(?:^|[/\\])(?:readme|licen[cs]e|copying|changelog|(?:md5|sha[0-9]*)sums?)(?:\.\w+)*$")


def recognises(member: Member) -> bool:
    """Anything would pass by its content, so the name must agree."""
    suffix, start = suffix_of(member), member.head.lstrip()
    has_text = bool(start) and not _XML_OR_JSON.match(start) and (bool(suffix) or b"\0" not in start)
    return has_text and suffix in ("", ".txt", ".text") and not NOT_A_TEXT.search(member.name)


def records(member: Member) -> Iterator[Record]:
    yield Record(member.name, 1, member.text().read(MAX_DOCUMENT_CHARS + 1), parse, source_id=member.name)


def parse(record: Record, fields: Fields) -> Parsed:
    assert isinstance(record.content, str)
    document = record.blank_document()
    if fault := record.not_utf8():
        return document, fault
    document.paragraphs = paragraphs_of(record.content)
    return document, None


def paragraphs_of(text: str) -> list[Paragraph]:
    """A paragraph for each line, unless the text is wrapped."""
    text = without_markup(text)
    lines = text.splitlines()
    width = _wrapping_width(lines)
    if not width:
        return list(map(Paragraph, lines))
    # If empty lines end the paragraphs, a short line does not.
    is_spaced = any(above.strip() and not line.strip() for above, line in pairwise(text.strip().splitlines()))
    paragraphs = [[lines[0]]]
    for above, line in pairwise(lines):
        continues = _is_broken(above, line) or _is_full(above, line, width)
        if is_spaced and not continues and len(above) > width / 2:
            continues = above.rstrip()[-1:] not in ".!?:…" or _is_full(above, line, 0.7 * width)
        if (
            not (continues and above.strip() and line.strip())
            or _LIST_ITEM.match(line)
            or (_ends(above) and _indent(line) > _indent(above))
        ):
            paragraphs.append([line])
        else:
            is_hyphenated = above[-1] in "-\xad" and above[-2:-1].isalpha()
            paragraphs[-1].append(line.lstrip() if is_hyphenated else "\n" + line)
    return [Paragraph("".join(parts)) for parts in paragraphs]


def _wrapping_width(lines: list[str]) -> int:
    """0 if the lines are not wrapped."""
    broken = [(above, line) for above, line in pairwise(lines) if len(above) <= _WIDEST and _is_broken(above, line)]
    if len(broken) < 2 or len(broken) < _LEAST_BROKEN_SHARE * sum(map(bool, lines)):
        return 0
    if sum(len(line) > _WIDEST and " " in line for line in lines) > max(1, len(broken) / 4):
        return 0
    width = sorted(len(above.rstrip()) for above, _ in broken)[len(broken) * 9 // 10]
    if width < _NARROW and len(broken) < 6:
        return 0
    margin = width if width < _NARROW else _SLACK * width
    return (
        width if sum(_is_full(above, line, margin) for above, line in broken) >= _LEAST_FULL_SHARE * len(broken) else 0
    )


def _is_broken(above: str, line: str) -> bool:
    return line.lstrip()[:1].islower() and not _ends(above) and not _NO_CONTINUATION.match(line)


def _ends(line: str) -> bool:
    return line.rstrip()[-1:] in ".!?…"  # an empty line too


def _is_full(above: str, line: str, width: float) -> bool:
    """Whether the next word would not have fitted."""
    return len(above.rstrip()) + 1 + len(line.lstrip().partition(" ")[0]) > width and len(above) <= 1.5 * width


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
