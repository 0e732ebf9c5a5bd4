"""A tokeniser learnt from a treebank: linear models choose the boundaries of tokens and of sentences."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.edits import EditRanker, EditTables
from classla_web.annotate.compact.letters import Hashes, HashIndex, Letters, salted
from classla_web.annotate.compact.linear import Feature, Weights, both, scores
from classla_web.document import FORM, NO_ANNOTATION, Indices, Spans, Tokens

# The classes of characters. A mark belongs to the character before it.
EDGE, SPACE, LOWER, UPPER, UNCASED, DIGIT, MARK = range(1, 8)
STOP, TERMINAL, COMMA, DASH, OPENING, CLOSING, QUOTE, APOSTROPHE, SYMBOL, CLASSES = range(8, 18)
NEVER, ALWAYS, BY_MODEL = range(3)  # whether a boundary lies between two classes
_PUNCTUATION = {
    STOP: ".",
    TERMINAL: "!?…。！？؟।॥۔։።",
    COMMA: ",;:·،؛、，；：",
    QUOTE: '"“”„«»‹›‟',
    APOSTROPHE: "'’‘‚`´",
    EDGE: "\n",
    SPACE: " ",
    MARK: "\u200c\u200d\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff",
}
_CATEGORIES = {"Ll": LOWER, "Lu": UPPER, "Lt": UPPER, "Pd": DASH, "Ps": OPENING, "Pe": CLOSING}
_MAJOR_CATEGORIES = {"L": UNCASED, "N": DIGIT, "M": MARK}
_classes = np.zeros(0x110000, np.uint8)  # filled as characters are met

# Few treebanks have enough of these to teach them. A flag is two letters, and a joiner ties two emoji.
_UNBROKEN = (
    ("://", re.compile(r"(?:https?|ftp)://[^\s<>\"«»“”]*[\w/=#]")),
    ("www.", re.compile(r"www\.(?<![\w/]www\.)[^\s<>\"«»“”]*[\w/=#]")),
    ("@", re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+")),
    ("\u200d", re.compile("\u200d\\S")),
)
_FLAG_LETTERS = 0x1F1E6, 0x1F1FF
_WINDOWS = ((1, 0), (0, 1), (1, 1), (2, 0), (0, 2), (2, 1), (1, 2), (3, 0), (0, 3), (2, 2), (3, 1), (1, 3), (4, 1))


def _class_of(character: str) -> int:
    category = unicodedata.category(character)
    listed = next((kind for kind, members in _PUNCTUATION.items() if character in members), None)
    return listed or _CATEGORIES.get(category) or _MAJOR_CATEGORIES.get(category[0], SYMBOL)


def lowered(text: str) -> str:
    """With as many characters as before."""
    return text.replace("İ", "i").lower()


@dataclass
class TokeniserTables:
    # Both by [whether a space lies between, the class before, the class after].
    token_rules: NDArray[np.uint8]
    sentence_rules: NDArray[np.uint8]
    token_weights: Weights
    sentence_weights: Weights
    words: Hashes  # the treebank's tokens in lower case, in ascending order
    word_kinds: NDArray[np.uint8]  # twice the number of its usual UPOS, and one more if it occurs without a capital
    is_single: NDArray[np.bool_]  # whether it is never a multiword token
    expansions: NDArray[np.str_]  # rows of a token and the words that it always stands for


class Gaps(NamedTuple):
    """Between two characters, or across one space."""

    ends: Indices  # of what comes before
    starts: Indices  # of what follows


class Characters:
    """Paragraphs as one text, each between line feeds."""

    def __init__(self, paragraphs: Sequence[str]) -> None:
        inner = "\n".join(["", *paragraphs, ""])
        self.text, self._letters = f" {inner} ", Letters([lowered(inner)])
        self._codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), "<u4")
        for code in np.unique(self._codes[_classes.take(self._codes) == 0]).tolist():
            _classes[code] = _class_of(chr(code))
        self.classes = _classes.take(self._codes)
        self._is_mark = self.classes == MARK
        if self._is_mark.any():
            bases = self.classes[np.maximum.accumulate(np.arange(len(self.text)) * ~self._is_mark)[self._is_mark]]
            self.classes[self._is_mark] = np.where(bases > SPACE, bases, SYMBOL)
        self.edges = np.flatnonzero(self.classes == EDGE)
        self._paragraphs = paragraphs

    def rules(self, table: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Per character: the table's value for the gap before it. A space, and what follows an edge, have none."""
        classes, found = self.classes, np.full(len(self.classes), NEVER, np.uint8)
        found[1:] = table[0].take(classes[:-1].astype(np.uint16) * CLASSES + classes[1:])
        found[self._is_mark] = NEVER
        starts = np.flatnonzero(classes[1:-1] == SPACE) + 2
        found[starts] = table[1, classes[starts - 2], classes[starts]]
        found[starts - 1] = found[self.edges] = found[self.edges + 1] = NEVER
        return found

    def gaps_before(self, starts: Indices) -> Gaps:
        return Gaps(starts - (self.classes[starts - 1] <= SPACE), starts)

    def pairs(self, gaps: Gaps) -> tuple[Indices, NDArray[np.uint8], NDArray[np.uint8]]:
        """Their indices in a table of rules."""
        return gaps.starts - gaps.ends, self.classes[gaps.ends - 1], self.classes[gaps.starts]

    def keep_addresses_whole(self, rules: NDArray[np.uint8]) -> None:
        for marker, pattern in _UNBROKEN:
            if marker in self.text:
                for edge, paragraph in zip(self.edges.tolist(), self._paragraphs, strict=False):
                    for match in pattern.finditer(paragraph) if marker in paragraph else ():
                        rules[edge + match.start() + 2 : edge + match.end() + 1] = NEVER
        flags = np.flatnonzero((self._codes >= _FLAG_LETTERS[0]) & (self._codes <= _FLAG_LETTERS[1]))
        firsts = np.maximum.accumulate(flags * (np.diff(flags, prepend=-2) > 1))
        rules[flags[(flags - firsts) % 2 == 1]] = NEVER

    def hashes(self, starts: Indices, ends: Indices) -> Hashes:
        return self._letters.hashes(starts, ends)

    def token_features(self, gaps: Gaps) -> Iterator[Feature]:
        ends, starts = gaps
        paragraph = self.edges.searchsorted(starts)
        first, last, spaced = self.edges[paragraph - 1], self.edges[paragraph] + 1, starts - ends

        def within(start: Indices, end: Indices) -> Hashes:
            return both(self.hashes(start.clip(first, last), end.clip(first, last)), spaced)

        yield from (within(ends - before, starts + after) for before, after in _WINDOWS)

        # A run is a sequence of letters, of digits or of one class of punctuation.
        kinds = np.where(self.classes == UPPER, LOWER, self.classes)
        cuts = np.flatnonzero(np.diff(kinds, prepend=0, append=0))
        left, right = cuts.searchsorted(ends) - 1, cuts.searchsorted(starts, "right")
        lefts = [cuts.take(left - n, mode="clip").clip(first) for n in range(4)]
        rights = [cuts.take(right + n, mode="clip").clip(max=last) for n in range(4)]
        spaces = np.flatnonzero(self.classes <= SPACE)
        word = spaces.searchsorted(starts)
        word_start, word_end = spaces[word - 1 - spaced] + 1, spaces[word]
        yield from (within(start, ends) for start in (*lefts[:2], word_start))
        yield from (within(starts, end) for end in (*rights[:2], word_end))
        yield from (
            both(within(lefts[a], ends), within(starts, rights[b])) for a, b in ((0, 0), (1, 0), (0, 1), (2, 0))
        )
        yield both(within(word_start, ends), within(starts, word_end))

        before = [self.classes[start] for start in lefts]
        after = [self.classes[starts], *(self.classes[np.minimum(end, last - 1)] for end in rights[:3])]
        pair, sizes = both(*self.pairs(gaps)), ((ends - lefts[0]).clip(max=5), (rights[0] - starts).clip(max=5))
        yield from (pair, both(pair, before[0], *sizes), both(pair, *before[:2], *after[:2]))
        yield from (both(pair, *before), both(pair, *after), both(pair, *before[:2], sizes[0], *after[:3]))
        yield both(within(lefts[0], ends), *after[:3])
        yield both(within(starts, rights[0]), *before[:3], sizes[0])
        yield both(within(ends - 1, ends), *before[:3], *after[:2])
        yield both(pair, self.hashes(np.maximum(lefts[0] - 3, lefts[1]), lefts[0]), sizes[0])


