"""The closing summary of a build."""

from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from classla_web.pipeline.build import BuildResult

_REASONS = {
    "broken": "broken",
    "too_large": "too large",
    "empty": "empty",
    "language": "in another language",
    "too_short": "with too few words",
    "short_paragraphs": "with only short paragraphs",
}
_LANGUAGES_NAMED = 5


def build_summary(result: "BuildResult") -> str:
    counts = result.corpus.counts
    foreign = counts.foreign_paragraphs
    languages = ", ".join(f"{code} {count:,}" for code, count in foreign.most_common(_LANGUAGES_NAMED))
    sections = [
        [
            _line(counts.documents, "documents read"),
            *(
                _line(counts.rejected[key], f"rejected {label}")
                for key, label in _REASONS.items()
                if counts.rejected[key]
            ),
            _line(foreign.total(), "foreign paragraphs dropped" + (f" ({languages})" if foreign else "")),
        ],
        [
            _line(counts.texts, "texts kept"),
            _line(counts.paragraphs, "paragraphs"),
            _line(counts.sentences, "sentences"),
            _line(counts.tokens, "tokens"),
        ],
        _shares(counts.genres),
        [
            f"Built {result.corpus.path} in {result.seconds:,.1f} s, {counts.tokens / result.seconds:,.0f} tokens/s."
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _shares(counts: Counter[str]) -> list[str]:
    return [_line(count, f"{label} ({count / counts.total():.0%})") for label, count in counts.most_common()]


def _line(count: int, what: str) -> str:
    return f"{count:>13,}  {what}"
