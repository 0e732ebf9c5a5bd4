"""The items that set some texts apart from the others, or from another corpus. The n-gram engine counts them."""

import glob
import heapq
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from classla_web.document import Indices, Labels
from classla_web.errors import ClasslaWebError, SettingsError, writing
from classla_web.formats.schema import SENTENCE, TEXT
from classla_web.index.arrays import Coded, firsts_of, joined_runs, portions, renumbered, strings
from classla_web.index.encoding import text_fields
from classla_web.index.segment import Column, Segment
from classla_web.index.whole import Index, Source, open_index
from classla_web.ngrams import DEFAULT_MEMORY, MAX_ORDER, Plan, checked_count, memory_bytes
from classla_web.ngrams.blocks import Stretches, pack
from classla_web.ngrams.database import Database, open_database
from classla_web.ngrams.engine import count
from classla_web.ngrams.keyness import log_likelihood, simple_maths
from classla_web.run.executor import worker_count
from classla_web.search.subcorpus import Subcorpus, TextFilters, subcorpus_of
from classla_web.search.values import quoted

_REST, _OTHER, _FOCUS = "rest", "other", "focus "  # the slices; a group's name follows the last
_TOKENS_AT_ONCE = 1 << 22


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
    query: str = ""  # gives its lines, under the same filters and with `having={by: group}`


@dataclass
class _Sizes:
    tokens: Counter[str] = field(default_factory=Counter)  # by slice
    texts: Counter[str] = field(default_factory=Counter)


