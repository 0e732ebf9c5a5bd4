"""The two Japanese n-gram corpora: pages -> sentences by slice -> counts."""

from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from classla_web.io.files import UTF8
from classla_web.japanese import published
from classla_web.japanese.segmenter import mecab
from classla_web.japanese.sentences import FilterOptions, SentenceFilter
from classla_web.japanese.sources import MobileSource, TimedSource, report_period
from classla_web.japanese.thresholds import carrier_counts, month_counts, months_between
from classla_web.ngrams.counting import Counting, NgramResult, counting_run, own_files, run_counting
from classla_web.ngrams.plan import DEFAULT_MEMORY, MAX_ORDER, Plan, checked_count, memory_bytes
from classla_web.read import Crawl, Inputs
from classla_web.settings import Run, RunOptions

_TOOLS = ["fugashi", "ipadic", "lxml"]


class JapaneseOptions(RunOptions, FilterOptions, total=False):
    fields: Mapping[str, str] | None  # our name for a JSONL field -> the crawl's
    encoding: str | None  # of files other than pages and feeds


def ja_mobile(
    inputs: Inputs,
    output: str | PathLike[str],
    *,
    n: int = published.MOBILE_ORDER,
    min_count: int | Mapping[str, int] | None = None,
    min_vocabulary_count: int = published.MOBILE_VOCABULARY_COUNT,
    unicode_emoji: bool = False,
    archives: bool = True,
    memory: str | int = DEFAULT_MEMORY,
    **options: Unpack[JapaneseOptions],
) -> NgramResult:
    """Count the n-grams of pages with emoji, by carrier. `min_count` is for all carriers or for those it names."""
    sentence_filter, fields, encoding, run = _parted(options)
    counts, orders = carrier_counts(min_count, unicode_emoji), _orders(n)
    plan = Plan(
        n, published.mobile_file, counts.__getitem__, checked_count("min_vocabulary_count", min_vocabulary_count)
    )
    source = MobileSource(sentence_filter, fields, unicode_emoji)
    files = {published.mobile_archive(order): [plan.file_name(each, order) for each in counts] for order in orders}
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
    n: int = published.TIMED_ORDER,
    min_count: int | Mapping[str, int] | None = None,
    min_vocabulary_count: int = published.TIMED_VOCABULARY_COUNT,
    first_month: str = published.FIRST_MONTH,
    last_month: str = published.LAST_MONTH,
    split_sentences: bool = False,
    any_url: bool = False,
    memory: str | int = DEFAULT_MEMORY,
    **options: Unpack[JapaneseOptions],
) -> NgramResult:
    """Count the n-grams of blog and forum posts, by month. Each `min_count` in a mapping holds from its month on."""
    sentence_filter, fields, encoding, run = _parted(options)
    months, orders = months_between(first_month, last_month), _orders(n)
    counts = month_counts(min_count, months)
    plan = Plan(
        n, published.timed_file, counts.__getitem__, checked_count("min_vocabulary_count", min_vocabulary_count)
    )
    source = TimedSource(sentence_filter, fields, months[0], months[-1], split_sentences, any_url)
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


def _parted(options: JapaneseOptions) -> tuple[SentenceFilter, dict[str, str], str, Run]:
    rest: Any = dict(options)
    sentence_filter = SentenceFilter(**{name: rest.pop(name) for name in FilterOptions.__annotations__ if name in rest})
    return sentence_filter, dict(rest.pop("fields", None) or {}), rest.pop("encoding", None) or UTF8, counting_run(rest)


def _orders(n: int) -> range:
    return range(1, checked_count("n", n, MAX_ORDER) + 1)


def _settings(source: MobileSource | TimedSource, plan: Plan) -> dict[str, Any]:
    return {**asdict(source), "n": plan.order, "min_vocabulary_count": plan.min_vocabulary_count}


def _run(counting: Counting, inputs: Inputs, folder: Path, encoding: str, run: Run) -> NgramResult:
    mecab()  # a missing extra is named before any work
    crawl = Crawl(inputs, own_files(folder, counting.command), encoding=encoding)
    return run_counting(counting, crawl, folder, run)
