"""`classla-web export`."""

from typing import Any

import click

import classla_web
from classla_web.cli import options
from classla_web.export.formats import SUFFIXES


def _names(option: str, help: str) -> options.Decorator:
    return click.option(option, multiple=True, metavar="LIST", help=help)


@click.command()
@click.argument("source", metavar="CORPUS|FILE")
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="It may end in .gz, .xz, .bz2 or .zst; - is stdout."
)
@click.option(
    "--format", type=options.choice(*SUFFIXES), metavar="FORMAT", help=f"If not by suffix: {', '.join(SUFFIXES)}."
)
@_names("--genre", "Such as News,Forum, in any letter case.")
@_names("--topic", "Such as sport,economy.")
@_names("--domain", "Each with its subdomains.")
@_names("--tld", "Such as bg,com.")
@_names("--script", "Latin or Cyrillic, in bs, cnr, hr and sr.")
@click.option("--where", multiple=True, metavar="NAME=VALUE", help="By any attribute, such as variety=sr; != excludes.")
@click.option("--since", metavar="DATE", help="From this day, month or year, such as 2020-03.")
@click.option("--until", metavar="DATE", help="Up to and including this one.")
@click.option("--dated-by", type=options.choice("date", "crawl_date"), help="[default: date, or else crawl_date]")
@click.option("--min-words", type=int, metavar="N", help="Leave out shorter texts.")
@click.option("--max-words", type=int, metavar="N", help="Leave out longer texts.")
@click.option("--min-confidence", type=float, metavar="P", help="In the genre, from 0 to 1.")
@click.option("--min-topic-confidence", type=float, metavar="P", help="In the topic.")
@click.option("--max-generated", type=float, metavar="P", help="Leave out texts likelier to be machine-made.")
@_names("--quality", "Keep only such paragraphs: good, neargood, short, bad.")
@click.option("--drop-sensitive", is_flag=True, help="Leave out paragraphs that the crawl marks as sensitive.")
@click.option("--mask-contacts", is_flag=True, help="Hide e-mail addresses and phone numbers.")
@click.option("--sample-texts", "--sample", type=int, metavar="N", help="Draw N texts at random.")
@click.option("--sample-words", type=int, metavar="N", help="Draw texts until they hold N words.")
@click.option("--seed", default=0, show_default=True, metavar="N", help="Another seed gives another sample.")
@click.option("--balanced", is_flag=True, help="Draw as much from each genre.")
@click.option("--max-per-domain", type=int, metavar="N", help="Draw at most N texts from a domain.")
@click.option("--per-genre", is_flag=True, help="Write a file for each genre, such as subset.news.jsonl.")
@_names("--fields", "Only these fields of a row; macocu is the seven of MaCoCu-Genre.")
@click.option("--lang", metavar="CODE", help="For the registry, if the file does not name its language.")
@options.jobs
@click.option("--overwrite", is_flag=True, help="Replace files of the same names.")
def export(**given: Any) -> None:
    """Write a subset of a corpus, in any format.

    The input is a built corpus, or a JSONL, vertical or CoNLL-U file such as a published CLASSLA-web release.
    The output's suffix gives its format: .jsonl, .anno.jsonl (with CoNLL-U), .conllu, .parquet, .txt,
    .vert (Sketch Engine) or .vrt (CWB). A vertical file gets a folder beside it with its registry.
    """
    result = classla_web.export(**{name: value for name, value in given.items() if value != ()}, progress=True)
    genres = ", ".join(f"{genre} {count:,}" for genre, count in result.genres.most_common())
    files = f" to {', '.join(map(str, result.files))}" if result.files else ""
    click.echo(f"Wrote {result.texts:,} text(s){f' ({genres})' if genres else ''}{files}.", err=True)
    if given["quality"] or given["drop_sensitive"]:
        click.echo(f"Left out {result.dropped_paragraphs:,} paragraph(s) of these texts.", err=True)
