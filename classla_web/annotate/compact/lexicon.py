"""An inflectional lexicon, kept as stems and paradigms rather than as its millions of forms."""

import gzip
import json
from pathlib import Path
from typing import NamedTuple


class Cell(NamedTuple):
    """The tags that one affix has in one paradigm."""

    tags: list[str]
    hints: int  # one bit per tag and per tag part: the tagger's view of `tags`


class Entry(NamedTuple):
    lemma: str  # in lower case
    cell: Cell


class Lexicon:
    def __init__(self, path: Path) -> None:
        stored = json.loads(gzip.decompress(path.read_bytes()))
        self.hint_names: list[str] = stored["hints"]
        cells = [Cell(tags, int(hints, 16)) for tags, hints in stored["cells"]]
        # prefix -> suffix -> paradigm -> cell
        self._affixes: dict[str, dict[str, dict[int, Cell]]] = {
            prefix: {
                suffix: {paradigm: cells[cell] for paradigm, cell in paradigms}
                for suffix, paradigms in suffixes.items()
            }
            for prefix, suffixes in stored["affixes"].items()
        }
        self._longest_suffix = max(len(suffix) for suffixes in self._affixes.values() for suffix in suffixes)
        # stem -> its paradigms, each with the edit that turns the stem into the lemma
        self._stems: dict[str, list[tuple[int, int, str]]] = dict(
            zip(stored["stems"].split("\n"), map(stored["groups"].__getitem__, stored["stem_groups"]), strict=True)
        )

    def entries(self, lowered: str) -> list[Entry]:
        """Every way in which the lexicon can produce this lower-case form."""
        found = []
        stems = self._stems
        for prefix, suffixes in self._affixes.items():
            if not lowered.startswith(prefix):
                continue
            start, end = len(prefix), len(lowered)
            for cut in range(max(start, end - self._longest_suffix), end + 1):
                if (cells := suffixes.get(lowered[cut:])) and (stem := lowered[start:cut]) in stems:
                    for paradigm, strip, ending in stems[stem]:
                        if paradigm in cells:
                            found.append(Entry(stem[: len(stem) - strip] + ending, cells[paradigm]))
        return found
