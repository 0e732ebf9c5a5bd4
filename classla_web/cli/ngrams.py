"""`classla-web ngrams` and `ja`."""

from typing import TYPE_CHECKING, Any

import click

import classla_web
from classla_web import japanese
from classla_web.cli import options
from classla_web.cli.output import count_line, tell, write_pieces
from classla_web.labels import REASONS

if TYPE_CHECKING:
    from classla_web.ngrams.counting import NgramResult

_output = click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write.")
_run = options.together(options.memory, options.run)


def _order(default: int) -> options.Decorator:
    return click.option("-n", default=default, show_default=True, metavar="N", help="Count 1- to N-grams.")


def _min_vocabulary_count(default: int) -> options.Decorator:
    return click.option(
        "--min-vocabulary-count", default=default, show_default=True, metavar="N", help="Rarer tokens become <UNK>."
    )


def _echo_summary(result: "NgramResult") -> None:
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
    tell("", f"Wrote {result.folder} in {result.seconds:,.1f} s.")


@click.command()
@click.argument("source", metavar="CORPUS|FILE")
@_output
@click.option(
    "--attr", default="word", show_default=True, metavar="NAME", help="lemma, tag, upos or any column's name or number."
)
@_order(1)
@click.option("--by", metavar="NAME", help="Count apart by genre, topic, domain or any text attribute.")
@click.option("--lowercase", is_flag=True, help="Count in lower case.")
@click.option("--marks", is_flag=True, help="Put <S> and </S> around each sentence.")
@click.option("--min-count", default=1, show_default=True, metavar="N", help="Leave out rarer n-grams.")
@_min_vocabulary_count(1)
@click.option("--text-frequency", is_flag=True, help="Add the number of texts that hold the n-gram.")
@click.option("--per-million", is_flag=True, help="Add the rate per million tokens.")
@click.option("--most-frequent-first", is_flag=True, help="Sort by count, not in byte order.")
@click.option("--spreadsheet", is_flag=True, help="Write .tsv with a header, where no text is a formula.")
@click.option("--registry", metavar="FILE", help="Names the columns of a vertical file.")
@options.encoding
@_run
def ngrams(**given: Any) -> None:
    """Count n-grams, or make a frequency list.

    The input is a built corpus, a vertical or CoNLL-U file, or tokenised text with a sentence per line; - is stdin.
    """
    _echo_summary(classla_web.count_ngrams(**given, progress=True))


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
        _output,
        _order(order),
        click.option(
            "--min-count",
            multiple=True,
            callback=_min_count,
            metavar=f"N|{slice_name}=N",
            help=f"Leave out rarer n-grams.  [default: {defaults}]",
        ),
        _min_vocabulary_count(vocabulary_count),
    )


def _filter_option(name: str, default: float, metavar: str, meaning: str) -> options.Decorator:
    return click.option(name, default=default, show_default=True, metavar=metavar, help=meaning)


_page_options = options.together(
    _filter_option("--min-chars", japanese.MIN_CHARS, "N", "Drop shorter sentences."),
    _filter_option("--max-chars", japanese.MAX_CHARS, "N", "Drop longer sentences."),
    _filter_option("--min-hiragana", japanese.MIN_HIRAGANA, "SHARE", "Drop sentences with less."),
    _filter_option("--min-japanese", japanese.MIN_JAPANESE, "SHARE", "The same for kana and kanji."),
    click.option("--extension-a", is_flag=True, help="Count all of CJK Extension A as Japanese."),
    options.fields("html=body"),
    options.encoding,
    _run,
)


@click.group()
def ja() -> None:
    """Build Japanese n-gram corpora, and plot trends."""


@ja.command()
@_corpus_options(japanese.MOBILE_ORDER, japanese.MOBILE_VOCABULARY_COUNT, "CARRIER", japanese.MOBILE_COUNTS)
@click.option("--unicode-emoji", is_flag=True, help="Map today's emoji too.")
@click.option("--archives/--no-archives", default=True, help="Write .tar.bz2 or plain files.  [default: archives]")
@_page_options
def mobile(**given: Any) -> None:
    """Count the n-grams of mobile pages with emoji, by carrier.

    INPUT is a file, archive or folder of WARC, HTML or JSONL, or - for stdin.
    """
    _echo_summary(classla_web.ja_mobile(**given, progress=True))


@ja.command()
@_corpus_options(japanese.TIMED_ORDER, japanese.TIMED_VOCABULARY_COUNT, "YYYY-MM", japanese.TIMED_COUNTS)
@click.option(
    "--from",
    "first_month",
    default=japanese.FIRST_MONTH,
    show_default=True,
    metavar="YYYY-MM",
    help="The first month.",
)
@click.option(
    "--to", "last_month", default=japanese.LAST_MONTH, show_default=True, metavar="YYYY-MM", help="The last month."
)
@click.option("--split-sentences", is_flag=True, help="Also end sentences at . ! ? and 。, not only at lines.")
@click.option("--any-url", is_flag=True, help="Tell blogs from forums by their content, not their URL.")
@_page_options
def timed(**given: Any) -> None:
    """Count the n-grams of blog and forum posts, by month.

    INPUT is a file, archive or folder of WARC, feeds, HTML, .dat or JSONL, or - for stdin.
    """
    _echo_summary(classla_web.ja_timed(**given, progress=True))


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
        tell(f"Wrote {plot}.")
