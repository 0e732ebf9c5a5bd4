"""`classla-web search` and `keywords`."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

import classla_web
from classla_web.cli import options
from classla_web.cli.output import spreadsheet, write_rows

_LEAST_SIDE = 10  # characters of context in a terminal
_USUAL_MATCH = 12

_HEADER = ("item", "score", "log_likelihood", "count", "per_million", "texts_%")
_REFERENCE_HEADER = ("ref_count", "ref_per_million", "ref_texts_%")


@click.command()
@click.argument("corpus")
@click.argument("query", metavar="'CQL'")
@click.option("--count", is_flag=True, help="Print only the number of hits.")
@click.option("--by", metavar="ATTRIBUTE", help="Count by genre, any other attribute, or a column such as lemma.")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Print at most this many lines.")
@click.option("--context", type=click.IntRange(0), default=8, show_default=True, metavar="N", help="Tokens each side.")
@click.option("--show", default="", metavar="NAME,...", help="Add these attributes of the text, such as url,genre.")
@spreadsheet
@options.jobs
def search(
    corpus: str,
    query: str,
    count: bool,
    by: str | None,
    limit: int | None,
    context: int,
    show: str,
    spreadsheet: bool,
    jobs: int | None,
) -> None:
    """Print a concordance, or count hits.

    \b
    classla-web search CORPUS čaj
    classla-web search CORPUS '[upos="ADJ"]+ [lemma="čaj"] within <s/>' --by genre
    """
    if count or by is not None:
        found = classla_web.count_hits(corpus, query, by=by, jobs=jobs, progress=True)
        if by is None:
            click.echo(found.hits)
        else:
            rows = [(row.value, str(row.hits), f"{row.per_million:.3f}") for row in found.by_value[:limit]]
            write_rows((by, "hits", "per_million"), rows, spreadsheet)
        click.echo(f"Hits: {found.hits:,}, or {found.per_million:,.2f} per million tokens of the corpus.", err=True)
        return
    opened = classla_web.Corpus(corpus)
    shown, known = show.replace(",", " ").split(), opened.schema.structures["text"]
    if unknown := set(shown) - set(known):
        raise click.BadParameter(f"texts have no {min(unknown)!r}. Use {', '.join(known)}.", param_hint="--show")
    hits = classla_web.search(opened, query, limit=limit, context=context, jobs=jobs)
    lines = ((*hit[:4], *[hit.attributes.get(name, "") for name in shown]) for hit in hits)
    id_width = len(f"{opened.manifest['name']}.{opened.counts.documents}")
    header = ("id", "left", "match", "right", *shown)
    if not write_rows(header, lines, spreadsheet, lambda rows: _concordance(rows, id_width)):
        click.echo("No hits.", err=True)


def _concordance(rows: Iterable[Sequence[str]], id_width: int) -> Iterator[str]:
    """The hits start in one column, and the contexts are cut to the terminal's width."""
    columns = shutil.get_terminal_size().columns
    for row in rows:
        text_id, left, match, right, *shown = row
        id_width = max(id_width, len(text_id))
        side = max(_LEAST_SIDE, (columns - id_width - _USUAL_MATCH - 4) // (3 if shown else 2))
        room = max(0, side + _USUAL_MATCH - len(match))
        line = f"{click.style(text_id.ljust(id_width), fg='cyan')}  {left[-side:]:>{side}} "
        line += f"{click.style(match, fg='red', bold=True)} {right[:room]:<{room if shown else 0}}"
        yield f"{line}  {click.style('  '.join(shown), fg='cyan')}" if shown else line


@click.command()
@click.argument("corpus")
@click.option("--genre", metavar="NAME,...", help="The texts of these genres.")
@click.option("--batch", metavar="NAME,...", help="The texts of these crawls.")
@options.where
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
@options.memory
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