def keywords(
    corpus: Source,
    *,
    by: str | None = None,
    against: Source | None = None,
    attr: str | None = None,
    n: int = 1,
    min_count: int = 1,
    min_texts: int | None = None,
    smoothing: float = 1,
    sort: Literal["simple-maths", "log-likelihood"] = "simple-maths",
    limit: int | None = 50,
    memory: str | int = DEFAULT_MEMORY,
    jobs: int | None = None,
    progress: bool = False,
    **filters: Unpack[TextFilters],
) -> list[Keyword]:
    """The best `limit` items of the texts that pass the filters, against the other texts or the corpus `against`.

    With `by`, each value of that attribute has a list of its own. If nothing at all is chosen, each genre has.
    By default an item must be in two texts, unless the list is that of a single text.
    """
    for name, number in (("min_count", min_count), ("min_texts", min_texts), ("limit", limit)):
        checked_count(name, 1 if number is None else number)
    if not 0 < smoothing < float("inf"):
        raise SettingsError(f"smoothing cannot be {smoothing}. Give a number above 0, such as 1 or 100.")
    if sort not in ("simple-maths", "log-likelihood"):
        raise SettingsError(f"sort cannot be {sort!r}. Give simple-maths or log-likelihood.")
    focus, *other = (open_index(each, jobs) for each in (corpus, against) if each is not None)
    chosen = subcorpus_of(focus, filters)
    if chosen.cuts_texts:
        raise SettingsError("Keywords compare whole texts. Export the paragraphs that you want, and name that file.")
    by = "genre" if chosen.is_whole and by is None and not other else by
    if by is not None and by not in (names := text_fields(focus.schema)):
        raise SettingsError(f"{focus.name}: its texts have no {by!r}. They have {', '.join(names)}.")
    attr = attr or (focus.lemma if all(each.lemma == focus.lemma for each in other) else "lc")
    sides = [
        _Side(each, each.require_column(attr, "--attr"), n, own, by)
        for each, own in zip([focus, *other], [chosen, None], strict=False)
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
        for side in sides:
            with side.index.showing_progress(progress), (counts if n == 1 else blocks).open("ab") as file:
                file.writelines(block for segment in side.index.segments() for block in side.packed(segment, sizes))
        _check_sides(focus, sizes, bool(other))
        if n > 1:
            count([blocks], plan, scratch, scratch, budget, cores)
        with open_database(scratch, budget, cores) as database:
            rows = _rows(database, counts, bool(other), min_count, min_texts, sizes)
            found = _scored(rows, sizes, bool(other), smoothing)
            rank = attrgetter("score" if sort == "simple-maths" else "log_likelihood")
            lists = (each for _, each in groupby(found, attrgetter("group")))
            return [
                replace(keyword, query=_query(attr, keyword.item))
                for each in lists
                for keyword in heapq.nsmallest(limit or sys.maxsize, each, lambda one: (-rank(one), one.item))
            ]


def _query(attr: str, item: str) -> str:
    """The n-gram engine writes a space within a token as a no-break space."""
    tokens = [f"[{attr}=={quoted(token)}]".replace("\N{NO-BREAK SPACE}", " ") for token in item.split(" ")]
    return " ".join(tokens) + f" within <{SENTENCE}/>" * (len(tokens) > 1)


@dataclass(frozen=True)
class _Side:
    index: Index
    attr: str
    order: int
    chosen: Subcorpus | None  # None for the other corpus
    by: str | None

    def packed(self, segment: Segment, sizes: _Sizes) -> Iterator[bytes]:
        """Counts of single tokens, or else blocks for the engine."""
        texts, sentence_ends, slices = segment.regions(TEXT), segment.regions(SENTENCE).ends, self._slices(segment)
        lengths = (texts.ends - texts.starts).astype(np.intp)
        first = sizes.texts.total()
        sizes.texts.update(slices)
        for name, size in zip(slices, lengths.tolist(), strict=True):
            sizes.tokens[name] += size
        if self.order == 1:
            yield _unigram_lines(segment.column(self.attr), Coded.of(strings(slices)), lengths)
            return
        for part in portions(lengths, _TOKENS_AT_ONCE):
            start, ends = int(texts.starts[part.start]), lengths[part].cumsum()
            values, ids = segment.column(self.attr).coded(np.arange(start, start + ends[-1]))
            cuts = sentence_ends[(sentence_ends > start) & (sentence_ends <= start + ends[-1])].astype(np.intp) - start
            numbers = range(first + part.start, first + part.stop)
            stretches = Stretches.cut(Labels(values.to_pylist(), ids), cuts, ends, slices[part], numbers)
            yield igzip.compress(pack(stretches, False), 0)

    def _slices(self, segment: Segment) -> list[str]:
        """Per text."""
        texts = segment.regions(TEXT)
        numbers = np.arange(len(texts.starts))
        if self.chosen is None:
            return [_OTHER] * len(numbers)
        groups = texts.attribute(self.by).coded(numbers).spelt().to_pylist() if self.by else [""] * len(numbers)
        pairs = zip(groups, self.chosen.texts(segment).tolist(), strict=True)
        return [_FOCUS + " ".join(group.split()) if is_chosen else _REST for group, is_chosen in pairs]


def _unigram_lines(column: Column, slices: Coded, lengths: Indices) -> bytes:
    """The slice, token, count and texts, as the engine would write them. `slices` and `lengths` are per text."""
    values, value_ids = Coded.of(pc.replace_substring(column.spelt(), " ", "\N{NO-BREAK SPACE}"))
    starts, found = np.r_[0, lengths.cumsum()], []
    for part in portions(lengths, _TOKENS_AT_ONCE):
        ids = value_ids.take(column.ids_at(np.arange(starts[part.start], starts[part.stop])))
        text_bits = (part.stop - part.start).bit_length()
        keys = (slices.ids[part] * len(values) << text_bits) + np.arange(part.stop - part.start)
        keys = keys.repeat(lengths[part]) + (ids << text_bits)
        keys.sort()  # by slice, token and text
        in_texts = firsts_of(keys)
        runs = firsts_of(pairs := keys[in_texts] >> text_bits)
        found.append([pairs[runs], np.diff(in_texts[runs], append=len(keys)), np.diff(runs, append=len(pairs))])
    pairs, *counts = np.concatenate(found, axis=1)
    pairs, rows = renumbered(pairs, len(slices.values) * len(values))
    numbers = (pa.array(np.bincount(rows, each).astype(np.intp)).cast(pa.string()) for each in counts)
    cells = slices.values.take(pairs // len(values)), values.take(pairs % len(values)), *numbers
    lines = joined_runs(pc.binary_join_element_wise(*cells, "\t"), np.array([len(pairs)]), "\n")
    return f"{lines[0].as_py()}\n".encode()


def _check_sides(index: Index, sizes: _Sizes, has_other: bool) -> None:
    filled = +sizes.tokens
    if not any(name.startswith(_FOCUS) for name in filled):
        raise ClasslaWebError(
            f"{index.name}: no text is chosen. To list an attribute's values: classla-web search CORPUS [] --by NAME"
        )
    if _OTHER not in filled if has_other else len(filled) < 2:
        raise ClasslaWebError(
            f"{index.name}: no texts are left to compare with. Choose fewer, or give --against a corpus."
        )


_Row = tuple[str, str, int, int, int, int]  # the slice, the item, its count and texts, and those in the reference


def _rows(
    database: Database, counts: Path, has_other: bool, min_count: int, min_texts: int | None, sizes: _Sizes
) -> Iterator[_Row]:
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
    own, single = int(not has_other), [name for name, texts in sizes.texts.items() if texts == 1 and not min_texts]
    database.run("CREATE TABLE single AS SELECT unnest(?::VARCHAR[]) AS slice", single)
    database.derive(
        "compared",
        f"""SELECT slice, item, occurrences, texts, coalesce(all_occurrences, 0) - {own} * occurrences AS others,
                coalesce(all_texts, 0) - {own} * texts AS other_texts
            FROM counts LEFT JOIN (
                SELECT item, sum(occurrences)::BIGINT AS all_occurrences, sum(texts)::BIGINT AS all_texts
                FROM counts WHERE {f"slice = '{_OTHER}'" if has_other else "true"} GROUP BY item
            ) USING (item)
            WHERE starts_with(slice, '{_FOCUS}') AND occurrences >= {min_count}
                AND (texts >= {min_texts or 2} OR slice IN (FROM single))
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
