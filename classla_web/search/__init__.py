"""Concordances and counts straight from a corpus's shards, with no index."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from os import PathLike
from typing import NamedTuple

from classla_web.corpus.corpus import Corpus
from classla_web.errors import SettingsError
from classla_web.formats.schema import TEXT, Schema
from classla_web.formats.table import column_names
from classla_web.io.drafts import unchanged
from classla_web.run.executor import in_order, worker_count
from classla_web.run.progress import steps
from classla_web.search.query import parse
from classla_web.search.scan import Counted, Grouping, Lines, Scan
from classla_web.search.scan import Hit as Hit

DEFAULT_CONTEXT = 8
_MOST = 2**60
TOKENS_PER_WORKER = 2_000_000  # fewer are scanned in the time that a worker takes to start


class Frequency(NamedTuple):
    value: str
    hits: int
    per_million: float  # of the tokens with this attribute value; for a column's value, of all tokens


@dataclass(frozen=True)
class HitCount:
    hits: int
    per_million: float  # of all tokens in the corpus
    by_value: list[Frequency]  # most frequent first


def search(
    corpus: str | PathLike[str] | Corpus,
    query: str,
    *,
    limit: int | None = None,
    context: int = DEFAULT_CONTEXT,
    jobs: int | None = None,
) -> Iterator[Hit]:
    """The hits of a CQL query in corpus order, each as soon as it is found, with `context` tokens on either side."""
    if min(limit or 0, context) < 0:
        raise SettingsError("limit and context cannot be negative. Give 0 or more.")
    limit, context = limit and min(limit, _MOST), min(context, _MOST)
    scan, workers = _prepared(corpus, query, jobs)
    return _hits(scan, context, limit, workers)


def count_hits(
    corpus: str | PathLike[str] | Corpus,
    query: str,
    *,
    by: str | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> HitCount:
    """`by` is a text's attribute such as `genre`, another structure's such as `p.quality`, or a token column."""
    scan, workers = _prepared(corpus, query, jobs)
    grouping = None if by is None else _grouping(by, scan.corpus.schema)
    shards, size, total = scan.corpus.shards, scan.corpus.counts.tokens, Counted()
    with unchanged(scan.corpus.path):
        per_shard = in_order(partial(scan.count, by=grouping), shards, workers)
        for counted in steps(per_shard, len(shards), "Counting", progress):
            total.add(counted)
    rows = sorted(total.hits.items(), key=lambda row: (-row[1], row[0])) if grouping else []
    by_value = [Frequency(value, hits, 1e6 * hits / (total.tokens[value] or size)) for value, hits in rows]
    return HitCount(total.hits.total(), 1e6 * total.hits.total() / max(size, 1), by_value)


def workers_for(corpus: Corpus, jobs: int | None) -> int:
    useful = corpus.counts.tokens // TOKENS_PER_WORKER
    if jobs is not None:
        return worker_count(jobs)
    return min(worker_count(None), useful) if useful > 1 else 1


def _prepared(given: str | PathLike[str] | Corpus, query: str, jobs: int | None) -> tuple[Scan, int]:
    corpus = given if isinstance(given, Corpus) else Corpus(given)
    return Scan(corpus, parse(query, corpus.schema)), workers_for(corpus, jobs)


def _hits(scan: Scan, context: int, limit: int | None, workers: int) -> Iterator[Hit]:
    shards = scan.corpus.shards
    here = len(shards) if workers == 1 else 1  # the first lines wait for no worker to start
    early = (lines for shard in shards[:here] for lines in scan.lines(shard, context, limit))
    late = in_order(partial(scan.all_lines, context=context, limit=limit), shards[here:], workers)
    with unchanged(scan.corpus.path), closing(late):
        yield from islice(chain.from_iterable(map(Lines.hits, chain(early, chain.from_iterable(late)))), limit)


def _grouping(by: str, schema: Schema) -> Grouping:
    known = {name: Grouping(TEXT, name) for name in schema.structures[TEXT]}
    known |= {name: Grouping(None, name) for name in column_names(schema.columns) if name not in known}
    inner = {
        f"{structure}.{name}": Grouping(structure, name)
        for structure, names in schema.structures.items()
        for name in names
    }
    for spelling, grouping in (*known.items(), *inner.items()):
        if by in (spelling, spelling.replace(".", "_"), grouping.name):
            return grouping
    names = [*known, *(spelling for spelling, grouping in inner.items() if grouping.structure != TEXT)]
    raise SettingsError(f"The corpus has no attribute or column {by!r}. Give --by one of {', '.join(names)}.")