class Segments:
    """The tokens of a text, as they are written."""

    def __init__(self, text: Characters, starts: Indices, words: HashIndex, word_kinds: NDArray[np.uint8]) -> None:
        self.text, self.starts = text, starts
        self.ends: Indices = np.append(text.gaps_before(starts[1:]).ends, len(text.text) - 2)
        self.hashes = text.hashes(starts, self.ends)
        self.known = words.find(salted(self.hashes, 0))
        self.kinds = np.append(word_kinds, 0)[self.known]
        self.is_first = text.classes[starts - 1] == EDGE
        self.firsts = np.flatnonzero(self.is_first)
        self.glued: NDArray[np.bool_] = text.classes[self.ends] > SPACE
        sizes = (self.ends - starts).clip(max=4)
        self._shapes = ((text.classes[starts] * np.intp(CLASSES) + text.classes[self.ends - 1]) * 5 + sizes) * 2
        self._shapes += self.glued

    def forms(self) -> list[str]:
        return list(map(self.text.text.__getitem__, map(slice, self.starts.tolist(), self.ends.tolist())))

    def gaps_before(self, tokens: Indices) -> Gaps:
        return Gaps(self.ends[tokens - 1], self.starts[tokens])

    def _paragraphs_of(self, tokens: Indices) -> tuple[Indices, Indices]:
        following = self.firsts.searchsorted(tokens, "right")
        return self.firsts[following - 1], np.append(self.firsts, len(self.starts))[following]

    def _around(self, tokens: Indices, offsets: Iterable[int], *columns: Feature) -> list[dict[int, Feature]]:
        """For each column, its values at these offsets; 0 outside the paragraph."""
        first, end = self._paragraphs_of(tokens)
        inside = {offset: (tokens + offset >= first) & (tokens + offset < end) for offset in offsets}
        return [{n: column.take(tokens + n, mode="clip") * mask for n, mask in inside.items()} for column in columns]

    def sentence_features(self, tokens: Indices) -> Iterator[Feature]:
        """Of the gap before each of these tokens."""
        word, shape, kind = self._around(tokens, range(-3, 3), self.hashes, self._shapes, self.kinds)
        pair = both(*self.text.pairs(self.gaps_before(tokens)))
        yield from (pair, word[-1], word[0], both(word[-1], word[0]), both(word[-2], word[-1]), both(word[0], word[1]))
        yield from (both(pair, word[n]) for n in (-3, -2, -1, 0, 1))
        yield from (both(pair, kind[n], shape[n]) for n in range(-3, 3))
        yield from (both(word[-1], shape[-2], shape[0]), both(word[-1], shape[0], shape[1]), both(word[-1], kind[0]))
        yield from (both(pair, shape[-3], shape[-2], shape[-1]), both(pair, shape[0], shape[1], shape[2]))
        yield from (both(pair, kind[-1], kind[0]), both(pair, kind[-2], kind[-1]), both(pair, kind[0], kind[1]))
        yield from (both(pair, kind[-2], kind[-1], kind[0], kind[1]), both(pair, word[0], kind[-1], shape[-1]))
        yield from (both(pair, word[-1], word[-2], word[-3]), both(pair, word[-1], kind[0] & 1, shape[0]))
        for token in (tokens - 1, (tokens - 2).clip(0)):
            ending = self.text.hashes(np.maximum(self.ends[token] - 3, self.starts[token]), self.ends[token])
            yield both(pair, ending * (token >= self._paragraphs_of(tokens)[0]))

        (first, end), last_classes = self._paragraphs_of(tokens), self.text.classes[self.ends - 1]
        stops = np.concatenate(([-1], np.flatnonzero(np.isin(last_classes, (STOP, TERMINAL))), [len(self.starts)]))
        begun = np.maximum(stops[stops.searchsorted(tokens - 1) - 1] + 1, first)
        following = np.minimum(stops[stops.searchsorted(tokens)], end)
        behind, ahead = (np.log2(size + 1).astype(np.intp) for size in (tokens - begun, following - tokens))
        yield from (both(pair, behind, begun == first), both(pair, ahead, following == end), both(word[-1], behind))
        yield both(pair, self.hashes[begun], behind)
        # Whether a quotation or a bracket is open.
        quotes, opened = (
            np.concatenate(([0], steps.cumsum()))
            for steps in (last_classes == QUOTE, (last_classes == OPENING).astype(np.intp) - (last_classes == CLOSING))
        )
        yield from (both(pair, (quotes[tokens] - quotes[start]) % 2) for start in (first, begun))
        yield both(pair, (opened[tokens] - opened[begun]).clip(-1, 1) + 1)

    def context(self, tokens: Indices) -> list[Feature]:
        """What tells whether a token stands for several words."""
        word, shape, kind = self._around(tokens, (-1, 0, 1), self.hashes, self._shapes, self.kinds)
        return [shape[0], word[-1], word[1], kind[-1], kind[1], both(word[0], kind[-1]), both(word[0], kind[1])]


