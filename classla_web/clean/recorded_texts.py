"""Texts that were taken down, known by digests of their paragraphs, and recognised however they are read later."""

import hashlib
import re
import unicodedata
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from classla_web.text.address import without_secrets
from classla_web.text.alphabets import to_latin

# A text is recorded as a digest of all its letters and digits, then one per paragraph. A paragraph's begins with
# a digest of its opening, by which a teaser is known. Stored lists hold these, so none of it may ever change.
DIGESTS = re.compile(r"(?:[A-Za-z0-9_-]{12}){2,}")
_DIGEST_BYTES, _OPENING_BYTES, _OPENING_CHARS = 9, 4, 40
_NO_LETTERS = re.compile(r"[\W_]+")

# What a copy may add, such as a byline. With more it is a text of its own, as it is when duplicates are sought.
_ADDED_SHARE, _ADDED_CHARS, _MOST_ADDED_SHARE = 0.06, 50, 0.2
_EXTRACTED_SHARE = 0.5  # what another extraction of the same source may add, such as the lead
_FEWEST_CHARS = 100  # a shorter part of a text may be anybody's
_EDITED_PARAGRAPHS = 3  # when so many begin alike, they are the same ones, however they go on
_MOST_TEXTS_PER_OPENING = 8  # one that more texts have is boilerplate
_LONGEST_SOUGHT_WORDS = 5000


def digests_of(text: str) -> str:
    paragraphs = _folded_paragraphs(text)
    digests = _digest("".join(paragraphs)) + b"".join(dict.fromkeys(map(_paragraph_digest, paragraphs)))
    return urlsafe_b64encode(digests).decode()


def _words(text: str) -> list[str]:
    """What stays the same through changes of punctuation, letter case and Serbian script."""
    return _NO_LETTERS.split(to_latin(unicodedata.normalize("NFC", without_secrets(text)).lower()))


def _folded(text: str) -> str:
    return "".join(_words(text))


def _folded_paragraphs(text: str) -> list[str]:
    return list(filter(None, map(_folded, text.split("\n")))) or ["".join(text.split())]


def _digest(letters: str, size: int = _DIGEST_BYTES) -> bytes:
    return hashlib.blake2b(letters.encode(errors="replace"), digest_size=size).digest()


def _paragraph_digest(letters: str) -> bytes:
    return _digest(letters[:_OPENING_CHARS], _OPENING_BYTES) + _digest(letters, _DIGEST_BYTES - _OPENING_BYTES)


def _split(digests: bytes) -> list[bytes]:
    return [digests[start : start + _DIGEST_BYTES] for start in range(0, len(digests), _DIGEST_BYTES)]


def _allowance(size: int) -> float:
    return max(_ADDED_SHARE * size, min(_ADDED_CHARS, _MOST_ADDED_SHARE * size))


class _Overlap(NamedTuple):
    """Between a document and one recorded text."""

    is_whole: bool  # the record is of a whole text, and not of a passage
    size: int  # of the document, in letters
    same: int  # letters in paragraphs that the record has
    begun_alike: list[int]  # the sizes of the paragraphs that have the opening of a recorded one
    missing: set[bytes]  # the recorded paragraphs that the document lacks


class RecordedTexts:
    def __init__(self, records: Iterable[tuple[str, bool]]) -> None:
        """Each record is the digests of a text, and whether the text was whole."""
        self._whole_texts: set[bytes] = set()
        self._by_opening: dict[bytes, list[tuple[bytes, bool]]] = {}
        for digests, is_whole in records:
            whole, *paragraphs = _split(urlsafe_b64decode(digests))
            self._whole_texts.add(whole)
            record = b"".join(paragraphs), is_whole
            lists = [self._by_opening.setdefault(digest[:_OPENING_BYTES], []) for digest in paragraphs]
            for texts in [each for each in lists if len(each) < _MOST_TEXTS_PER_OPENING] or [min(lists, key=len)]:
                texts.append(record)

    def __bool__(self) -> bool:
        return bool(self._whole_texts)

    def has_copy(self, text: str) -> bool:
        """Whether it is one of them or a part of one, with next to nothing added."""
        paragraphs = _folded_paragraphs(text)
        if _digest("".join(paragraphs)) in self._whole_texts:
            return True
        for is_whole, size, same, begun_alike, missing in self._overlaps(paragraphs):
            is_edited = sum(length >= _OPENING_CHARS for length in begun_alike) >= _EDITED_PARAGRAPHS
            shared = sum(begun_alike) if is_edited else same
            adds_nothing = size - shared <= _allowance(size)
            if (adds_nothing and shared >= _FEWEST_CHARS) if missing else (adds_nothing or not is_whole):
                return True
        return False

    def has_exactly(self, text: str) -> bool:
        return _digest(_folded(text)) in self._whole_texts

    def has_other_reading(self, text: str, sources: Callable[[], Sequence[str]], may_add: bool) -> bool:
        """Whether one of them came from the same source: that has all its paragraphs, and they are most of `text`.

        A page that only shares boilerplate with a text lacks the text's own paragraphs.
        """
        missing = [
            overlap.missing
            for overlap in self._overlaps(_folded_paragraphs(text))
            if overlap.size - sum(overlap.begun_alike)
            <= (_EXTRACTED_SHARE * overlap.size if may_add else _allowance(overlap.size))
        ]
        if not missing or not all(missing):
            return bool(missing)
        sought = set().union(*missing)
        found = {digest for source in sources() for digest in _paragraphs_within(source, sought)}
        return any(each <= found for each in missing)

    def _overlaps(self, paragraphs: Sequence[str]) -> Iterator[_Overlap]:
        sizes = {_paragraph_digest(paragraph): len(paragraph) for paragraph in paragraphs}
        records = (record for digest in sizes for record in self._by_opening.get(digest[:_OPENING_BYTES], ()))
        for digests, is_whole in dict.fromkeys(records):
            recorded = set(_split(digests))
            openings = {digest[:_OPENING_BYTES] for digest in recorded}
            same = sum(sizes.get(digest, 0) for digest in recorded)
            begun_alike = [size for digest, size in sizes.items() if digest[:_OPENING_BYTES] in openings]
            yield _Overlap(is_whole, sum(sizes.values()), same, begun_alike, recorded.difference(sizes))

    def are_quoted_by(self, excerpt: str) -> bool:
        """Whether a short excerpt has the opening of one of their paragraphs."""
        letters = _folded(excerpt)
        openings = (letters[start : start + _OPENING_CHARS] for start in range(len(letters) - _OPENING_CHARS + 1))
        return any(_digest(opening, _OPENING_BYTES) in self._by_opening for opening in openings)


def _paragraphs_within(source: str, sought: set[bytes]) -> Iterator[bytes]:
    """Those of the sought paragraphs that are a run of its words."""
    words = list(filter(None, _words(source)))
    letters, edges = "".join(words), list(accumulate(map(len, words), initial=0))
    openings = {digest[:_OPENING_BYTES] for digest in sought}
    for first, start in enumerate(edges):
        is_opening = _digest(letters[start : start + _OPENING_CHARS], _OPENING_BYTES) in openings
        for end in edges[first + 1 : first + 1 + (_LONGEST_SOUGHT_WORDS if is_opening else _OPENING_CHARS)]:
            if not is_opening and end - start >= _OPENING_CHARS:
                break
            if (digest := _paragraph_digest(letters[start:end])) in sought:
                yield digest
