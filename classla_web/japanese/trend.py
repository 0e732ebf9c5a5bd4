"""How often n-grams occur per sentence, month by month, in the files of a timed corpus; and the plot of that."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle, product
from os import PathLike
from pathlib import Path
from typing import Any

from classla_web.errors import ClasslaWebError, SettingsError, needing_extra, writing
from classla_web.io.files import Member, members, name_of, open_raw
from classla_web.japanese import SAMPLE_NGRAM, timed_file
from classla_web.ngrams import START
from classla_web.text.normalize import normalize_widths
from classla_web.text.spreadsheets import as_cell

log = logging.getLogger(__name__)

PLOT_SUFFIXES = (".png", ".svg")
_FILE_NAME = re.compile(r"(?i)(?:^|[/\\])([1-9]\d{3}-(?:0[1-9]|1[0-2]))\.(\d+)gm(?:\.(?:gz|bz2|xz|zst))?$")
_BLOCK_BYTES = 1 << 20

# An n-gram is text, never a formula. Glyphs go into an SVG as paths, so that its viewer needs no font.
_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "path", "svg.hashsalt": "trend"}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")  # Okabe and Ito's
_MOST_TICKS = 12
_MONTHS_PER_TICK = (1, 2, 3, 6, 12, 24, 60, 120, 1200)


@dataclass(frozen=True)
class Trend:
    sentences: dict[str, int]  # by month, in order
    counts: dict[str, dict[str, int]]  # by n-gram and month; 0 means under the threshold

    def rates(self, ngram: str) -> dict[str, float | None]:
        """None for a month without sentences."""
        counts = self.counts[ngram]
        return {month: counts[month] / total if total else None for month, total in self.sentences.items()}

    def tsv(self) -> str:
        lines = ["ngram\tmonth\tcount\tsentences\trate\n"]
        for ngram, counts in self.counts.items():
            for month, rate in self.rates(ngram).items():
                shown = "" if rate is None else f"{rate:.6g}"
                lines.append(f"{as_cell(ngram)}\t{month}\t{counts[month]}\t{self.sentences[month]}\t{shown}\n")
        return "".join(lines)


def ja_trend(
    folder: str | PathLike[str] = ".",
    ngrams: str | Iterable[str] = (),
    *,
    plot: str | PathLike[str] | None = None,
) -> Trend:
    """Look up `ngrams`, whose words are separated by spaces, and draw their rates in `plot`, a PNG or SVG file."""
    path = Path(folder)
    wanted = [_as_counted(each) for each in ([ngrams] if isinstance(ngrams, str) else ngrams)] or [SAMPLE_NGRAM]
    if plot is not None and Path(plot).suffix.lower() not in PLOT_SUFFIXES:
        raise SettingsError(f"{plot}: the plot's name must end in {' or '.join(PLOT_SUFFIXES)}.")
    found: dict[str, dict[str, int]] = {ngram: {} for ngram in (START, *wanted)}
    for month, order, member in _count_files(path):
        if of_order := [ngram for ngram in found if _order(ngram) == order]:
            if month in found[of_order[0]]:
                raise ClasslaWebError(f"{member.name}: {timed_file(month, order)} is here twice. Remove one.")
            for ngram, count in _look_up(of_order, member).items():
                found[ngram][month] = count
    months = sorted({month for counts in found.values() for month in counts})
    _check(path, months, found)
    in_order = {ngram: {month: counts[month] for month in months} for ngram, counts in found.items()}
    trend = Trend(in_order[START], {ngram: in_order[ngram] for ngram in wanted})
    if plot is not None:
        _draw({ngram: trend.rates(ngram) for ngram in trend.counts}, Path(plot))
    return trend


def _as_counted(ngram: str) -> str:
    # An input method types U+3000 for a space, but on its own it is a token.
    words = [part for word in re.findall(r"[^ \t\r\n]+", ngram) for part in word.split() or [word]]
    if not words or re.search("[\ud800-\udfff]", ngram):
        raise SettingsError(f"{ngram!r} is no n-gram. Give words in UTF-8, with spaces between them.")
    return normalize_widths(" ".join(words))


def _order(ngram: str) -> int:
    return ngram.count(" ") + 1


def _count_files(path: Path) -> Iterator[tuple[str, int, Member]]:
    """Those in a folder or an archive."""
    files = sorted(file for file in path.iterdir() if _FILE_NAME.search(file.name)) if path.is_dir() else [path]
    for file in files:
        with open_raw(file) as raw:
            for member in members(raw, name_of(file)):
                if name := _FILE_NAME.search(member.name):
                    yield name[1], int(name[2]), member


def _look_up(ngrams: list[str], member: Member) -> dict[str, int]:
    """By a scan, since the order of the published files is not known."""
    if member.head and not re.match(rb"\s*[^\t\n\0]+\t *\d+\s", member.head + b"\n"):
        raise _malformed(member, 1)
    counts, line = dict.fromkeys(ngrams, 0), 0
    while block := member.stream.read(_BLOCK_BYTES) + member.stream.readline(_BLOCK_BYTES):
        block = b"\n" + block
        try:
            text = block.decode()
        except UnicodeDecodeError as error:
            raise _malformed(member, line + block.count(b"\n", 0, error.start)) from error
        for ngram in ngrams:
            if (start := text.find(f"\n{ngram}\t")) >= 0:
                count = text[start + len(ngram) + 2 :].partition("\n")[0].strip()
                if not re.fullmatch("[0-9]{1,18}", count):
                    raise _malformed(member, line + text.count("\n", 0, start + 1))
                counts[ngram] = int(count)
        line += block.count(b"\n") - 1
    return counts


def _malformed(member: Member, line: int) -> ClasslaWebError:
    return ClasslaWebError(f"{member.name}:{line}: expected an n-gram, a tab and a count, in UTF-8. Restore the file.")


def _check(path: Path, months: list[str], found: dict[str, dict[str, int]]) -> None:
    if not months:
        raise ClasslaWebError(f"{path}: no YYYY-MM.1gm files here. Name the folder that `ja timed` wrote.")
    for ngram, counts in found.items():
        if missing := [month for month in months if month not in counts]:
            name = timed_file(missing[0], _order(ngram))
            raise ClasslaWebError(
                f"{path}: {name} is missing, and {ngram!r} needs it. Restore it, or give fewer words."
            )
        if any(counts.values()):
            continue
        if ngram == START:
            raise ClasslaWebError(
                f"{path}: no month has a count for {START}, so there are no rates. "
                "Run `ja timed` with a lower --min-count, or with --from and --to."
            )
        log.warning("%r is in no month's file. Put a space between morphemes, as in 'モーニング 娘'.", ngram)


def _draw(curves: Mapping[str, Mapping[str, float | None]], path: Path) -> None:
    """`curves` holds each n-gram's rate by month. The Japanese font comes with the `ja` extra."""
    with needing_extra("ja", "Plotting"):
        import matplotlib
        from matplotlib.figure import Figure
        from matplotlib.ticker import MultipleLocator

        with matplotlib.rc_context():  # or the import would change the font of the caller's own plots
            import matplotlib_fontja
    with matplotlib.rc_context(_STYLE):
        matplotlib_fontja.japanize()
        figure = Figure(figsize=(10, 5), dpi=150, layout="constrained")
        axes = figure.add_subplot()
        lines, months = [], range(0)
        for rates, (dashes, colour) in zip(curves.values(), cycle(product(("-", "--", ":"), _COLOURS))):
            known = {
                int(month[:4]) * 12 + int(month[5:]) - 1: rate for month, rate in rates.items() if rate is not None
            }
            months = range(min(known), max(known) + 1)
            heights = [known.get(month, math.nan) for month in months]  # a month without sentences is a gap
            lines += axes.plot(months, heights, color=colour, linestyle=dashes, marker=".", clip_on=False)
        step = next((step for step in _MONTHS_PER_TICK if len(months) <= step * _MOST_TICKS), 12_000)
        axes.xaxis.set_major_locator(MultipleLocator(step))
        axes.xaxis.set_major_formatter(lambda month, _: f"{round(month) // 12}-{round(month) % 12 + 1:02}")
        axes.set(xlim=(months[0] - 0.5, months[-1] + 0.5), ylim=(0, None))
        axes.set(xlabel="月 (month)", ylabel="出現率 (occurrences per sentence)")
        axes.grid(color="0.9")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(lines, list(curves), loc="outside right upper", frameon=False)
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(path, metadata={"Date": None})
