"""`classla-web build`."""

from typing import Any

import click

import classla_web
from classla_web.cli import options
from classla_web.cli.summary import build_summary
from classla_web.settings import FORMAT_NAMES, Settings


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("-o", "--output", required=True, metavar="CORPUS", help="The folder to write.")
@options.lang(required=False)
@click.option("--name", metavar="NAME", help="The name in ids and registries.  [default: web_LANG]")
@click.option("--to", metavar="LIST", help=f"From {', '.join(FORMAT_NAMES)}.  [default: {','.join(Settings.to)}]")
@click.option("--config", metavar="FILE", help="A TOML file of settings. Options win over it.")
@click.option("--limit", type=int, metavar="N", help="A trial: build N documents and estimate the whole.")
@click.option("--min-words", type=int, metavar="N", help=f"Drop shorter texts.  [default: {Settings.min_words}]")
@click.option("--drop-duplicates/--keep-duplicates", default=None, help="Of texts.  [default: drop]")
@click.option("--drop-repeated-paragraphs", is_flag=True, default=None, help="Drop paragraphs seen before.")
@click.option("--blocklist", multiple=True, metavar="FILE", help="Domains and URLs to leave out.")
@click.option("--attribute", "attributes", multiple=True, metavar="NAME", help="Carry this field into the corpus.")
@click.option(
    "--field", "fields", multiple=True, callback=options.pairs, metavar="OURS=THEIRS", help="As in text=body."
)
@options.encoding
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
    given["attributes"] = attributes or None
    click.echo(build_summary(classla_web.build(**given, progress=True)), err=True)
