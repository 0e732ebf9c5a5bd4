"""N-grams and frequency lists of a built corpus, a vertical or CoNLL-U file, or tokenised text."""

from functools import partial
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import MANIFEST, UNFINISHED
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.formats.dialects import DIALECTS
from classla_web.formats.schema import TEXT
from classla_web.io.files import UTF8
from classla_web.ngrams import DEFAULT_MEMORY, MAX_ORDER, Plan, checked_count, memory_bytes
from classla_web.ngrams.counting import Counting, NgramResult, own_files, run_counting
from classla_web.ngrams.sources import WITH_ATTRIBUTE, ColumnSource, TokenFiles, Tokenised
from classla_web.read import Crawl
from classla_web.run.job import Tally
from classla_web.settings import Run, take_run
from classla_web.text.spreadsheets import header_line
from classla_web.validate.checking import declare
from classla_web.validate.faults import Validation

_COMMAND = "ngrams"


def count_ngrams(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    attr: str | int = "word",
    n: int = 1,
    by: str | None = None,
    lowercase: bool = False,
    marks: bool = False,
    min_count: int = 1,
    min_vocabulary_count: int = 1,
    text_frequency: bool = False,
    per_million: bool = False,
    most_frequent_first: bool = False,
    spreadsheet: bool = False,
    registry: str | PathLike[str] | None = None,
    encoding: str | None = None,
    memory: str | int = DEFAULT_MEMORY,
    **options: Annotated[Any, Run],
) -> NgramResult:
    """Count the 1- to `n`-grams of the column `attr`, apart for each value of the text attribute `by`."""
    (run, _), path, folder = take_run(options), Path(source), Path(output)
    checked_count("min_count", min_count)
    names = [f"{order}gm.{'tsv' if spreadsheet else 'txt'}" for order in range(1, checked_count("n", n, MAX_ORDER) + 1)]
    plan = Plan(
        n,
        lambda _, order: names[order - 1],
        lambda _: min_count,
        checked_count("min_vocabulary_count", min_vocabulary_count),
        slice_column=by is not None,
        text_frequency=text_frequency,
        per_million=per_million,
        most_frequent_first=most_frequent_first,
        guard_formulas=spreadsheet,
    )
    settings = {"attr": str(attr), "by": by, "lowercase": lowercase, "marks": marks, "min_count": min_count}
    settings |= {name: value for name, value in vars(plan).items() if not callable(value)}
    settings["registry"] = None if registry is None else str(registry)
    if encoding:
        settings["encoding"] = encoding
    outside = own_files(folder, _COMMAND)
    corpus = Corpus(path) if (path / MANIFEST).exists() or (path / UNFINISHED).exists() else None
    header = _header(plan, by, str(attr)) if spreadsheet else b""
    counting = Counting(
        _COMMAND,
        settings,
        ColumnSource(by, lowercase, corpus.schema if corpus else None),
        marks,
        plan,
        dict.fromkeys(names, header),
        memory_bytes(memory),
        review=partial(_check_slices, path, by),
    )
    if corpus:
        path, support_files = _shards_of(corpus, by)
        outside += support_files
    declaration = None if registry is None else declare(path, Path(registry), None, Validation())
    text_numbers = count(1)
    formats = (TokenFiles(str(attr), declaration, corpus, text_numbers), Tokenised(str(attr), text_numbers))
    return run_counting(counting, Crawl(path, outside, formats=formats, encoding=encoding or UTF8), folder, run)


def _header(plan: Plan, by: str | None, attr: str) -> bytes:
    titles = [by, attr, "count", "texts" * plan.text_frequency, "per_million" * plan.per_million]
    return f"{header_line(filter(None, titles))}\n".encode()


def _shards_of(corpus: Corpus, by: str | None) -> tuple[Path, list[Path]]:
    """The folder of the shards with its tokens, and all else in that folder."""
    name = next((name for name in (*DIALECTS, "conllu") if name in corpus.formats), None)
    if name is None:
        raise ClasslaWebError(f"{corpus.path}: it has no tokens. Build it again with sketch, cwb or conllu in --to.")
    attributes = corpus.schema.structures[TEXT]
    if by is not None and by not in attributes:
        raise SettingsError(f"{corpus.path}: its texts have no {by!r}. Give --by one of {', '.join(attributes)}.")
    shards = {corpus.shard_file(name, number) for number in corpus.shards}
    if missing := sorted(shard for shard in shards if not shard.is_file()):
        raise ClasslaWebError(f"{missing[0]}: the shard is missing. Restore it or build the corpus again.")
    return corpus.path / name, sorted(set((corpus.path / name).iterdir()) - shards)


def _check_slices(path: Path, by: str | None, tally: Tally) -> None:
    if by is not None and tally.totals["tokens"] and not tally.totals[WITH_ATTRIBUTE]:
        raise SettingsError(f"{path}: no <text> or <doc> has the attribute {by!r}. Check --by.")
