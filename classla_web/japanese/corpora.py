"""The two Japanese n-gram corpora: pages -> sentences by slice -> counts."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from classla_web.errors import SettingsError
from classla_web.io.files import UTF8
from classla_web.japanese import (
    FIRST_MONTH,
    LAST_MONTH,
    MOBILE_COUNTS,
    MOBILE_ORDER,
    MOBILE_VOCABULARY_COUNT,
    TIMED_COUNTS,
    TIMED_ORDER,
    TIMED_VOCABULARY_COUNT,
    mobile_archive,
    mobile_file,
    timed_file,
)
from classla_web.japanese.mobile import UNICODE
from classla_web.japanese.sources import MobileSource, TimedSource, report_period
from classla_web.japanese.text import SentenceFilter, mecab
from classla_web.japanese.timed import month_name
from classla_web.ngrams import DEFAULT_MEMORY, MAX_ORDER, Plan, checked_count, memory_bytes
from classla_web.ngrams.counting import Counting, NgramResult, own_files, run_counting
from classla_web.read import Crawl, Inputs
from classla_web.settings import Run, take_run

_TOOLS = ["fugashi", "ipadic", "lxml"]


def ja_mobile(
    inputs: Inputs,
    output: str | PathLike[str],
    *,
    n: int = MOBILE_ORDER,
    min_count: int | Mapping[str, int] | None = None,
    min_vocabulary_count: int = MOBILE_VOCABULARY_COUNT,
    unicode_emoji: bool = False,
    archives: bool = True,
    memory: str | int = DEFAULT_MEMORY,
    fields: Mapping[str, str] | None = None,
    encoding: str | None = None,
    **options: Annotated[Any, Run, SentenceFilter],
) -> NgramResult:
    """Count the n-grams of pages with emoji, by carrier. `min_count` is for all carriers or for those it names."""
    run, sentence_filter = _run_and_filter(options)
    counts, orders = carrier_counts(min_count, unicode_emoji), _orders(n)
    plan = Plan(n, mobile_file, counts.__getitem__, checked_count("min_vocabulary_count", min_vocabulary_count))
    source = MobileSource(sentence_filter, dict(fields or {}), unicode_emoji)
    files = {mobile_archive(order): [plan.file_name(each, order) for each in counts] for order in orders}
    counting = Counting(
        "ja mobile",
        {**_settings(source, plan), "min_count": counts, "archives": archives},
        source,
        True,
        plan,
        {name: b"" for names in files.values() for name in names},
        memory_bytes(memory),
        _TOOLS,
        files if archives else {},
    )
    return _run(counting, inputs, Path(output), encoding, run)


def ja_timed(
    inputs: Inputs,
    output: str | PathLike[str],
    *,
    n: int = TIMED_ORDER,
    min_count: int | Mapping[str, int] | None = None,
    min_vocabulary_count: int = TIMED_VOCABULARY_COUNT,
    first_month: str = FIRST_MONTH,
    last_month: str = LAST_MONTH,
    split_sentences: bool = False,
    any_url: bool = False,
    memory: str | int = DEFAULT_MEMORY,
    fields: Mapping[str, str] | None = None,
    encoding: str | None = None,
    **options: Annotated[Any, Run, SentenceFilter],
) -> NgramResult:
    """Count the n-grams of blog and forum posts, by month. Each `min_count` in a mapping holds from its month on."""
    run, sentence_filter = _run_and_filter(options)
    months, orders = months_between(first_month, last_month), _orders(n)
    counts = month_counts(min_count, months)
    plan = Plan(n, timed_file, counts.__getitem__, checked_count("min_vocabulary_count", min_vocabulary_count))
    source = TimedSource(sentence_filter, dict(fields or {}), months[0], months[-1], split_sentences, any_url)
    counting = Counting(
        "ja timed",
        {**_settings(source, plan), "min_count": counts},
        source,
        True,
        plan,
        {plan.file_name(month, order): b"" for month in months for order in orders},
        memory_bytes(memory),
        _TOOLS,
        review=report_period,
    )
    return _run(counting, inputs, Path(output), encoding, run)


def _run_and_filter(options: Mapping[str, Any]) -> tuple[Run, SentenceFilter]:
    run, rest = take_run(options)
    return run, SentenceFilter(**{name: value for name, value in rest.items() if value is not None})


def _orders(n: int) -> range:
    return range(1, checked_count("n", n, MAX_ORDER) + 1)


def _settings(source: MobileSource | TimedSource, plan: Plan) -> dict[str, Any]:
    return {**asdict(source), "n": plan.order, "min_vocabulary_count": plan.min_vocabulary_count}


def _run(counting: Counting, inputs: Inputs, folder: Path, encoding: str | None, run: Run) -> NgramResult:
    mecab()  # a missing extra is named before any work
    crawl = Crawl(inputs, own_files(folder, counting.command), encoding=encoding or UTF8)
    return run_counting(counting, crawl, folder, run)


# The slices of a corpus and their n-gram thresholds, from the user's options and the published values.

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
