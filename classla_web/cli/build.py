"""`classla-web build` and `add`, and their closing summary."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

import classla_web
from classla_web.cli import options
from classla_web.cli.output import count_line
from classla_web.errors import printable
from classla_web.labels import REASONS
from classla_web.settings import FORMAT_NAMES, Settings

if TYPE_CHECKING:
    from classla_web.build.building import BuildResult

_LANGUAGES_NAMED = 5

_reading = options.together(
    click.option("--blocklist", multiple=True, metavar="FILE", help="Domains and URLs to leave out."),
    options.fields("text=body"),
    options.encoding,
)


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("-o", "--output", required=True, metavar="CORPUS", help="The folder to write.")
@options.lang(required=False)
@click.option("--name", metavar="NAME", help="The name in ids and registries.  [default: web_LANG]")
@click.option("--to", metavar="LIST", help=f"From {', '.join(FORMAT_NAMES)}.  [default: {','.join(Settings.to)}]")
@click.option("--config", metavar="FILE", help="A TOML file of settings. Options win over it.")
@click.option("--limit", type=int, metavar="N", help="A trial: build N documents and estimate the whole.")
@click.option("--keep-boilerplate", is_flag=True, default=None, help="Keep cookie notices, menus, teasers and such.")
@click.option("--min-words", type=int, metavar="N", help=f"Drop shorter texts.  [default: {Settings.min_words}]")
@click.option("--drop-duplicates/--keep-duplicates", default=None, help="Of texts.  [default: drop]")
@click.option("--drop-repeated-paragraphs", is_flag=True, default=None, help="Drop paragraphs seen before.")
@click.option("--attribute", "attributes", multiple=True, metavar="NAME", help="Carry this field into the corpus.")
@click.option("--index/--no-index", default=True, help="For search, word sketches and serve.  [default: index]")
@_reading
@options.model_set
@options.annotator
@options.classifiers
@options.run
def build(attributes: tuple[str, ...], **given: Any) -> None:
    """Build a corpus from a crawl.

    INPUT is a file, compressed or not, an archive, a folder, or - for stdin. It holds MaCoCu XML, prevert,
    TEI, WARC, WET, HTML, JSONL, Parquet, CSV, TSV, Markdown or plain text. A vertical, CoNLL-U or a corpus
    folder is annotated again, and keeps its ids and tokens.
    After an interruption, the same command resumes.
    """
    options.start_arrow_without_pandas()
    given["attributes"] = attributes or None
    click.echo(_summary(classla_web.build(**given, progress=True)), err=True)


@click.command()
@click.argument("corpus")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--batch", metavar="NAME", help="The new texts' batch attribute.  [default: 2, then 3 and so on]")
@click.option("--mix-models", is_flag=True, help="Add although the models have changed since the build.")
@_reading
@options.model_set
@options.classifiers
@options.workers
@click.option("--overwrite", is_flag=True, help="Discard an unfinished addition of another input.")
def add(**given: Any) -> None:
    """Add a later crawl to a corpus, under the corpus's own settings.

    Old texts keep their bytes and ids, and new ones that repeat them are dropped. The model options only say where
    the corpus's models lie. After an interruption, the same command resumes.
    """
    options.start_arrow_without_pandas()
    result = classla_web.add(**given, progress=True)
    if result.counts.texts:
        total = f"\nIt now holds {result.corpus.counts.texts:,} texts."
        click.echo(_summary(result, "Added to") + total, err=True)


def _summary(result: "BuildResult", done: str = "Built") -> str:
    from classla_web.corpus.manifest import REPORT  # not for --help, as it brings in numpy

    corpus, counts = result.corpus, result.counts
    foreign = counts.foreign_paragraphs
    languages = ", ".join(f"{code} {count:,}" for code, count in foreign.most_common(_LANGUAGES_NAMED))
    annotated = [count_line(counts.sentences, "sentences"), count_line(counts.tokens, "tokens")] * bool(counts.tokens)
    speed = f", {(counts.tokens - result.resumed_tokens) / result.seconds:,.0f} tokens/s" * bool(counts.tokens)
    repeated = [count_line(counts.repeated_paragraphs, "repeated paragraphs dropped")] * bool(
        counts.repeated_paragraphs
    )
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in counts.boilerplate.most_common())
    boilerplate = [count_line(counts.boilerplate.total(), f"boilerplate paragraphs dropped ({kinds})")] * bool(kinds)
    sections = [
        [
            count_line(counts.documents, "documents read"),
            *(count_line(count, f"rejected: {REASONS.get(key, key)}") for key, count in counts.rejected.most_common()),
            count_line(foreign.total(), "foreign paragraphs dropped" + (f" ({languages})" if foreign else "")),
            *boilerplate,
            *repeated,
        ],
        [count_line(counts.texts, "texts kept"), count_line(counts.paragraphs, "paragraphs"), *annotated],
        _shares(counts.genres),
        [f"{done} {corpus.path} in {result.seconds:,.1f} s{speed}. Open {corpus.path / REPORT} to see it."],
        _remarks(result),
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def _remarks(result: "BuildResult") -> list[str]:
    remarks = []
    if result.resumed_tokens:
        remarks.append(f"An earlier run had finished {result.resumed_tokens:,} of the tokens.")
    if whole := result.whole:
        duration = _in_units(whole.seconds, {"hours": 3600, "minutes": 60, "seconds": 1})
        disk = _in_units(whole.disk_bytes, {"GB": 1e9, "MB": 1e6})
        remarks.append(
            f"Estimate for the whole input: {_rough(whole.documents)} documents, {_rough(whole.tokens)} tokens, "
            f"{disk} on disk, {duration} with {whole.workers} worker(s)."
        )
    return remarks


def _rough(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.10g}"


def _in_units(amount: float, units: dict[str, float]) -> str:
    unit = next((unit for unit, size in units.items() if amount >= 2 * size), list(units)[-1])
    return f"{_rough(amount / units[unit])} {unit}"


def _shares(counts: Counter[str]) -> list[str]:
    return [count_line(count, f"{label} ({count / counts.total():.0%})") for label, count in counts.most_common()]
