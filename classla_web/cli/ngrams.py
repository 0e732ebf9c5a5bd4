"""`classla-web ngrams`, and what the Japanese n-gram commands share with it."""

from typing import TYPE_CHECKING, Any

import click

import classla_web
from classla_web.cli import options
from classla_web.cli.output import count_line
from classla_web.labels import REASONS
from classla_web.ngrams.plan import DEFAULT_MEMORY

if TYPE_CHECKING:
    from classla_web.ngrams.counting import NgramResult

output = click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write.")
memory = click.option(
    "--memory", default=DEFAULT_MEMORY, show_default=True, metavar="SIZE", help="Past this, counting spills to disk."
)
run = options.together(memory, options.run)


def order(default: int) -> options.Decorator:
    return click.option("-n", default=default, show_default=True, metavar="N", help="Count 1- to N-grams.")


def min_vocabulary_count(default: int) -> options.Decorator:
    return click.option(
        "--min-vocabulary-count", default=default, show_default=True, metavar="N", help="Rarer tokens become <UNK>."
    )


def echo_summary(result: "NgramResult") -> None:
    counts = result.counts
    dropped = {f"rejected: {REASONS.get(key, key)}": number for key, number in counts.get("rejected", {}).items()}
    lines = {
        "documents read": counts["documents"],
        **dropped,
        **{f"left out: {key}": number for key, number in counts.get("left_out", {}).items()},
        "sentences": counts["sentences"],
        "tokens": counts["tokens"],
        "distinct n-grams written": sum(counts["ngrams"].values()),
    }
    for what, number in lines.items():
        click.echo(count_line(number, what.replace("_", " ")), err=True)
    click.echo(f"\nWrote {result.folder} in {result.seconds:,.1f} s.", err=True)


@click.command()
@click.argument("source", metavar="CORPUS|FILE")
@output
@click.option(
    "--attr", default="word", show_default=True, metavar="NAME", help="lemma, tag, upos or any column's name or number."
)
@order(1)
@click.option("--by", metavar="NAME", help="Count apart by genre, topic, domain or any text attribute.")
@click.option("--lowercase", is_flag=True, help="Count in lower case.")
@click.option("--marks", is_flag=True, help="Put <S> and </S> around each sentence.")
@click.option("--min-count", default=1, show_default=True, metavar="N", help="Leave out rarer n-grams.")
@min_vocabulary_count(1)
@click.option("--text-frequency", is_flag=True, help="Add the number of texts that hold the n-gram.")
@click.option("--per-million", is_flag=True, help="Add the rate per million tokens.")
@click.option("--most-frequent-first", is_flag=True, help="Sort by count, not in byte order.")
@click.option("--spreadsheet", is_flag=True, help="Write .tsv with a header, where no text is a formula.")
@click.option("--registry", metavar="FILE", help="Names the columns of a vertical file.")
@options.encoding
@run
def ngrams(**given: Any) -> None:
    """Count n-grams, or make a frequency list.

    The input is a built corpus, a vertical or CoNLL-U file, or tokenised text with a sentence per line; - is stdin.
    """
    echo_summary(classla_web.count_ngrams(**given, progress=True))
