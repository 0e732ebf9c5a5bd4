"""`classla-web report`."""

import click

import classla_web


@click.command()
@click.argument("corpus")
@click.option("-o", "--output", metavar="FILE", help="A new file to write.  [default: CORPUS/report.html]")
def report(corpus: str, output: str | None) -> None:
    """Write a corpus's report.html again.

    The page shows what was dropped, genres, topics, the largest domains, key lemmas, and the models used.
    """
    click.echo(f"Wrote {classla_web.write_report(corpus, output)}.", err=True)
