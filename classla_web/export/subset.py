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

from classla_web.corpus.corpus import Corpus
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.export.editing import Edited
from classla_web.export.file_names import CORPUS, SUFFIXES, WITH_ROWS, WITH_TOKENS, group_name, parse_name
from classla_web.export.outputs import STDOUT, Layout, Outputs, Target, open_outputs
from classla_web.export.sampling import Sample, candidates_in, draw
from classla_web.export.selection import Filters, Names, Selection, label_in, require, selection_of, split_names
from classla_web.export.sources import Part, Source, open_source
from classla_web.formats.schema import MACOCU_GENRE_FIELDS
from classla_web.io.drafts import unchanged
from classla_web.languages import Language, any_language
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
    data: dict[str, bytes]  # by group, if the export is split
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
    split_by: str | None = None,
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
    `split_by` writes a file for each value of an attribute; if `output` has no suffix, a corpus folder for each.
    """
    path, output = Path(source), Path(output)
    if per_genre and split_by is not None:
        raise SettingsError("An export is split by one attribute. Drop --per-genre or --split-by.")
    by = "genre" if per_genre else None if split_by is None else split_by.strip().lower()
    is_folder = output != STDOUT and (output.is_dir() or not output.suffix)
    format_name = (format or (CORPUS if is_folder and split_by else "")).lower()
    if by and is_folder and format_name != CORPUS:
        output /= SUFFIXES.get(format_name, SUFFIXES["jsonl"])[0]  # the value is all of each file's stem
    name = None if format_name == CORPUS else parse_name(output.name, format)
    sample = Sample(sample_texts, sample_words, seed, balanced, max_per_domain)
    if sample.is_wanted and (str(path) == "-" or path.is_fifo()):
        raise SettingsError("A sample takes two readings, which a pipe does not allow. Name the file.")
    # The files are committed last, once it is certain that no take-down changed the corpus while it was read.
    with ExitStack() as committing, unchanged(path) if path.is_dir() else nullcontext():
        opened = open_source(path)
        for attribute in ["genre"] * balanced + ([] if by is None else [by]):
            require(opened, attribute)
        workers = 1 if jobs is None and opened.is_small else worker_count(jobs)
        job = _Export(opened, selection_of(filters, mask_contacts, opened), sample, by, workers, progress)
        language = None if lang is None else any_language(lang)
        if name is None:
            _check_for_corpus(job, path, output, fields)
            return job.to_corpora(Corpus(path), output, language, overwrite, committing)
        layout = _layout(opened, name.format, split_names(fields))
        target = Target(path, output, name, layout, language or opened.language, by is not None, overwrite)
        return job.to_files(committing.enter_context(open_outputs(target)), layout)


@dataclass(frozen=True)
class _Export:
    source: Source
    selection: Selection
    sample: Sample
    by: str | None
    workers: int
    progress: bool

    def _each(self, doing: str, task: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
        with closing(in_order(task, items, self.workers)) as results:
            yield from steps(results, self.source.part_count, doing, self.progress)

    def _work(self) -> Iterable[tuple[Part, Sequence[int] | None]]:
        """Each part, with the indices of the texts that a sample has drawn."""
        parts = self.source.parts
        if not self.sample.is_wanted:
            return zip(parts(), repeat(None))
        drawn = draw(self.sample, self._each("Sampling", partial(candidates_in, self.selection, self.sample), parts()))
        return ((part, indices.tolist()) for part, indices in zip(parts(), drawn, strict=False))

    def to_files(self, outputs: Outputs, layout: Layout) -> ExportResult:
        result, without_tokens, attributes, left_out = ExportResult(outputs.files), 0, set(), set()
        with closing(self._each("Exporting", partial(_cut, self.selection, layout, self.by), self._work())) as cuts:
            for cut in cuts:
                for group, data in cut.data.items():
                    outputs.write(group, data)
                result.genres.update(cut.genres)
                result.dropped_paragraphs += cut.dropped_paragraphs
                without_tokens += cut.without_tokens
                attributes |= cut.attributes
                left_out |= cut.left_out
        result.texts = result.genres.total()
        del result.genres[""]
        _warn(result, layout, without_tokens, attributes, left_out)
        return result

    def to_corpora(
        self, whole: Corpus, output: Path, language: Language | None, overwrite: bool, committing: ExitStack
    ) -> ExportResult:
        from classla_web.export import subcorpora  # it brings in the report, which is slow to import

        choose = partial(subcorpora.members_of, self.selection, self.by)
        with closing(self._each("Choosing", choose, self._work())) as members:
            plans = subcorpora.plan_shards(whole, members)
        if not (parts := subcorpora.subcorpora_of(whole, output, self.by, plans, language)):
            raise ClasslaWebError("No text passes the filters, so no corpus is written. Loosen them.")
        drafts = {group: committing.enter_context(part.drafted(overwrite)) for group, part in parts.items()}
        with closing(self._each("Exporting", partial(subcorpora.write_shard, whole, drafts), plans)) as counted:
            for tallies in counted:
                for group, tally in tallies.items():
                    parts[group].total.add(tally)
        result = ExportResult([part.folder for part in parts.values()])
        for group, part in parts.items():
            part.finish(drafts[group], self.workers, self.progress)
            result.texts += part.total.totals["texts"]
            result.genres.update(part.total.tables["genres"])
        return result


def _check_for_corpus(job: _Export, source: Path, output: Path, fields: Names) -> None:
    remedy = "Export a vertical or CoNLL-U file, and give that to `classla-web build --annotator none`."
    if output == STDOUT:
        raise SettingsError("A corpus cannot go to standard output. Give -o a folder.")
    if not source.is_dir():
        raise SettingsError(f"{job.source.name}: only a corpus folder can be exported as one. {remedy}")
    if fields or job.selection.edits.drops_paragraphs or job.selection.edits.masks:
        raise SettingsError(
            "An exported corpus holds whole, unchanged texts, so it takes no --quality, --drop-sensitive, "
            f"--mask-contacts or --fields. {remedy}"
        )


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


def _cut(selection: Selection, layout: Layout, by: str | None, work: tuple[Part, Sequence[int] | None]) -> _Cut:
    part, drawn = Edited(work[0], selection.edits), work[1]
    indices = selection.indices(part) if drawn is None else drawn
    pieces = layout.render(part, indices) if indices else {}
    data, genres = defaultdict(list), Counter[str]()
    for index, piece in pieces.items():
        data[group_name(label_in(part.rows[index], by)) if by else ""].append(piece)
        genres[label_in(part.rows[index], "genre")] += 1
    attributes = set().union(*(part.rows[index] for index in pieces))
    return _Cut(
        {group: b"".join(texts) for group, texts in data.items()},
        genres,
        sum(map(part.dropped_paragraphs, pieces)),
        len(indices) - len(pieces),
        attributes,
        part.left_out,
    )


def _warn(result: ExportResult, layout: Layout, without_tokens: int, attributes: set[str], left_out: set[str]) -> None:
    if without_tokens:
        log.warning("%s text(s) have no tokens, and are left out.", f"{without_tokens:,}")
    elif not result.texts:
        log.warning("No text passes the filters.")
    lost = sorted(attributes.difference(layout.schema.json_fields))
    if lost and layout.format not in ("jsonl", "anno", "text") and not layout.fields:
        log.warning("The first texts lack these attributes, so they are left out of all: %s.", ", ".join(lost))
    if left_out:
        log.warning(
            "Left out, as the format cannot hold them or the first texts lack them: %s.", "; ".join(sorted(left_out))
        )
