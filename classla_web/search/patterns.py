"""What a query is made of, and how each part finds its hits among the tokens of a table.

A pattern is matched backwards over all tokens at once. It is told where the rest of the query ends at the earliest
when started at each token, and answers the same for itself and that rest. So no query can backtrack.
"""

import math
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from classla_web.document import Places
from classla_web.errors import SettingsError
from classla_web.formats.table import VerticalTable as Table

Mask = NDArray[np.bool_]
Ends = NDArray[np.int32]  # per token, and for the place after the last
Value = tuple[str, str]  # with its column's name before it
_NEVER = np.iinfo(np.int32).max

_TAGS = ("tag", "upos", "deprel", "head_upos")
_PLAIN = re.compile(r"(?P<start>[^\W_]+)\.\*|\.\*(?P<end>[^\W_]+)|(?P<whole>(?:[^\\.^$*+?()\[\]{}|]|\\[^0-9A-Za-z])*+)")
_MOST_PLAIN = 5  # alternatives; more are quicker as one expression
_HARMLESS = re.compile(r"(?:\(\?i\))?[^(*+?{]*+(?:[*+?{][^(*+?{]*+){0,2}")  # no group, and two repeats at most
_CLASS_OR_ESCAPE = re.compile(r"(?s)\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*+\]?|\\.")
_WORD_CHARACTERS = r"\p{L}\p{N}_"
_LEAST_REPEATS = re.compile(r"\{(\d{1,12})[\d,]*\}|\)\+")
_MAX_UNROLLED = 100_000  # the regex library writes out each repeat's least count when it compiles
# What an expression may take on one table. Ordinary ones need a fiftieth.
_SECONDS, _SECONDS_PER_VALUE = 1.0, 5e-5


class Condition(Protocol):
    def holds(self, table: Table, structure: str | None) -> Mask:
        """For each token, or for each region of `structure`."""

    @property
    def literals(self) -> set[Value]:
        """One of these must be in any hit. Empty where nothing is sure."""


@dataclass
class Test:
    name: str
    expression: str
    ignores_case: bool = False
    whole: bool = True  # whether the whole value may match
    members: bool = False  # whether a member of a set may

    def __post_init__(self) -> None:
        self._compiled = None
        self._plain = [] if self.ignores_case or self.members else _plain_parts(self.expression)
        if len(self._plain) != 1 or self._plain[0][1] != "whole":
            self._compiled = _compile(self.expression, self.ignores_case)

    @property
    def literals(self) -> set[Value]:
        is_sure = all(part == "whole" for _, part in self._plain)
        return {(self.name, value) for value, _ in self._plain if is_sure}

    def holds(self, table: Table, structure: str | None) -> Mask:
        if structure is None and self._plain:
            return _marked(np.concatenate([table.tokens_with(self.name, *each) for each in self._plain]), table.size)
        values, ids = table.column(self.name) if structure is None else table.attribute(structure, self.name)
        if not self.members:
            return np.array(self._matching(values), np.bool_).take(ids)
        sets = [[value] * self.whole + value.split("|") for value in values]
        members = list(set().union(*sets))
        found = {member for member, matches in zip(members, self._matching(members), strict=True) if matches}
        return np.array([not found.isdisjoint(each) for each in sets], np.bool_).take(ids)

    def _matching(self, values: Sequence[str]) -> list[bool]:
        if self._compiled is None:
            return [value == self._plain[0][0] for value in values]
        match, now = self._compiled.fullmatch, time.monotonic
        if _HARMLESS.fullmatch(self.expression):  # a time limit costs more than the match
            return list(map(bool, map(match, values)))
        allowed = _SECONDS + _SECONDS_PER_VALUE * len(values)
        deadline = now() + 5 * allowed  # by the clock, which is quicker to read, but runs on while others have the core
        try:
            return [match(value, timeout=allowed if now() < deadline else 0) is not None for value in values]
        except (TimeoutError, MemoryError):
            raise SettingsError(
                f'The regular expression "{self.expression[:80]}" is too slow on this corpus. '
                "Rewrite it without a repeat inside a repeat, or alternatives that overlap."
            ) from None