class LearntTokeniser:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._tables = TokeniserTables(*(arrays[field.name] for field in fields(TokeniserTables)))
        self._words = HashIndex(self._tables.words)
        self._expansions = dict(self._tables.expansions.tolist())
        self._ranker = EditRanker(edits) if (edits := EditTables.among(arrays)) else None

    @classmethod
    def load(cls, path: Path) -> "LearntTokeniser":
        with np.load(path) as arrays:
            return cls(arrays)

    def tokenise(self, paragraphs: Iterable[str]) -> Tokens:
        if not (paragraphs := list(paragraphs)):
            return NO_ANNOTATION.tokens
        tables, text = self._tables, Characters(paragraphs)
        rules = text.rules(tables.token_rules)
        text.keep_addresses_whole(rules)
        doubtful = np.flatnonzero(rules == BY_MODEL)
        rules[doubtful] = scores(tables.token_weights, text.token_features(text.gaps_before(doubtful))) > 0
        rules[text.edges[:-1] + 1] = ALWAYS
        tokens = Segments(text, np.flatnonzero(rules), self._words, tables.word_kinds)

        rules = tables.sentence_rules[text.pairs(text.gaps_before(tokens.starts))]
        rules[tokens.firsts] = ALWAYS
        doubtful = np.flatnonzero(rules == BY_MODEL)
        rules[doubtful] = scores(tables.sentence_weights, tokens.sentence_features(doubtful)) > 0
        sentence_ends = np.append(np.flatnonzero(rules)[1:], len(rules))
        paragraph_ends = np.append(sentence_ends.searchsorted(tokens.firsts[1:]) + 1, len(sentence_ends))
        written = Tokens(tokens.forms(), tokens.glued, sentence_ends, paragraph_ends)
        return _with_words(written, self._words_of(self._ranker, tokens, written.forms)) if self._ranker else written

    def _words_of(self, ranker: EditRanker, tokens: Segments, forms: list[str]) -> dict[int, list[str]]:
        """Those of each multiword token."""
        doubtful = np.flatnonzero(~np.append(self._tables.is_single, False)[tokens.known])
        words = {token: lowered(forms[token]) for token in doubtful.tolist()}
        found = {token: self._expansions[word] for token, word in words.items() if word in self._expansions}
        if rest := {token: word for token, word in words.items() if token not in found and " " not in word}:
            chosen = ranker.rewritten(list(rest.values()), [""] * len(rest), tokens.context(np.array(list(rest))))
            found |= {token: result for token, result in zip(rest, chosen, strict=True) if " " in result}
        return {token: _with_capitals_of(forms[token], found[token].split(" ")) for token in sorted(found)}


def _with_capitals_of(form: str, words: list[str]) -> list[str]:
    if "".join(words) == lowered(form):
        letters = iter(form)
        return ["".join([next(letters) for _ in word]) for word in words]
    if form.isupper() and len(form) > 1:
        return [word.upper() for word in words]
    return [words[0].capitalize(), *words[1:]] if form[0].isupper() else words


def _with_words(tokens: Tokens, words: dict[int, list[str]]) -> Tokens:
    forms, sizes, done = [], np.ones(len(tokens.forms), np.intp), 0
    for token, own in words.items():
        forms += tokens.forms[done:token] + own
        sizes[token], done = len(own), token + 1
    forms += tokens.forms[done:]
    ends, glued = sizes.cumsum(), np.zeros(len(forms), np.bool_)
    glued[ends - 1] = tokens.glued
    spans = Spans((ends - sizes)[sizes > 1], ends[sizes > 1], {FORM: [tokens.forms[token] for token in words]})
    return Tokens(forms, glued, ends[tokens.sentence_ends - 1], tokens.paragraph_ends, spans)
