"""The tokens and sentences of Obeliks, CLASSLA-Stanza's tokeniser for Slovene, at a fraction of its cost.

Its rules never change a run of letters between spaces, and look across one only at its capitals. So a paragraph
falls into independent clusters: the runs that hold other characters, with the word after them. Ordinary words
and digits in a cluster are replaced by stand-ins, and the library is asked once about each resulting pattern.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib.util import module_from_spec
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import regex
from obeliks import rules as stock

from classla_web.annotate.tokenisers.runs import Runs, with_sentences
from classla_web.document import Tokens

_PART, _DOT, _JOINT = r"((<w>[0-9A-Za-z]+</w>)|(<c>[~_!*'-]</c>))", r"<c>\.</c>", r"<c>[\.-]</c>"
# The start of a web address. A hyphen fits both a part and a joint, so the first form tries every way to share them.
_AMBIGUOUS, _UNAMBIGUOUS = f"({_PART}+{_JOINT})*", f"(?:{_PART}(?:(?:{_DOT})?{_PART})*{_JOINT})?"


def _own_rules() -> Any:
    """A copy, so that other users of the library in this process get it unchanged. It gives the same tokens."""
    rules: Any = module_from_spec(stock.__spec__)
    stock.__spec__.loader.exec_module(rules)
    rules.TOK_RULES_1 = [(_unambiguous(search), replacement) for search, replacement in rules.TOK_RULES_1]
    # The other rules of the last part only add tags.
    rules.TOK_RULES_3 = [rule for rule in rules.TOK_RULES_3 if "<c>" in rule[0].pattern and "<c " not in rule[1]]
    rules.exec_rules = _apply
    return rules


def _unambiguous(search: Any) -> Any:
    """As written, one rule takes minutes on a line of hyphens."""
    pattern = search.pattern.replace(_AMBIGUOUS, _UNAMBIGUOUS)
    return search if pattern == search.pattern else regex.compile(pattern, search.flags)


def _apply(text: str, rules: list[tuple[Any, str]]) -> str:
    """As the library's `exec_rules`, which looks each compiled pattern up again."""
    for search, replacement in rules:
        text = search.sub(partial(_filled, replacement) if "$txt" in replacement else replacement, text)
    return text


def _filled(replacement: str, match: Any) -> str:
    return replacement.replace("$txt", stock.tag_regex.sub("", match[0]))


rules = _own_rules()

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
_WORD_IN_PUNCTUATION = re.compile(rf"""([("»„“]*+){_WORD}([.,:;!?…)"«“”]*+)""").fullmatch
_ROMAN = re.compile("[ivxlcdm]+").fullmatch
_ABBREVIATIONS = {
    part.lower()
    for listed in (rules.abbrv_seq, rules.abbrv_excl, rules.abbrv_excl_CS, rules.abbrv_all, rules.abbrv_all_CS)
    for abbreviation in listed
    for part in abbreviation.split(".")
}
_ALIKE_DIGIT = re.compile("[2-9]|0(?<=[0-9]0)")  # only a leading zero differs from the others
_NUMBER_AND_STOP = re.compile(r"(?i)[\divxlcdm]+\.").match
_LEADING_PUNCTUATION = re.compile(r"\W*")
# The library gives its result as markup in which only < and > are escaped.
_ESCAPES = {"<": "&lt;", ">": "&gt;"}
_MARKUP = re.compile(r"(<s>)|(<S/>)|<[wc](?: [^>]*)?>([^<]+)</[wc]>")


class _Split(NamedTuple):
    tokens: list[list[slice]]  # per run
    sentence_starts: list[int]  # counted in tokens; the last may be the word after the cluster


