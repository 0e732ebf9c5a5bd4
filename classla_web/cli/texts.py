"""`classla-web annotate` and `classla-web classify`."""

from typing import Any

import click

import classla_web
from classla_web.cli import options
from classla_web.cli.output import write_pieces


@click.command()
@click.argument("file")
@options.lang()
@options.model_set
@options.annotator
@options.encoding
@options.jobs
def annotate(file: str, **given: Any) -> None:
    """Tag, lemmatise and, with --layers, parse a file, writing CoNLL-U.

    FILE is text with one paragraph per line, or JSONL; or a vertical, CoNLL-U or a corpus folder, whose tokens
    are kept; - is stdin.
    """
    write_pieces(classla_web.annotate_file(file, **given))


@click.command()
@click.argument("file")
@options.lang()
@click.option("--mix/--no-mix", default=True, help="Label unsure texts Mix, or with their likeliest label.")
@options.model_set
@options.classifiers
@options.encoding
@options.jobs
def classify(file: str, **given: Any) -> None:
    """Label texts with genre and topic, writing JSONL.

    FILE is JSONL with a field "text", a vertical, CoNLL-U or a corpus folder; - is stdin.
    """
    write_pieces(classla_web.classify_file(file, **given))
