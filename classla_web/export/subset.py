"""Cuts a subset from a corpus or a published file, part by part on this machine's cores."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeVar, Unpack

from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.export.editing import Edited
from classla_web.export.file_names import SUFFIXES, WITH_ROWS, WITH_TOKENS, parse_name
from classla_web.export.outputs import STDOUT, Layout, Target, open_outputs
from classla_web.export.sampling import Sample, candidates_in, draw
from classla_web.export.selection import Filters, Names, Selection, label_in, require, selection_of, split_names
from classla_web.export.sources import Part, Source, open_source
from classla_web.formats.schema import MACOCU_GENRE_FIELDS
from classla_web.io.drafts import unchanged
from classla_web.languages import any_language
from classla_web.run.executor import in_order, worker_count
from classla_web.run.progress import steps

log = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class ExportResult:
    files: list[Path] = field(default_factory=list)
    texts: int = 0
    genres: Counter[str] = field(default_factory=Counter)
    dropped_paragraphs: int = 0  # from the texts that were written


class _Cut(NamedTuple):
    data: dict[str, bytes]  # by genre, if each has a file
    genres: Counter[str]
    dropped_paragraphs: int
    without_tokens: int
    attributes: set[str]
    left_out: set[str]


def export(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    format: str | None = None,
    fields: Names = None,
    mask_contacts: bool = False,
    per_genre: bool = False,
    sample_texts: int | None = None,
    sample_words: int | None = None,
    seed: int = 0,
    balanced: bool = False,
    max_per_domain: int | None = None,
    lang: str | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: bool = False,
    **filters: Unpack[Filters],
) -> ExportResult:
    """Write the texts of a corpus folder, or of a JSONL, vertical or CoNLL-U file, that pass `filters`.

    The format comes from the suffix of `output` unless it is given. `-` is standard input or output.
    """
    path, output = Path(source), Path(output)
    if per_genre and output != STDOUT and (output.is_dir() or not output.suffix):
        output /= SUFFIXES.get((format or "").lower(), SUFFIXES["jsonl"])[0]  # the genre is all of each file's stem
    name = parse_name(output.name, format)
    sample = Sample(sample_texts, sample_words, seed, balanced, max_per_domain)
    if sample.is_wanted and (str(path) == "-" or path.is_fifo()):
        raise SettingsError("A sample takes two readings, which a pipe does not allow. Name the file.")
    # The files are committed last, once it is certain that no take-down changed the corpus while it was read.
    with ExitStack() as committing, unchanged(path) if path.is_dir() else nullcontext():
        opened = open_source(path)
        if per_genre or balanced:
            require(opened, "genre")
        selection = selection_of(filters, mask_contacts, opened)
        layout = _layout(opened, name.format, split_names(fields))
        language = opened.language if lang is None else any_language(lang)
        outputs = committing.enter_context(
            open_outputs(Target(path, output, name, layout, language, per_genre, overwrite))
        )
        workers = 1 if jobs is None and opened.is_small else worker_count(jobs)

        def each(doing: str, task: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
            with closing(in_order(task, items, workers)) as results:
                yield from steps(results, opened.part_count, doing, progress)

        work: Iterable[tuple[Part, Sequence[int] | None]] = zip(opened.parts(), repeat(None))
        if sample.is_wanted:
            parts = (part for part, _ in work)
            drawn = draw(sample, each("Sampling", partial(candidates_in, selection, sample), parts))
            work = ((part, places.tolist()) for part, places in zip(opened.parts(), drawn, strict=False))
        result, without_tokens, attributes, left_out = ExportResult(outputs.files), 0, set(), set()
        with closing(each("Exporting", partial(_cut, selection, layout, per_genre), work)) as cuts:
            for cut in cuts:
                for genre, data in cut.data.items():
                    outputs.write(genre, data)
                result.genres.update(cut.genres)
                result.dropped_paragraphs += cut.dropped_paragraphs
                without_tokens += cut.without_tokens
                attributes |= cut.attributes
                left_out |= cut.left_out
    result.texts = result.genres.total()
    del result.genres[""]
    _warn(result, layout, without_tokens, attributes)
    if left_out:
        log.warning(
            "Left out, as the format cannot hold them or the first texts lack them: %s.", "; ".join(sorted(left_out))
        )
    return result


def _layout(source: Source, format_name: str, fields: list[str]) -> Layout:
    if format_name in WITH_TOKENS and not source.has_tokens:
        raise ClasslaWebError(
            f"{source.name}: it has no tokens to write as {format_name}. "
            "Export JSONL, and give that to `classla-web build` with sketch or conllu in --to."
        )
    if fields and format_name not in WITH_ROWS:
        raise SettingsError(f"Only {', '.join(WITH_ROWS)} have fields to choose. Drop --fields.")
    chosen = [name for given in fields for name in (MACOCU_GENRE_FIELDS if given.lower() == "macocu" else [given])]
    for name in chosen:
        if name not in MACOCU_GENRE_FIELDS:
            require(source, name)
    return Layout(
        format_name,
        source.schema_with_layers() if format_name in WITH_TOKENS else source.schema,
        tuple(dict.fromkeys(chosen)),
    )


def _cut(selection: Selection, layout: Layout, per_genre: bool, work: tuple[Part, Sequence[int] | None]) -> _Cut:
    part, drawn = Edited(work[0], selection.edits), work[1]
    places = selection.places(part) if drawn is None else drawn
    pieces = layout.render(part, places) if places else {}
    data, genres = defaultdict(list), Counter[str]()
    for place, piece in pieces.items():
        genre = label_in(part.rows[place], "genre")
        data[genre if per_genre else ""].append(piece)
        genres[genre] += 1
    attributes = set().union(*(part.rows[place] for place in pieces))
    return _Cut(
        {genre: b"".join(texts) for genre, texts in data.items()},
        genres,
        sum(map(part.dropped_paragraphs, pieces)),
        len(places) - len(pieces),
        attributes,
        part.left_out,
    )


def _warn(result: ExportResult, layout: Layout, without_tokens: int, attributes: set[str]) -> None:
    if without_tokens:
        log.warning("%s text(s) have no tokens, and are left out.", f"{without_tokens:,}")
    elif not result.texts:
        log.warning("No text passes the filters.")
    lost = sorted(attributes.difference(layout.schema.json_fields))
    if lost and layout.format not in ("jsonl", "anno", "text") and not layout.fields:
        log.warning("The first texts lack these attributes, so they are left out of all: %s.", ", ".join(lost))
