"""`classla-web ja`."""

from typing import Any

import click

import classla_web
from classla_web.cli import ngrams as shared
from classla_web.cli import options
from classla_web.cli.output import write_pieces
from classla_web.japanese import published


def _min_count(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> int | dict[str, int] | None:
    try:
        if len(given) == 1 and "=" not in given[0]:
            return int(given[0])
        return {name: int(count) for name, count in (options.pairs(context, option, given) or {}).items()} or None
    except ValueError:
        raise click.BadParameter("N must be a whole number.") from None


def _corpus_options(order: int, vocabulary_count: int, slice_name: str, counts: dict[str, int]) -> options.Decorator:
    defaults = ", ".join(f"{name}={count}" for name, count in counts.items())
    return options.together(
        click.argument("inputs", nargs=-1, required=True, metavar="INPUT..."),
        shared.output,
        shared.order(order),
        click.option(
            "--min-count",
            multiple=True,
            callback=_min_count,
            metavar=f"N|{slice_name}=N",
            help=f"Leave out rarer n-grams.  [default: {defaults}]",
        ),
        shared.min_vocabulary_count(vocabulary_count),
    )


def _filter_option(name: str, default: float, metavar: str, meaning: str) -> options.Decorator:
    return click.option(name, default=default, show_default=True, metavar=metavar, help=meaning)


_page_options = options.together(
    _filter_option("--min-chars", published.MIN_CHARS, "N", "Drop shorter sentences."),
    _filter_option("--max-chars", published.MAX_CHARS, "N", "Drop longer sentences."),
    _filter_option("--min-hiragana", published.MIN_HIRAGANA, "SHARE", "Drop sentences with less."),
    _filter_option("--min-japanese", published.MIN_JAPANESE, "SHARE", "The same for kana and kanji."),
    click.option("--extension-a", is_flag=True, help="Count all of CJK Extension A as Japanese."),
    click.option(
        "--field", "fields", multiple=True, callback=options.pairs, metavar="OURS=THEIRS", help="As in html=body."
    ),
    options.encoding,
    shared.run,
)


@click.group()
def ja() -> None:
    """Build Japanese n-gram corpora, and plot trends."""


@ja.command()
@_corpus_options(published.MOBILE_ORDER, published.MOBILE_VOCABULARY_COUNT, "CARRIER", published.MOBILE_COUNTS)
@click.option("--unicode-emoji", is_flag=True, help="Map today's emoji too.")
@click.option("--archives/--no-archives", default=True, help="Write .tar.bz2 or plain files.  [default: archives]")
@_page_options
def mobile(**given: Any) -> None:
    """Count the n-grams of mobile pages with emoji, by carrier.

    INPUT is a file, archive or folder of WARC, HTML or JSONL, or - for stdin.
    """
    shared.echo_summary(classla_web.ja_mobile(**given, progress=True))


@ja.command()
@_corpus_options(published.TIMED_ORDER, published.TIMED_VOCABULARY_COUNT, "YYYY-MM", published.TIMED_COUNTS)
@click.option(
    "--from",
    "first_month",
    default=published.FIRST_MONTH,
    show_default=True,
    metavar="YYYY-MM",
    help="The first month.",
)
@click.option(
    "--to", "last_month", default=published.LAST_MONTH, show_default=True, metavar="YYYY-MM", help="The last month."
)
@click.option("--split-sentences", is_flag=True, help="Also end sentences at . ! ? and 。, not only at lines.")
@click.option("--any-url", is_flag=True, help="Tell blogs from forums by their content, not their URL.")
@_page_options
def timed(**given: Any) -> None:
    """Count the n-grams of blog and forum posts, by month.

    INPUT is a file, archive or folder of WARC, feeds, HTML, .dat or JSONL, or - for stdin.
    """
    shared.echo_summary(classla_web.ja_timed(**given, progress=True))


@ja.command()
@click.argument("folder", default=".", metavar="[DIR")
@click.argument("ngrams", nargs=-1, metavar="[NGRAM...]]")
@click.option(
    "-o", "--output", "plot", default="trend.png", show_default=True, metavar="FILE", help="The plot: .png or .svg."
)
@click.option("--no-plot", is_flag=True, help="Only print the numbers.")
def trend(folder: str, ngrams: tuple[str, ...], plot: str, no_plot: bool) -> None:
    """Plot how often n-grams occur per sentence, by month, and print the numbers as TSV.

    DIR is what `ja timed` wrote, or the published corpus; by default the current folder. Quote an n-gram
    of several words, as in "モーニング 娘". The default is 藁.
    """
    write_pieces([classla_web.ja_trend(folder, ngrams, plot=None if no_plot else plot).tsv().encode()])
    if not no_plot:
        click.echo(f"Wrote {plot}.", err=True)
