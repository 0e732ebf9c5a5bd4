"""The items that set some texts apart from the others, or from another corpus. The n-gram engine counts them."""

import glob
import heapq
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import attrgetter, itemgetter
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from isal import igzip

from classla_web.corpus.corpus import Corpus
from classla_web.errors import ClasslaWebError, SettingsError, writing
from classla_web.export.editing import Edited
from classla_web.export.selection import Filters, Names, Selection, require, selection_of, split_names
from classla_web.export.sources import Shard, open_source
from classla_web.formats.schema import BATCH, FIRST_BATCH, TEXT
from classla_web.formats.stored import as_string
from classla_web.formats.table import VerticalTable, column_names, keep_freed_memory
from classla_web.io.drafts import unchanged
from classla_web.ngrams import DEFAULT_MEMORY, MAX_ORDER, Plan, checked_count, memory_bytes
from classla_web.ngrams.blocks import Stretches, pack, unigram_lines
from classla_web.ngrams.database import Database, open_database
from classla_web.ngrams.engine import count
from classla_web.ngrams.keyness import log_likelihood, simple_maths
from classla_web.run.executor import in_order, worker_count
from classla_web.run.progress import steps
from classla_web.search import workers_for

_REST, _OTHER, _FOCUS = "rest", "other", "focus "  # the slices; a group's name follows the last
_RUN_BYTES = 1 << 23


@dataclass(slots=True)
class Keyword:
    group: str  # the value of `by`, or empty
    item: str
    score: float  # by simple maths
    log_likelihood: float
    count: int
    per_million: float
    text_share: float  # from 0 to 1
    reference_count: int
    reference_per_million: float
    reference_text_share: float


@dataclass
class _Sizes:
    tokens: Counter[str] = field(default_factory=Counter)  # by slice
    texts: Counter[str] = field(default_factory=Counter)


def keywords(
    corpus: str | PathLike[str] | Corpus,
    *,
    genre: Names = None,
    batch: Names | int = None,
    where: Mapping[str, str | int | Sequence[str | int]] | str | Sequence[str] | None = None,
    by: str | None = None,
    against: str | PathLike[str] | Corpus | None = None,
    attr: str = "lemma",
    n: int = 1,
    min_count: int = 1,
    min_texts: int = 1,
    smoothing: float = 1,
    sort: Literal["simple-maths", "log-likelihood"] = "simple-maths",
    limit: int | None = 50,
    memory: str | int = DEFAULT_MEMORY,
    jobs: int | None = None,
    progress: bool = False,
) -> list[Keyword]:
    """The best `limit` items of the texts that pass the filters, against the other texts or the corpus `against`.

    With `by`, each value of that attribute has a list of its own. If nothing at all is chosen, each genre has.
    """
    for name, number in (("min_count", min_count), ("min_texts", min_texts), ("limit", 1 if limit is None else limit)):
        checked_count(name, number)
    if not 0 < smoothing < float("inf"):
        raise SettingsError(f"smoothing cannot be {smoothing}. Give a number above 0, such as 1 or 100.")
    if sort not in ("simple-maths", "log-likelihood"):
        raise SettingsError(f"sort cannot be {sort!r}. Give simple-maths or log-likelihood.")
    if all(choice is None for choice in (genre, batch, where, by, against)):
        by = "genre"
    focus, *other = (
        each if isinstance(each, Corpus) else Corpus(each) for each in (corpus, against) if each is not None
    )
    for each in (focus, *other):
        if attr not in (names := column_names(each.schema.columns)):
            raise SettingsError(f"{each.path}: it has no column {attr!r}. Give --attr one of {', '.join(names)}.")
    sides = [
        _Side(focus, attr, n, _selections(focus, genre, batch, where, by), by),
        *(_Side(each, attr, n) for each in other),
    ]
    plan = Plan(
        checked_count("n", n, MAX_ORDER),
        lambda _, order: f"{order}gm",
        lambda _: 1,
        slice_column=True,
        text_frequency=True,
    )
    budget, cores = memory_bytes(memory), worker_count(jobs)
    with writing(tempfile.gettempdir()), tempfile.TemporaryDirectory(prefix="classla-web-") as name:
        scratch, sizes = Path(name), _Sizes()
        counts, blocks = scratch / f"{n}gm", scratch / "blocks"
        counts.touch()
        for number, side in enumerate(sides):
            side.append_to(counts if n == 1 else blocks, number, sizes, workers_for(side.corpus, jobs), progress)
        _check_sides(focus, sizes, bool(other))
        if n > 1:
            count([blocks], plan, scratch, scratch, budget, cores)
        with open_database(scratch, budget, cores) as database:
            found = _scored(_rows(database, counts, bool(other), min_count, min_texts), sizes, bool(other), smoothing)
            rank = attrgetter("score" if sort == "simple-maths" else "log_likelihood")
            lists = (each for _, each in groupby(found, attrgetter("group")))
            return [
                keyword
                for each in lists
                for keyword in heapq.nsmallest(limit or sys.maxsize, each, lambda one: (-rank(one), one.item))
            ]


def _selections(corpus: Corpus, genre: Names, batch: Names | int, where: Any, by: str | None) -> list[Selection]:
    """A text must pass them all."""
    source = open_source(corpus.path)
    if by is not None:
        require(source, by)
    filters: list[Filters] = [{"genre": genre, "where": where}]
    if batch is not None:
        filters.append({"where": {BATCH: split_names(str(batch) if isinstance(batch, int) else batch)}})
    return [selection_of(each, False, source) for each in filters]