def _plain_parts(expression: str) -> list[tuple[str, Literal["whole", "start", "end"]]]:
    """For an expression such as `čaj|kav.*|.*ost`, which needs no regex engine. Empty for any other."""
    found = [_PLAIN.fullmatch(each) for each in expression.split("|")]
    if len(found) > _MOST_PLAIN or not all(found):
        return []
    parts: list[Any] = [(each[each.lastgroup], each.lastgroup) for each in found if each and each.lastgroup]
    return [(re.sub(r"(?s)\\(.)", r"\1", value), part) for value, part in parts]


def _marked(places: Places, size: int) -> Mask:
    marks = np.zeros(size, np.bool_)
    marks[places] = True
    return marks


def _compile(expression: str, ignores_case: bool) -> Any:
    import regex  # for its time limit

    try:
        if math.prod(max(int(count or 2), 1) for count in _LEAST_REPEATS.findall(expression)) > _MAX_UNROLLED:
            raise ValueError("it repeats too much")
        return regex.compile(_CLASS_OR_ESCAPE.sub(_as_in_pcre, expression), regex.IGNORECASE if ignores_case else 0)
    except (regex.error, ValueError, KeyError, RecursionError) as error:
        raise SettingsError(
            f'"{expression[:80]}" cannot be used as a regular expression: {error}. '
            "Put a backslash before a sign such as ? or ( to search for it."
        ) from None


def _as_in_pcre(found: re.Match[str]) -> str:
    """In both engines, a word character is a letter, a number such as ² or the underscore."""
    if found[0].startswith("["):
        return re.sub(r"(?s)\\.", lambda escape: _WORD_CHARACTERS if escape[0] == r"\w" else escape[0], found[0])
    return {r"\w": f"[{_WORD_CHARACTERS}]", r"\W": f"[^{_WORD_CHARACTERS}]"}.get(found[0], found[0])


@dataclass
class Not:
    condition: Condition
    literals: set[Value] = field(default_factory=set)

    def holds(self, table: Table, structure: str | None) -> Mask:
        return ~self.condition.holds(table, structure)


@dataclass
class AllOf:
    parts: tuple[Condition, ...]

    @property
    def literals(self) -> set[Value]:
        return _rarest(self.parts)

    def holds(self, table: Table, structure: str | None) -> Mask:
        return reduce(np.logical_and, (part.holds(table, structure) for part in self.parts))


@dataclass
class AnyOf:
    parts: tuple[Condition, ...]

    @property
    def literals(self) -> set[Value]:
        return _any(self.parts)

    def holds(self, table: Table, structure: str | None) -> Mask:
        return reduce(np.logical_or, (part.holds(table, structure) for part in self.parts))


def _rarest(parts: Iterable["Condition | Pattern"]) -> set[Value]:
    """By a guess: a long word is rarer than a short one, and that than a tag."""
    sure = [literals for part in parts if (literals := part.literals)]
    return max(
        sure, key=lambda literals: min(len(value) * (name not in _TAGS) for name, value in literals), default=set()
    )


def _any(parts: Iterable["Condition | Pattern"]) -> set[Value]:
    each = [part.literals for part in parts]
    return set().union(*each) if all(each) else set()


@dataclass
class Structure:
    name: str
    condition: Condition | None

    def bounds(self, table: Table) -> tuple[Places, Places]:
        starts, ends = table.bounds(self.name)
        chosen = starts < ends
        if self.condition:
            chosen &= self.condition.holds(table, self.name)
        return starts[chosen], ends[chosen]


@dataclass
class Matching:
    """One table, with the places at which each token or tag of the query cannot stand: 0 or `_NEVER`."""

    table: Table
    barriers: dict[int, Ends] = field(default_factory=dict)

    def barrier(self, part: "Token | Boundary") -> Ends:
        if id(part) not in self.barriers:
            self.barriers[id(part)] = np.multiply(~part.fits(self.table), _NEVER, dtype=np.int32)
        return self.barriers[id(part)]


