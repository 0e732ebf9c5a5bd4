"""The tokens and sentences of Obeliks, CLASSLA-Stanza's tokeniser for Slovene, at a fraction of its cost.

Its rules never change a run of letters between spaces, and look across one only at its capitals. So a paragraph
falls into independent clusters: the runs that hold other characters, with the word after them. Ordinary words
and digits in a cluster are replaced by stand-ins, and the library is asked once about each resulting pattern.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from classla_web.annotate.tokenisers.obeliks_rules import rules
from classla_web.annotate.tokenisers.runs import MAX_RUN_CHARS, as_tokens, pieces_of
from classla_web.document import Tokens

_CACHED_PATTERNS = 50_000
_LONGEST_CACHED_PATTERN = 200
_PATTERN_CHARS_PER_CALL = 4000
# To every rule, a word without letter case is as good as the edge of the paragraph, bar the one on `_ORDINAL`.
_CASELESS = "中"
_ORDINAL = re.compile(r"\w+\.")
_PARAGRAPH_START = "\n"

_LOWER, _UPPER = "[a-zčšžćđ]", "[A-ZČŠŽĆĐ]"
_WORD = rf"(?:(?P<qq>{_LOWER}++)|(?P<Qq>{_UPPER}{_LOWER}++)|(?P<QQ>{_UPPER}++))"
_PLAIN_WORD = re.compile(_WORD).fullmatch
_WORD_IN_SIGNS = re.compile(rf"""([("»„“]*+){_WORD}([.,:;!?…)"«“”]*+)""").fullmatch
_ROMAN = re.compile("[ivxlcdm]+").fullmatch
_ABBREVIATIONS = {
    part.lower()
    for listed in (rules.abbrv_seq, rules.abbrv_excl, rules.abbrv_excl_CS, rules.abbrv_all, rules.abbrv_all_CS)
    for abbreviation in listed
    for part in abbreviation.split(".")
}
_NONZERO_DIGIT = re.compile("[2-9]")
_LEADING_SIGNS = re.compile(r"\W*")
# The library gives its result as markup in which only < and > are escaped.
_MARKUP = re.compile(r"(<s>)|(<S/>)|<[wc](?: [^>]*)?>([^<]+)</[wc]>")


class _Split(NamedTuple):
    tokens: list[list[slice]]  # per run
    sentence_starts: list[int]  # counted in tokens; the last may be the word after the cluster


class _Cluster(NamedTuple):
    start: int
    end: int
    pattern: str


class ObeliksTokeniser:
    def __init__(self) -> None:
        self._known: dict[str, _Split] = {}

    def tokenise(self, paragraphs: Iterable[str]) -> Tokens:
        cut = [_runs(paragraph) for paragraph in paragraphs]
        clusters = [list(_clusters(runs)) for runs, _ in cut]
        splits = self._splits({cluster.pattern for found in clusters for cluster in found})
        forms: list[str] = []
        glued: list[int] = []
        sentence_ends: list[int] = []
        paragraph_ends = []
        for (runs, unfinished), found in zip(cut, clusters, strict=True):
            first, done = len(forms), 0
            ends: list[int] = []
            for start, end, pattern in found:
                forms += runs[done:start]
                split, done = splits[pattern], end
                ends += [len(forms) + place for place in split.sentence_starts]
                for place, tokens in enumerate(split.tokens, start):
                    run = runs[place]
                    for token in tokens:
                        glued.append(len(forms))
                        forms.append(run[token])
                    if place not in unfinished:
                        glued.pop()
            forms += runs[done:]
            sentence_ends += [end for end in ends if first < end < len(forms)]
            sentence_ends.append(len(forms))
            paragraph_ends.append(len(sentence_ends))
        return as_tokens(forms, glued, sentence_ends, paragraph_ends)

    def _splits(self, patterns: set[str]) -> dict[str, _Split]:
        known = self._known = self._known if len(self._known) < _CACHED_PATTERNS else {}
        splits = {pattern: known[pattern] for pattern in patterns if pattern in known}
        for group in _calls(sorted(patterns - splits.keys())):
            splits.update(zip(group, _ask_library(group), strict=True))
            known.update((pattern, splits[pattern]) for pattern in group if len(pattern) <= _LONGEST_CACHED_PATTERN)
        return splits


def _runs(paragraph: str) -> tuple[list[str], set[int]]:
    """The runs, and the places of those that are a long run's pieces with more to follow."""
    runs = paragraph.split(" ")
    if len(paragraph) <= MAX_RUN_CHARS or max(map(len, runs)) <= MAX_RUN_CHARS:
        return runs, set()
    pieces: list[str] = []
    unfinished: set[int] = set()
    for run in map(pieces_of, runs):
        unfinished.update(range(len(pieces), len(pieces) + len(run) - 1))
        pieces += run
    return pieces, unfinished


def _clusters(runs: list[str]) -> Iterator[_Cluster]:
    places = [place for place, run in enumerate(runs) if not run.isalpha() or len(run) == MAX_RUN_CHARS]
    pattern, start = "", None
    for place, following in pairwise([*places, -1]):
        if start is None:
            start = place
            pattern = _PARAGRAPH_START if place == 0 and _ORDINAL.match(runs[0]) else ""
        pattern += _stand_in(runs[place]) + " "
        if following != place + 1:
            after = runs[place + 1] if place + 1 < len(runs) else _CASELESS
            word = _PLAIN_WORD(after)
            yield _Cluster(start, place + 1, pattern + ((word and word.lastgroup) or after))
            start = None


def _stand_in(run: str) -> str:
    parts = _WORD_IN_SIGNS(run)
    if parts is None:
        return run if "<" in run else _NONZERO_DIGIT.sub("1", run)  # <3 is a heart
    before, lower, title, upper, after = parts.groups()
    if "." in after:
        word = (lower or title or upper).lower()
        if len(word) == 1 or word in _ABBREVIATIONS or _ROMAN(word):
            return run
    return before + ("qq" if lower else "Qq" if title else "QQ") + after


def _calls(patterns: list[str]) -> Iterator[list[str]]:
    """Patterns are asked about together, as most of a short call's time is overhead."""
    group: list[str] = []
    size = 0
    for pattern in patterns:
        if pattern.startswith(_PARAGRAPH_START):
            yield [pattern]
            continue
        group.append(pattern)
        size += len(pattern)
        if size > _PATTERN_CHARS_PER_CALL:
            yield group
            group, size = [], 0
    if group:
        yield group


def _ask_library(patterns: list[str]) -> Iterator[_Split]:
    at_start = patterns[0].startswith(_PARAGRAPH_START)
    text = " ".join(patterns).lstrip() if at_start else " ".join([_CASELESS, *patterns])
    # Per run: its tokens, each with whether a sentence starts there.
    answers: list[list[tuple[str, bool]]] = [[]]
    starts = False
    for sentence, space, token in _MARKUP.findall(rules.tokenize(text)):
        if space:
            answers.append([])
        elif token:
            answers[-1].append((token, starts))
        starts = bool(sentence) or (starts and not token)
    remaining = iter(answers[not at_start :])
    for pattern in patterns:
        runs = [_aligned(run, next(remaining, [])) for run in pattern.split()]
        flags = [flag for run in runs for _, flag in run]
        yield _Split([[token for token, _ in run] for run in runs[:-1]], [at for at, flag in enumerate(flags) if flag])


def _aligned(run: str, tokens: list[tuple[str, bool]]) -> list[tuple[slice, bool]]:
    """The tokens as slices that also fit the run's real word, whatever its length, so that no text changes."""
    escaped = [{"<": "&lt;", ">": "&gt;"}.get(character, character) for character in run]
    if "".join(escaped) != "".join(token for token, _ in tokens):
        return [(slice(None), False)]
    signs = _LEADING_SIGNS.match(run)
    word_start, cuts, place = signs.end() if signs else 0, [0], 0
    for token, _ in tokens[:-1]:
        room = len(token)
        while room > 0:
            room -= len(escaped[place])
            place += 1
        cuts.append(place if place <= word_start else place - len(run))
    return [(slice(start, end), flag) for (start, end), (_, flag) in zip(pairwise([*cuts, None]), tokens, strict=True)]
