"""`classla-web add`."""

from typing import Any

import click

import classla_web
from classla_web.cli import options
from classla_web.cli.summary import build_summary


@click.command()
@click.argument("corpus")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--batch", metavar="NAME", help="The new texts' batch attribute.  [default: 2, then 3 and so on]")
@click.option("--blocklist", multiple=True, metavar="FILE", help="Domains and URLs to leave out.")
@click.option("--mix-models", is_flag=True, help="Add although the models have changed since the build.")
@click.option(
    "--field", "fields", multiple=True, callback=options.pairs, metavar="OURS=THEIRS", help="As in text=body."
)
@options.encoding
@options.model_set
@options.classifiers
@options.run
def add(**given: Any) -> None:
    """Add a later crawl to a corpus, under the corpus's own settings.

    Old texts keep their bytes and ids, and new ones that repeat them are dropped. The model options only say where
    the corpus's models lie. After an interruption, the same command resumes; --overwrite discards that work instead.
    """
    result = classla_web.add(**given, progress=True)
    if result.counts.texts:
        total = f"\nIt now holds {result.corpus.counts.texts:,} texts."
        click.echo(build_summary(result, "Added to") + total, err=True)
