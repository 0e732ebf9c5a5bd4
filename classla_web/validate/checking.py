"""Checks one vertical file against its registry, or all files of a corpus against each other."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from classla_web.corpus.corpus import PART_SUFFIXES, Corpus
from classla_web.corpus.manifest import CATALOGUE, MANIFEST, REJECTED, shard_path
from classla_web.corpus.migration import attributes_not_always_stored
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.formats import OUTPUT_FORMATS, catalogue
from classla_web.formats.dialects import CWB, DIALECTS, SKETCH, Dialect, dialect_shown_by
from classla_web.formats.registry import REGISTRY_FOLDER
from classla_web.formats.schema import PARAGRAPH, SENTENCE, TEXT
from classla_web.io.files import HEAD_BYTES
from classla_web.validate.cwb_registry import is_cwb_declaration, read_cwb_registry
from classla_web.validate.declaration import MAX_INT32, Declaration, read_small_file
from classla_web.validate.faults import Finding, Kind, Validation
from classla_web.validate.sketch_registry import read_sketch_registry
from classla_web.validate.vertical import VerticalCheck, check_size, read_blocks

_MAX_ROW_BYTES = 1 << 27
_STRUCTURE_COUNTS = {"texts": TEXT, "paragraphs": PARAGRAPH, "sentences": SENTENCE}
_CONLLU_COUNTS = {"texts": b"\n# newdoc ", "paragraphs": b"\n# newpar ", "sentences": b"\n# sent_id "}
_CONLLU_WORD = re.compile(rb"\n[0-9]+\t")

Counts = dict[str, int]
# By shard and by what is counted: the first file to give a count, and that count.
_ShardCounts = dict[tuple[str, str], tuple[str, int]]


def validate(path: str | Path, registry: str | Path | None = None, dialect: str | None = None) -> Validation:
    """Check a corpus folder, or one vertical file (`-` is standard input).

    For CWB, `registry` may also be a script that calls cwb-encode. The dialect, `sketch` or `cwb`,
    defaults to that of the registry, or else of the suffix, .vert or .vrt.
    """
    path = Path(path)
    if dialect is not None and dialect not in DIALECTS:
        raise SettingsError(f"Unknown dialect {dialect!r}. Choose one of: {', '.join(DIALECTS)}.")
    validation = Validation()
    if path.is_dir():
        if registry or dialect:
            raise SettingsError(
                f"{path}: a corpus has its own registries. Give a registry or dialect only with a file."
            )
        check_folder(path, validation)
    elif path.exists() or str(path) == "-":
        _check_file(path, Path(registry) if registry else None, dialect, validation)
    else:
        raise ClasslaWebError(f"{path}: no such file or folder. Name a corpus or a vertical file.")
    for findings in (validation.faults, validation.warnings):
        findings.sort(key=lambda fault: (fault.file, fault.line))
    return validation


def _check_file(path: Path, registry: Path | None, dialect: str | None, validation: Validation) -> None:
    declaration = declare(path, registry, DIALECTS[dialect] if dialect else None, validation)
    check = VerticalCheck(path, declaration, validation)
    validation.tokens = check.tokens
    validation.texts = check.count(declaration.text_structure) or check.count("doc")
    check_size(path, check.tokens, declaration, validation)
    if not check.tokens:
        validation.add(path, 0, Finding(Kind.NO_TOKENS, "the file holds no tokens"))


def declare(vertical: Path, registry: Path | None, dialect: Dialect | None, validation: Validation) -> Declaration:
    if registry is None:
        dialect = dialect or _dialect_of(vertical)
        return Declaration(dialect, inferred=True, max_tokens=MAX_INT32 if dialect is CWB else None).assume_glue()
    try:
        text = read_small_file(registry)
        written_for = CWB if is_cwb_declaration(text) else SKETCH
        if dialect not in (None, written_for):
            raise ClasslaWebError(f"{registry}: this registry is for another dialect. Give only one of the two.")
        if written_for is CWB:
            return read_cwb_registry(registry, text, validation)
        return read_sketch_registry(registry, text, vertical, validation)
    except OSError as error:
        raise ClasslaWebError(f"{error.filename}: {error.strerror}. Name a readable registry.") from error


def _dialect_of(vertical: Path) -> Dialect:
    head = next(read_blocks(vertical, HEAD_BYTES, Validation()), (0, b""))[1] if vertical.is_file() else b""
    if dialect := dialect_shown_by(head[:HEAD_BYTES], vertical.name):
        return dialect
    raise ClasslaWebError(f"{vertical}: neither .vert nor .vrt. Give its registry, or its dialect.")


def check_folder(folder: Path, validation: Validation) -> None:
    corpus = Corpus(folder)
    validation.tokens, validation.texts = corpus.counts.tokens, corpus.counts.texts
    first_counts: _ShardCounts = {}
    for key in (*(name for name in OUTPUT_FORMATS if name in corpus.formats), CATALOGUE):
        _check_format(folder / key, corpus, first_counts, validation)
    _check_rejects(folder, corpus, validation)
    # In our own files, what looks like an entity is the crawled text itself.
    entity = Kind.LITERAL_ENTITY.name.lower()
    validation.warnings = [warning for warning in validation.warnings if warning.kind != entity]
    del validation.warning_counts[entity]


def _check_format(folder: Path, corpus: Corpus, first_counts: _ShardCounts, validation: Validation) -> None:
    key = folder.name
    declaration = None if key == CATALOGUE else _check_support_files(folder, corpus, validation)
    count_shard = partial(_count_vertical, declaration) if declaration else partial(_COUNTERS[key], corpus)
    totals: Counter[str] = Counter()
    for shard in _shards(folder, len(corpus.shards), validation):
        counts = count_shard(shard, validation)
        totals.update(counts)
        number = shard.name.partition(".")[0]
        for what, count in counts.items():
            other, expected = first_counts.setdefault((number, what), (f"{key}/{shard.name}", count))
            _compare(shard, {what: count}, {what: expected}, other, validation)
    _compare(folder, totals, vars(corpus.counts), MANIFEST, validation)
    if declaration:
        check_size(folder, totals["tokens"], declaration, validation)


def _check_rejects(folder: Path, corpus: Corpus, validation: Validation) -> None:
    reasons: Counter[str] = Counter(dict.fromkeys(corpus.counts.rejected, 0))
    for shard in _shards(folder / REJECTED, len(corpus.shards), validation):
        for row in _rows(shard, ("reason",), "reason", validation):
            reasons[row["reason"] if row["reason"] in reasons else "other rejects"] += 1
    _compare(folder / REJECTED, reasons, corpus.counts.rejected, MANIFEST, validation)
    accounted = corpus.counts.texts + sum(corpus.counts.rejected.values())
    if accounted != corpus.counts.documents:
        problem = f"{accounted:,} documents are kept or rejected, but {corpus.counts.documents:,} came in"
        validation.add(folder / MANIFEST, 0, Finding(Kind.COUNT, problem))


def _check_support_files(folder: Path, corpus: Corpus, validation: Validation) -> Declaration | None:
    """Gives what the registry of a vertical format declares."""
    if folder.name not in DIALECTS:
        return None
    for name in OUTPUT_FORMATS[folder.name].support_files(corpus.name, corpus.language, corpus.schema):
        if not (folder / name).is_file():
            validation.add(folder / name, 0, Finding(Kind.MISSING_FILE, "the file is missing"))
    registry = folder / REGISTRY_FOLDER / corpus.name
    declaration = declare(folder, registry if registry.is_file() else None, DIALECTS[folder.name], validation)
    for structure in declaration.structures.values():
        structure.optional |= attributes_not_always_stored(corpus.manifest)
    return declaration


def _shards(folder: Path, count: int, validation: Validation) -> Iterator[Path]:
    suffix = PART_SUFFIXES[folder.name]
    present = {path.name for path in folder.glob(f"[0-9]*{suffix}")}
    for number in range(count):
        path = shard_path(folder.parent, folder.name, number, suffix)
        present.discard(path.name)
        # Python reads an empty file as an empty archive; gzip does not.
        if path.is_file() and path.stat().st_size:
            yield path
        else:
            validation.add(path, 0, Finding(Kind.MISSING_FILE, "the shard is missing or has no bytes"))
    for name in sorted(present):
        validation.add(folder / name, 0, Finding(Kind.STRAY_SHARD, f"{MANIFEST} does not list this shard"))


def _compare(path: Path, found: Counts, expected: Counts, source: str, validation: Validation) -> None:
    for what, count in found.items():
        if count != expected.get(what, 0):
            problem = f"{what}: {count:,} here, but {expected.get(what, 0):,} in {source}"
            validation.add(path, 0, Finding(Kind.COUNT, problem))


def _count_vertical(declaration: Declaration, shard: Path, validation: Validation) -> Counts:
    check = VerticalCheck(shard, declaration, validation)
    return {"tokens": check.tokens} | {what: check.count(name) for what, name in _STRUCTURE_COUNTS.items()}


def _count_jsonl(corpus: Corpus, shard: Path, validation: Validation) -> Counts:
    counts = {"texts": 0, "paragraphs": 0}
    optional = attributes_not_always_stored(corpus.manifest)
    fields = tuple(name for name in corpus.schema.leading_json_fields if name not in optional)
    for row in _rows(shard, fields, "text", validation):
        counts["texts"] += 1
        counts["paragraphs"] += row["text"].count("\n") + 1
    return counts


def _count_conllu(corpus: Corpus, shard: Path, validation: Validation) -> Counts:
    counts = dict.fromkeys([*_CONLLU_COUNTS, "tokens"], 0)
    for _, block in read_blocks(shard, _MAX_ROW_BYTES, validation):
        lines = b"\n" + block
        for what, start in _CONLLU_COUNTS.items():
            counts[what] += lines.count(start)
        counts["tokens"] += len(_CONLLU_WORD.findall(lines))
    return counts


def _count_catalogue(corpus: Corpus, shard: Path, validation: Validation) -> Counts:
    listings = []
    for first_line, block in read_blocks(shard, _MAX_ROW_BYTES, validation):
        for number, line in enumerate(block.splitlines(), first_line):
            try:
                listings += catalogue.parse(line)
            except (ValueError, RecursionError):
                validation.add(shard, number, Finding(Kind.BAD_ROW, "the line does not describe a text"))
    return {
        "texts": len(listings),
        "paragraphs": sum(sum(listing.qualities.values()) for listing in listings),
        "sentences": sum(listing.sentences for listing in listings),
        "tokens": sum(listing.tokens for listing in listings),
    }


_COUNTERS: dict[str, Callable[[Corpus, Path, Validation], Counts]] = {
    "jsonl": _count_jsonl,
    "conllu": _count_conllu,
    CATALOGUE: _count_catalogue,
}


def _rows(shard: Path, fields: tuple[str, ...], text_field: str, validation: Validation) -> Iterator[dict[str, Any]]:
    """The rows that have all the fields, and a string in `text_field`."""
    for first_line, block in read_blocks(shard, _MAX_ROW_BYTES, validation):
        for number, line in enumerate(block.split(b"\n")[:-1], first_line):
            try:
                row = msgspec.json.decode(line)
            except (ValueError, RecursionError):
                row = None
            if isinstance(row, dict) and row.keys() >= set(fields) and isinstance(row[text_field], str):
                yield row
            else:
                problem = f"the line is not a JSON object with {', '.join(fields)}"
                validation.add(shard, number, Finding(Kind.BAD_ROW, problem))
