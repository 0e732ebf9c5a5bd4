"""`classla-web keywords`."""

from typing import Any

import click

import classla_web
from classla_web.cli import ngrams, options
from classla_web.cli.output import spreadsheet, write_rows

_HEADER = ("item", "score", "log_likelihood", "count", "per_million", "texts_%")
_REFERENCE_HEADER = ("ref_count", "ref_per_million", "ref_texts_%")


@click.command()
@click.argument("corpus")
@click.option("--genre", metavar="NAME,...", help="The texts of these genres.")
@click.option("--batch", metavar="NAME,...", help="The texts of these crawls.")
@click.option("--where", multiple=True, metavar="NAME=VALUE", help="By any attribute, such as variety=sr; != excludes.")
@click.option("--by", metavar="NAME", help="A list for each value of this attribute.  [default: genre, if no other]")
@click.option("--against", metavar="OTHER", help="Compare with this corpus, not with the other texts.")
@click.option("--attr", default="lemma", show_default=True, metavar="NAME", help="word, lc, tag or any other column.")
@click.option("-n", default=1, show_default=True, metavar="N", help="Compare sequences of N tokens.")
@click.option("--min-count", default=1, show_default=True, metavar="N", help="Leave out rarer items.")
@click.option("--min-texts", default=1, show_default=True, metavar="N", help="Leave out items of fewer texts.")
@click.option("--smoothing", default=1.0, show_default=True, metavar="N", help="More of it favours common items.")
@click.option(
    "--sort", type=options.choice("simple-maths", "log-likelihood"), default="simple-maths", show_default=True
)
@click.option("--limit", default=50, show_default=True, metavar="N", help="Items per list.")
@spreadsheet
@ngrams.memory
@options.jobs
def keywords(spreadsheet: bool, **given: Any) -> None:
    """List the words that set some texts apart.

    A genre, a batch or the whole corpus is compared with the other texts, or with another corpus.
    """
    given["where"] = given["where"] or None
    found = classla_web.keywords(**given, progress=True)
    has_groups = given["by"] is not None or any(each.group for each in found)
    header = (*[given["by"] or "genre"] * has_groups, *_HEADER, *_REFERENCE_HEADER)
    rows = [
        (
            *[each.group] * has_groups,
            *(each.item, f"{each.score:.3f}", f"{each.log_likelihood:.3f}"),
            *(str(each.count), f"{each.per_million:.3f}", f"{100 * each.text_share:.3f}"),
            *(str(each.reference_count), f"{each.reference_per_million:.3f}", f"{100 * each.reference_text_share:.3f}"),
        )
        for each in found
    ]
    if not write_rows(header, rows, spreadsheet, is_headed=True):
        click.echo("No keywords. Lower --min-count or --min-texts.", err=True)
