"""`classla-web annotate`, `classify` and `models`: the models on their own, outside a build."""

import sys
from collections.abc import Sequence
from typing import Any

import click

import classla_web
from classla_web.cli import options
from classla_web.cli.output import write_pieces
from classla_web.settings import DEVICES

_official_set = click.option("--models", metavar="official|DIR", help="The model set.  [default: official]")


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


@click.group()
def models() -> None:
    """List, fetch, verify and score the models."""


@models.command("list")
def list_pinned() -> None:
    """Show the pinned models, and which are here."""
    from classla_web.store.installed import list_models

    rows = [(model.model_set, model.name, model.state, model.licence) for model in list_models()]
    _table([("SET", "MODEL", "STATE", "LICENCE"), *rows])


@models.command()
@options.lang()
@_official_set
@options.annotator
@options.classifiers
def fetch(**given: Any) -> None:
    """Download and check the models that a build with these options needs.

    They go to the folder that CLASSLA_WEB_MODELS names, by default ~/.cache/classla-web.
    """
    from classla_web.nlp.preparing import fetch_models

    for path in fetch_models(**given, progress=True):
        click.echo(path)


@models.command()
@click.argument("sample", nargs=-1, required=True, metavar="INPUT...")
@options.lang()
@click.option("--texts", type=int, default=16, show_default=True, metavar="N", help="How many texts to use.")
@_official_set
@click.option("--device", type=options.choice(*DEVICES), default="auto", help="Where both sides run.")
@options.annotator
@options.classifiers
def verify(**given: Any) -> None:
    """Compare results and speed with stock classla, Stanza and transformers.

    INPUT is a crawl, as for build. Exits with 1 if the results differ by more than ties in floating point.
    """
    from classla_web.nlp.verify import verify_models

    ok = True
    for comparison in verify_models(**given):
        model, agreements, unit, rate, stock_rate = comparison
        for agreement in agreements:
            share = f"{agreement.same / max(agreement.total, 1):.3%}" + ("" if agreement.ok else ", TOO FEW")
            click.echo(f"{model}: {agreement.same:,} of {agreement.total:,} {agreement.what} agree ({share})")
        click.echo(f"{model}: {rate:,.2f} {unit}/s against {stock_rate:,.2f}, {rate / stock_rate:.1f}x as fast")
        ok &= comparison.ok
    sys.exit(0 if ok else 1)


@models.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE...")
@options.lang()
@click.option("--raw", is_flag=True, help="Tokenise the treebank's text too, and use the CoNLL 2018 metrics.")
@options.model_set
@options.annotator
@options.classifiers
def evaluate(**given: Any) -> None:
    """Score the models against gold annotation.

    FILE is CoNLL-U, for the accuracy of UPOS, XPOS, features and lemmas on its own tokens, and with --layers
    for LAS and entity F1; or JSONL with "text" and "genre" (or "label") or "topic", for micro and macro F1
    without Mix. Several files are scored together.
    """
    from classla_web.nlp.evaluate import evaluate_models

    scores = evaluate_models(**given)
    rows = [(name, f"{100 * score.value:.2f}", f"{score.items:,}") for name, score in scores.items()]
    _table([("MEASURE", "%", "OVER"), *rows])


def _table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
