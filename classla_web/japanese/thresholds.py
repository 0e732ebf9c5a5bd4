"""The slices of a corpus and their n-gram thresholds, from the user's options and the published values."""

import re
from collections.abc import Mapping

from classla_web.errors import SettingsError
from classla_web.japanese.dates import month_name
from classla_web.japanese.mobile import UNICODE
from classla_web.japanese.published import MOBILE_COUNTS, TIMED_COUNTS
from classla_web.ngrams.plan import checked_count

Given = int | Mapping[str, int] | None

_MOST_MONTHS = 1200


def carrier_counts(given: Given, with_unicode: bool) -> dict[str, int]:
    counts = MOBILE_COUNTS | ({UNICODE: min(MOBILE_COUNTS.values())} if with_unicode else {})
    for name, count in _by_slice(given, list(counts)).items():
        if name.lower() not in counts:
            raise SettingsError(f"There is no carrier {name!r}. Give min_count for {', '.join(counts)}.")
        counts[name.lower()] = count
    return counts


def month_counts(given: Given, months: list[str]) -> dict[str, int]:
    """Each threshold holds from its month on. Before the first that is given, the published ones hold."""
    chosen = {month_name(*_year_and_month(month)): count for month, count in _by_slice(given, months[:1]).items()}
    steps = [*sorted(TIMED_COUNTS.items()), *sorted(chosen.items())]
    return {month: next((n for start, n in reversed(steps) if start <= month), steps[0][1]) for month in months}


def months_between(first: str, last: str) -> list[str]:
    start, stop = (12 * year + month - 1 for year, month in map(_year_and_month, (first, last)))
    if not 0 <= stop - start < _MOST_MONTHS:
        raise SettingsError(
            f"The period cannot run from {first} to {last}. Give --from and --to in order, within 100 years."
        )
    return [month_name(number // 12, number % 12 + 1) for number in range(start, stop + 1)]


def _by_slice(given: Given, slices: list[str]) -> dict[str, int]:
    counts = {} if given is None else given if isinstance(given, Mapping) else dict.fromkeys(slices, given)
    return {name: checked_count("min_count", count) for name, count in counts.items()}


def _year_and_month(month: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9][0-9]{3})[-/.](0?[1-9]|1[0-2])", month.strip())):
        raise SettingsError(f"{month!r} is no month. Write it as YYYY-MM, such as 2010-07.")
    return int(match[1]), int(match[2])
