"""Draws monthly rates, in a Japanese font that comes with the `ja` extra."""

import math
from collections.abc import Mapping
from itertools import cycle, product
from pathlib import Path
from typing import Any

from classla_web.errors import ClasslaWebError, needing_extra

with needing_extra("ja", "Plotting"):
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.ticker import MultipleLocator

    with matplotlib.rc_context():  # or the import would change the font of the caller's own plots
        import matplotlib_fontja

# An n-gram is text, never a formula. Glyphs go into an SVG as paths, so that its viewer needs no font.
_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "path", "svg.hashsalt": "trend"}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")  # Okabe and Ito's
_MOST_TICKS = 12
_MONTHS_PER_TICK = (1, 2, 3, 6, 12, 24, 60, 120, 1200)


def draw(curves: Mapping[str, Mapping[str, float | None]], path: Path) -> None:
    """`curves` holds each n-gram's rate by month."""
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
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(path, metadata={"Date": None})
        except OSError as error:
            raise ClasslaWebError(f"{path}: cannot write ({error.strerror}). Choose another place.") from error