class Pattern:
    shortest = longest = 0  # in tokens
    steps = 1
    literals: set[Value]

    def ends(self, matching: Matching, rest: Ends) -> Ends:
        raise NotImplementedError


class Token(Pattern):
    shortest = longest = 1

    def __init__(self, condition: Condition | None) -> None:
        self._condition = condition
        self.literals = condition.literals if condition else set()

    def fits(self, table: Table) -> Mask:
        return self._condition.holds(table, None) if self._condition else np.ones(table.size, np.bool_)

    def ends(self, matching: Matching, rest: Ends) -> Ends:
        ends = np.empty_like(rest)
        ends[-1] = _NEVER
        np.maximum(rest[1:], matching.barrier(self), out=ends[:-1])
        return ends


class Boundary(Pattern):
    def __init__(self, structure: Structure, closes: bool) -> None:
        self._structure, self._closes = structure, closes
        self.literals = set()

    def fits(self, table: Table) -> Mask:
        return _marked(self._structure.bounds(table)[self._closes], table.size + 1)

    def ends(self, matching: Matching, rest: Ends) -> Ends:
        return np.maximum(rest, matching.barrier(self))


class Series(Pattern):
    def __init__(self, parts: tuple[Pattern, ...]) -> None:
        self._parts, self.literals = parts, _rarest(parts)
        self.shortest, self.longest = sum(part.shortest for part in parts), sum(part.longest for part in parts)
        self.steps = sum(part.steps for part in parts)

    def ends(self, matching: Matching, rest: Ends) -> Ends:
        for part in reversed(self._parts):
            rest = part.ends(matching, rest)
        return rest


class Choice(Pattern):
    def __init__(self, parts: tuple[Pattern, ...]) -> None:
        self._parts, self.literals = parts, _any(parts)
        self.shortest, self.longest = min(part.shortest for part in parts), max(part.longest for part in parts)
        self.steps = sum(part.steps for part in parts)

    def ends(self, matching: Matching, rest: Ends) -> Ends:
        return reduce(np.minimum, (part.ends(matching, rest) for part in self._parts))


class Repeat(Pattern):
    def __init__(self, part: Pattern, least: int, most: int) -> None:
        self._part, self._least, self._most = part, least, most
        self.literals = part.literals if least else set()
        self.shortest, self.longest, self.steps = least * part.shortest, most * part.longest, most * part.steps

    def ends(self, matching: Matching, rest: Ends) -> Ends:
        ends = rest
        for _ in range(self._most - self._least):
            ends, before = np.minimum(rest, self._part.ends(matching, ends)), ends
            if np.array_equal(ends, before):
                break
        for _ in range(self._least):
            ends = self._part.ends(matching, ends)
        return ends


@dataclass
class Query:
    pattern: Pattern | Structure
    within: tuple[Structure, ...]
    has_tags: bool

    @property
    def literals(self) -> set[Value]:
        return set() if isinstance(self.pattern, Structure) else self.pattern.literals

    @property
    def reach(self) -> int:
        """How many tokens past the end of its text a hit may depend on."""
        if isinstance(self.pattern, Structure) or (self.within and not self.has_tags):
            return 0
        return self.pattern.longest - 1 + self.has_tags

    def hits(self, table: Table) -> tuple[Places, Places]:
        """Their starts and ends: the shortest from each token, unless it lies inside an earlier one."""
        if isinstance(self.pattern, Structure):
            starts, ends = self.pattern.bounds(table)
        else:
            earliest = self.pattern.ends(Matching(table), np.arange(table.size + 1, dtype=np.int32))
            starts = np.flatnonzero(earliest < _NEVER)
            ends = earliest[starts].astype(np.intp)
        for structure in self.within:
            if len(starts):
                firsts, limits = structure.bounds(table)
                inside = ends <= np.r_[0, limits][firsts.searchsorted(starts, "right")]
                starts, ends = starts[inside], ends[inside]
        is_outermost = ends > np.maximum.accumulate(np.r_[0, ends])[:-1]
        return starts[is_outermost], ends[is_outermost]
