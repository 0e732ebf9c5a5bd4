"""A corpus that is annotated again keeps the record of what was left out of it, in further shards without texts."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from classla_web.clean.blocklist import BLOCKED_ROW, Blocklist
from classla_web.corpus.corpus import Corpus, write_part
from classla_web.corpus.manifest import BOILERPLATE, CATALOGUE, REJECTED
from classla_web.document import Document
from classla_web.formats.jsonl import render_rows
from classla_web.report import examples, gathering
from classla_web.run.runner import Outcome

Row = dict[str, Any]

_ROWS_PER_SHARD = 50_000


def carry_history(
    sources: Sequence[Corpus], formats: Sequence[str], blocklist: Blocklist, draft: Path, outcome: Outcome
) -> None:
    """Writes their rejects and boilerplate after the shards of `outcome`, and counts them into it."""
    total = outcome.tally
    for rejects, boilerplate in _runs(sources, blocklist):
        for part in (*formats, CATALOGUE):
            write_part(draft, part, outcome.shards, b"")
        write_part(draft, REJECTED, outcome.shards, render_rows(rejects))
        if boilerplate:
            write_part(draft, BOILERPLATE, outcome.shards, render_rows(boilerplate))
        outcome.shards += 1
        total.totals["documents"] += len(rejects)
        gathering.count_rejects(rejects, total)
    for source in sources:
        source.counts.add_dropped_paragraphs_to(total)
        for key, samples in gathering.read_data(source.path).samples.items():
            for rank, example in samples if key.startswith(examples.DROPPED) else ():
                if not _is_blocked(example, blocklist):
                    total.sample(key, rank, example)


def _runs(sources: Sequence[Corpus], blocklist: Blocklist) -> Iterator[tuple[list[Row], list[Row]]]:
    rejects: list[Row] = []
    boilerplate: list[Row] = []
    for source in sources:
        for number in source.shards:
            is_quote = cache(blocklist.is_quoted_by)
            rejects += [BLOCKED_ROW if _is_blocked(row, blocklist) else row for row in source.rejects(number)]
            rows = source.rows(BOILERPLATE, number)
            gone = _blocked_ids(source, number, blocklist) if rows else set()
            boilerplate += [
                row for row in rows if not (row["id"] in gone or _is_blocked(row, blocklist) or is_quote(row["text"]))
            ]
            if len(rejects) + len(boilerplate) >= _ROWS_PER_SHARD:
                yield rejects, boilerplate
                rejects, boilerplate = [], []
    if rejects or boilerplate:
        yield rejects, boilerplate


def _blocked_ids(source: Corpus, number: int, blocklist: Blocklist) -> set[str]:
    """Those of the shard's texts that the list knows by their content."""
    if not blocklist.texts:
        return set()
    ids = [listing.attributes["id"] for listing in source.listings(number)]
    texts = source.stored(source.formats[0], number, len(ids)).plains(range(len(ids)))
    return {own for own, text in zip(ids, texts, strict=True) if blocklist.texts.has_copy(text)}


def _is_blocked(row: Row, blocklist: Blocklist) -> bool:
    return bool(blocklist.blocks(Document([], row), row.get("id", "")))
