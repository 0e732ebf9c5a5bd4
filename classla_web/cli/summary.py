"""The closing summary of a build."""

from collections import Counter
from typing import TYPE_CHECKING

from classla_web.corpus.manifest import REPORT
from classla_web.labels import REASONS

if TYPE_CHECKING:
    from classla_web.build.building import BuildResult

_LANGUAGES_NAMED = 5


def build_summary(result: "BuildResult", done: str = "Built") -> str:
    corpus, counts = result.corpus, result.counts
    foreign = counts.foreign_paragraphs
    languages = ", ".join(f"{code} {count:,}" for code, count in foreign.most_common(_LANGUAGES_NAMED))
    annotated = [count_line(counts.sentences, "sentences"), count_line(counts.tokens, "tokens")] * bool(counts.tokens)
    speed = f", {(counts.tokens - result.resumed_tokens) / result.seconds:,.0f} tokens/s" * bool(counts.tokens)
    repeated = [count_line(counts.repeated_paragraphs, "repeated paragraphs dropped")] * bool(
        counts.repeated_paragraphs
    )
    sections = [
        [
            count_line(counts.documents, "documents read"),
            *(count_line(count, f"rejected: {REASONS.get(key, key)}") for key, count in counts.rejected.most_common()),
            count_line(foreign.total(), "foreign paragraphs dropped" + (f" ({languages})" if foreign else "")),
            *repeated,
        ],
        [count_line(counts.texts, "texts kept"), count_line(counts.paragraphs, "paragraphs"), *annotated],
        _shares(counts.genres),
        [f"{done} {corpus.path} in {result.seconds:,.1f} s{speed}. Open {corpus.path / REPORT} to see it."],
        _remarks(result),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _remarks(result: "BuildResult") -> list[str]:
    remarks = []
    if result.resumed_tokens:
        remarks.append(f"An earlier run had finished {result.resumed_tokens:,} of the tokens.")
    if whole := result.whole:
        duration = _in_units(whole.seconds, {"hours": 3600, "minutes": 60, "seconds": 1})
        disk = _in_units(whole.disk_bytes, {"GB": 1e9, "MB": 1e6})
        remarks.append(
            f"Estimate for the whole input: {_rough(whole.documents)} documents, {_rough(whole.tokens)} tokens, "
            f"{disk} on disk, {duration} with {whole.workers} worker(s)."
        )
    return remarks


def _rough(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.10g}"


def _in_units(amount: float, units: dict[str, float]) -> str:
    unit = next((unit for unit, size in units.items() if amount >= 2 * size), list(units)[-1])
    return f"{_rough(amount / units[unit])} {unit}"


def _shares(counts: Counter[str]) -> list[str]:
    return [count_line(count, f"{label} ({count / counts.total():.0%})") for label, count in counts.most_common()]


def count_line(count: int, what: str) -> str:
    return f"{count:>13,}  {what}"
