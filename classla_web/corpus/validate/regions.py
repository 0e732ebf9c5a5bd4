"""Pairs the opening and closing tags of one structure."""

from collections.abc import Callable

from classla_web.corpus.validate.declaration import Declaration
from classla_web.corpus.validate.faults import Finding, Kind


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

    def open(self, line: int, position: int) -> None:
        self.count += 1
        if len(self._open) == self._structure.max_depth:
            problem = f"this <{self._name}> is open when another opens on line {line}, so one is cut or lost"
            self._report(self._open.pop()[0], Finding(Kind.UNCLOSED_STRUCTURE, problem))
        if position == self._empty_position:
            self._report_dropped(self._empty_line)
        self._open.append((line, position))

    def close(self, line: int, position: int) -> None:
        if not self._open:
            self._report(line, Finding(Kind.UNOPENED_STRUCTURE, f"</{self._name}> closes nothing"))
            return
        opening_line, start = self._open.pop()
        if start == position:
            if self._declaration.is_cwb:
                self._report_dropped(opening_line)
            else:
                self._remember_empty(opening_line, position)

    def open_and_close(self, line: int, position: int) -> None:
        self.open(line, position)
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