class ObeliksTokeniser:
    def __init__(self) -> None:
        self._known: dict[str, _Split] = {}

    def tokenise(self, paragraphs: Iterable[str]) -> Tokens:
        runs = Runs(paragraphs)
        texts, mixed = runs.texts, np.flatnonzero(runs.is_mixed).tolist()
        parts: dict[int, Sequence[str]] = {index: (texts[index][:-1], ",") for index in _with_plain_comma(runs, mixed)}
        clusters = list(_clusters(runs, list(parts)))
        splits = self._splits({pattern for _, pattern in clusters})
        firsts, offsets = [], []
        for start, pattern in clusters:
            slices, sentence_starts = splits[pattern]
            for position, cuts in enumerate(slices, start):
                run = texts[position]
                parts[position] = [run[cut] for cut in cuts]
            for offset in sentence_starts:
                firsts.append(start)
                offsets.append(offset)
        tokens, starts = runs.split(list(map(parts.__getitem__, mixed)))
        return with_sentences(tokens, starts[firsts] + np.array(offsets, np.int64))

    def _splits(self, patterns: set[str]) -> dict[str, _Split]:
        known = self._known = self._known if len(self._known) < _CACHED_PATTERNS else {}
        splits = {pattern: known[pattern] for pattern in patterns if pattern in known}
        for group in _calls(sorted(patterns - splits.keys())):
            splits.update(zip(group, _ask_library(group), strict=True))
            known.update((pattern, splits[pattern]) for pattern in group if len(pattern) <= _LONGEST_CACHED_PATTERN)
        return splits


def _with_plain_comma(runs: Runs, mixed: list[int]) -> list[int]:
    """The runs that are a word and its comma. Unless an ordinal may follow, the rules take them for any word."""
    texts, is_before_mixed = runs.texts, runs.is_mixed[1:].tobytes() + b"\0"
    return [
        index
        for index in mixed
        if (run := texts[index])[-1] == ","
        and run[:-1].isalpha()
        and not (is_before_mixed[index] and _NUMBER_AND_STOP(texts[index + 1]))
    ]


def _clusters(runs: Runs, settled: list[int]) -> Iterator[tuple[int, str]]:
    """Each one's first run and its pattern."""
    texts, edges, is_open = runs.texts, set(runs.edges.tolist()), runs.is_mixed.copy()
    is_open[settled] = False
    continues = np.zeros(len(texts) + 1, np.bool_)
    continues[1:-1] = is_open[1:] & is_open[:-1]
    continues[runs.edges] = False
    starts, lasts = np.flatnonzero(is_open & ~continues[:-1]), np.flatnonzero(is_open & ~continues[1:])
    for start, end in zip(starts.tolist(), (lasts + 1).tolist(), strict=True):
        run = texts[start]
        pattern = " ".join(map(_stand_in, texts[start:end])) if end > start + 1 else _stand_in(run)
        if start in edges and _ORDINAL.match(run):
            pattern = _PARAGRAPH_START + pattern
        after = _CASELESS if end in edges else texts[end].removesuffix(",")
        word = _PLAIN_WORD(after)
        yield start, f"{pattern} {(word and word.lastgroup) or after}"


def _stand_in(run: str) -> str:
    parts = _WORD_IN_PUNCTUATION(run)
    if parts is None:
        return run if "<" in run else _ALIKE_DIGIT.sub("1", run)  # <3 is a heart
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
    forms = [token for token, _ in tokens]
    if "".join(forms) != run.replace("<", "&lt;").replace(">", "&gt;"):
        return [(slice(None), False)]
    if len(tokens) == 1:
        return [(slice(None), tokens[0][1])]
    escaped = [_ESCAPES.get(character, character) for character in run]
    leading = _LEADING_PUNCTUATION.match(run)
    word_start, cuts, position = leading.end() if leading else 0, [0], 0
    for room in map(len, forms[:-1]):
        while room > 0:
            room -= len(escaped[position])
            position += 1
        cuts.append(position if position <= word_start else position - len(run))
    return [(slice(start, end), flag) for (start, end), (_, flag) in zip(pairwise([*cuts, None]), tokens, strict=True)]