@dataclass(frozen=True)
class _Side:
    corpus: Corpus
    attr: str
    order: int
    selections: list[Selection] | None = None  # None for the other corpus
    by: str | None = None

    def append_to(self, path: Path, side: int, sizes: _Sizes, workers: int, progress: bool) -> None:
        """Writes counts of single tokens, or else blocks for the engine."""
        shards = self.corpus.shards
        with unchanged(self.corpus.path), path.open("ab") as file:
            for blocks, found in steps(
                in_order(partial(self._packed, side), shards, workers), len(shards), "Reading", progress
            ):
                file.write(blocks)
                sizes.tokens.update(found.tokens)
                sizes.texts.update(found.texts)

    def _packed(self, side: int, shard: int) -> tuple[bytes, _Sizes]:
        keep_freed_memory()
        slices, blocks, sizes, done = self._slices(shard), [], _Sizes(), 0
        first_number = (2 * shard + side) << 32
        for run in self.corpus.verticals(shard, _RUN_BYTES):
            table = VerticalTable(run.data, self.corpus.vertical_reader)
            column = run.located(lambda _: table.column(self.attr), run.data)  # noqa: B023
            starts, ends = table.bounds(TEXT)
            own = slices[done : done + len(ends)]
            numbers = range(first_number + done, first_number + (done := done + len(ends)))
            if done > len(slices):
                break
            stretches = Stretches.cut(column, table.sentence_ends, ends, own, numbers)
            blocks.append(unigram_lines(stretches) if self.order == 1 else igzip.compress(pack(stretches, False), 0))
            for name, size in zip(own, (ends - starts).tolist(), strict=True):
                sizes.tokens[name] += size
            sizes.texts.update(own)
        if done != len(slices):
            raise ClasslaWebError(
                f"{self.corpus.path}: shard {shard} differs from its catalogue. Run `classla-web validate`."
            )
        return b"".join(blocks), sizes

    def _slices(self, shard: int) -> list[str]:
        """Per text."""
        part = Shard(self.corpus, shard)
        if self.selections is None:
            return [_OTHER] * len(part.rows)
        for row in part.rows:
            row.setdefault(BATCH, FIRST_BATCH)  # texts of corpus format 1 have none
        chosen = set.intersection(*(set(each.places(Edited(part, each.edits))) for each in self.selections))
        return [
            _FOCUS + " ".join(as_string(row.get(self.by or "")).split()) if place in chosen else _REST
            for place, row in enumerate(part.rows)
        ]


def _check_sides(corpus: Corpus, sizes: _Sizes, has_other: bool) -> None:
    filled = +sizes.tokens
    if not any(name.startswith(_FOCUS) for name in filled):
        raise ClasslaWebError(
            f"{corpus.path}: no text is chosen. To list an attribute's values: classla-web search CORPUS [] --by NAME"
        )
    if _OTHER not in filled if has_other else len(filled) < 2:
        raise ClasslaWebError(
            f"{corpus.path}: no texts are left to compare with. Choose fewer, or give --against a corpus."
        )


_Row = tuple[str, str, int, int, int, int]  # the slice, the item, its count and texts, and those in the reference


def _rows(database: Database, counts: Path, has_other: bool, min_count: int, min_texts: int) -> Iterator[_Row]:
    """By slice. An item needs a letter in each of its tokens."""
    database.run(
        """CREATE TABLE counts AS
            SELECT slice, item, sum(occurrences)::BIGINT AS occurrences, sum(texts)::BIGINT AS texts
            FROM read_csv(?, delim = '\t', quote = '', escape = '', nullstr = ' ', header = false, auto_detect = false,
                columns = {slice: VARCHAR, item: VARCHAR, occurrences: BIGINT, texts: BIGINT},
                hive_partitioning = false, max_line_size = 4000000, buffer_size = 8000000)
            GROUP BY slice, item""",
        glob.escape(str(counts)),
    )
    own = int(not has_other)
    database.derive(
        "compared",
        f"""SELECT slice, item, occurrences, texts, coalesce(all_occurrences, 0) - {own} * occurrences AS others,
                coalesce(all_texts, 0) - {own} * texts AS other_texts
            FROM counts LEFT JOIN (
                SELECT item, sum(occurrences)::BIGINT AS all_occurrences, sum(texts)::BIGINT AS all_texts
                FROM counts WHERE {f"slice = '{_OTHER}'" if has_other else "true"} GROUP BY item
            ) USING (item)
            WHERE starts_with(slice, '{_FOCUS}') AND occurrences >= {min_count} AND texts >= {min_texts}
                AND NOT regexp_matches(item, '(^| )[^\\pL ]+( |$)')
            ORDER BY slice""",
        dropping="counts",
    )
    for batch in database.batches("compared"):
        yield from zip(*(column.tolist() for column in batch.values()), strict=True)


def _scored(rows: Iterator[_Row], sizes: _Sizes, has_other: bool, smoothing: float) -> Iterator[Keyword]:
    """Those that are commoner than in the reference."""
    all_tokens, all_texts = sizes.tokens.total(), sizes.texts.total()
    for name, group in groupby(rows, itemgetter(0)):
        tokens, texts = sizes.tokens[name], sizes.texts[name]
        other_tokens = sizes.tokens[_OTHER] if has_other else all_tokens - tokens
        other_texts = sizes.texts[_OTHER] if has_other else all_texts - texts
        for _, item, own, own_texts, others, in_other_texts in group:
            if own * other_tokens > others * tokens:
                rate, other_rate = 1e6 * own / tokens, 1e6 * others / other_tokens
                scores = simple_maths(rate, other_rate, smoothing), log_likelihood(own, tokens, others, other_tokens)
                group_name, share, other_share = (
                    name.removeprefix(_FOCUS),
                    own_texts / texts,
                    in_other_texts / other_texts,
                )
                yield Keyword(group_name, item, *scores, own, rate, share, others, other_rate, other_share)
