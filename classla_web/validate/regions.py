"""Pairs the opening and closing tags of one structure."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from classla_web.validate.declaration import Declaration
from classla_web.validate.faults import Finding, Kind
from classla_web.validate.markup import Role

_OPENS, _CLOSES, _EMPTY = map(int, (Role.OPENS, Role.CLOSES, Role.EMPTY))


class Regions:
    """Each tag comes with its line, and with its position: the number of tokens before it."""

    def __init__(self, name: str, declaration: Declaration, report: Callable[[int, Finding], None]) -> None:
        self.count = 0
        self._name = name
        self._declaration = declaration
        self._structure = declaration.structures[name]
        self._report = report
        self._open: list[tuple[int, int]] = []
        self._empty_line, self._empty_position = 0, -1  # of the last region without tokens

    def follow(self, roles: NDArray[np.intp], lines: NDArray[np.intp], positions: NDArray[np.intp]) -> None:
        """A block's tags of this structure, in order."""
        opens = np.flatnonzero(roles == _OPENS)
        # Mostly, regions with tokens follow each other. Then all but the first and the last need only be counted.
        places: Iterable[int] = range(len(roles))
        if len(opens) > 2:
            first, last = int(opens[0]), int(opens[-1])
            starts, ends = slice(first, last, 2), slice(first + 1, last + 1, 2)
            is_plain = (roles[starts] == _OPENS) & (roles[ends] == _CLOSES) & (positions[starts] < positions[ends])
            if is_plain.all():
                self.count += len(opens) - 2
                places = chain(range(first + 2), range(last, len(roles)))
        methods = {_OPENS: self._open_one, _CLOSES: self._close, _EMPTY: self._open_and_close}
        for place in places:
            methods[int(roles[place])](int(lines[place]), int(positions[place]))

    def _open_one(self, line: int, position: int) -> None:
        self.count += 1
        if len(self._open) == self._structure.max_depth:
            problem = f"this <{self._name}> is open when another opens on line {line}, so one is cut or lost"
            self._report(self._open.pop()[0], Finding(Kind.UNCLOSED_STRUCTURE, problem))
        if position == self._empty_position:
            self._report_dropped(self._empty_line)
        self._open.append((line, position))

    def _close(self, line: int, position: int) -> None:
        if not self._open:
            self._report(line, Finding(Kind.UNOPENED_STRUCTURE, f"</{self._name}> closes nothing"))
            return
        opening_line, start = self._open.pop()
        if start == position:
            if self._declaration.is_cwb:
                self._report_dropped(opening_line)
            else:
                self._remember_empty(opening_line, position)

    def _open_and_close(self, line: int, position: int) -> None:
        self._open_one(line, position)
        if not self._structure.counts_depth:
            self._open.pop()
            self._remember_empty(line, position)

    def finish(self) -> None:
        for line, _ in self._open:
            self._report(line, Finding(Kind.UNCLOSED_STRUCTURE, f"this <{self._name}> is never closed"))

    def _remember_empty(self, line: int, position: int) -> None:
        """The engine keeps such a region, unless another opens at the same position."""
        if self._structure.max_depth == 1:
            self._empty_line, self._empty_position = line, position

    def _report_dropped(self, line: int) -> None:
        problem = f"{self._declaration.engine} drops this <{self._name}>, which has no tokens"
        self._report(line, Finding(Kind.EMPTY_STRUCTURE, problem))
