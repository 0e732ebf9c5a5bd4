"""`classla-web search`, `collocations`, `word-sketch`, `thesaurus`, `keywords` and `index`."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

import click

import classla_web
from classla_web.arguments import listed_names
from classla_web.cli import options
from classla_web.cli.output import spreadsheet, tell, write_rows
from classla_web.search.tables import DECIMALS, Row, format_of, save_table

_LEAST_SIDE = 10  # characters of context in a terminal
_USUAL_MATCH = 12
_USUAL_ID = 12

_HEADER = ("item", "score", "log_likelihood", "count", "per_million", "texts_%")
_REFERENCE_HEADER = ("ref_count", "ref_per_million", "ref_texts_%")


def _table_name(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    return name if name is None or format_of(name) else None


def _context(context: click.Context, option: click.Parameter, given: str) -> int | str:
    if given.lower() in ("s", "p"):
        return given.lower()
    return _number(given, option, context)


def _window(context: click.Context, option: click.Parameter, given: str) -> int | tuple[int, ...]:
    sides = tuple(_number(side.strip().removeprefix("-"), option, context) for side in given.split(",", 1))
    return sides if sides[1:] else sides[0]


def _number(given: str, option: click.Parameter, context: click.Context) -> int:
    kind: click.ParamType[Any] = click.IntRange(0)
    return int(kind.convert(given, option, context))


def _limit(default: int, of: str) -> options.Decorator:
    return click.option("--limit", default=default, show_default=True, metavar="N", help=of)


def _min_count(default: int) -> options.Decorator:
    return click.option("--min-count", default=default, show_default=True, metavar="N", help="Leave out rarer items.")


_shared = options.together(
    click.option("-o", "--output", metavar="FILE", callback=_table_name, help="Save as .csv, .tsv or .xlsx."),
    spreadsheet,
    click.option("--batch", multiple=True, metavar="LIST", help="Only the texts of these crawls."),
    click.option("--year", multiple=True, metavar="LIST", help="Only the texts of these years."),
    options.text_filters,
    options.jobs,
)
_pos = click.option("--pos", metavar="UPOS", help="Such as NOUN.  [default: the lemma's commonest]")
_attr = click.option("--attr", metavar="NAME", help="word, lc, tag or any other column.  [default: lemma]")


class _Output:
    """Takes its options out of those of a command, and leaves the rest fit for the Python API."""

    def __init__(self, given: dict[str, Any]) -> None:
        options.start_arrow_without_pandas()
        self.path, self._for_spreadsheet = given.pop("output"), given.pop("spreadsheet")
        given.update({name: None for name, value in given.items() if value == ()})

    def write(
        self,
        header: Sequence[str],
        rows: Iterable[Row],
        if_none: str = "",
        lay_out: Callable[[Iterable[Sequence[str]]], Iterable[str]] | None = None,
        is_headed: bool = True,
    ) -> None:
        if self.path:
            tell(f"Wrote {(written := save_table(self.path, header, rows)):,} row(s) to {self.path}.")
        else:
            cells = (
                rows
                if lay_out
                else (
                    [f"{cell:.{DECIMALS}f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows
                )
            )
            written = write_rows(header, cells, self._for_spreadsheet, lay_out, is_headed)  # type: ignore[arg-type]
        if not written and if_none:
            click.echo(if_none, err=True)

    def write_fields(self, fields: str, found: Iterable[Any], if_none: str) -> None:
        """A terminal has no room for the queries."""
        is_narrow = not self.path and sys.stdout.isatty()
        header = [name for name in fields.split() if not (is_narrow and name.endswith("query"))]
        self.write(header, map(attrgetter(*header), found), if_none)


@click.command()
@click.argument("corpus", metavar="CORPUS|FILE")
@click.argument("query", metavar="'CQL'")
@click.option("--count", is_flag=True, help="Print only the number of hits.")
@click.option(
    "--by", multiple=True, metavar="NAME,...", help="Count by attributes such as genre, or columns such as lemma."
)
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Print at most this many lines.")
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="Pass over this many first.")
@click.option("--sort", type=options.choice("left", "hit", "right"), help="[default: corpus order]")
@click.option("--sample", type=click.IntRange(0), metavar="N", help="Draw N hits at random.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Another seed gives another sample.")
@click.option("--good", is_flag=True, help="Put good dictionary examples first.")
@click.option(
    "--context",
    default="8",
    callback=_context,
    show_default=True,
    metavar="N|s|p",
    help="Tokens each side, or a sentence.",
)
@click.option("--tags", metavar="NAME,...", help="Put these columns beside each word, such as lemma,upos.")
@click.option("--show", default="", metavar="NAME,...", help="Add these attributes of the text, such as url,genre.")
@click.option("--near", metavar="'CQL'", help="Only hits with this beside them, such as a collocate.")
@click.option(
    "--window", "within_tokens", default="5", callback=_window, metavar="N|L,R", help="How near.  [default: 5]"
)
@_shared
def search(corpus: str, query: str, count: bool, by: tuple[str, ...], show: str, **given: Any) -> None:
    """Print a concordance, or count hits.

    \b
    classla-web search CORPUS čaj --good --context s
    classla-web search CORPUS '[upos="ADJ"]+ [lemma="čaj"] within <s/>' --by genre,year
    """
    output = _Output(given)
    if count or by:
        of_lines = {name: given.pop(name) for name in ("offset", "sort", "sample", "seed", "good", "context", "tags")}
        if of_lines["sample"] is not None:
            raise click.UsageError("--sample draws lines, and a count is of all hits. Drop either.")
        _count(corpus, query, listed_names(by) or list(by), of_lines["offset"], output, given)
        return
    from classla_web.index.whole import open_index

    index, shown = open_index(corpus, given["jobs"]), listed_names(show)
    if unknown := set(shown) - set(known := index.schema.structures["text"]):
        raise click.BadParameter(f"texts have no {min(unknown)!r}. Use {', '.join(known)}.", param_hint="--show")
    hits, sentence = classla_web.search(index, query, **given), ["sentence"] * (given["context"] == "s")
    lines = ((*hit[:4], *[hit.sentence] * len(sentence), *map(hit.attributes.__getitem__, shown)) for hit in hits)
    id_width = len(f"{index.corpus.name}.{index.corpus.last_document}") if index.corpus else _USUAL_ID
    lay_out = _sentences if isinstance(given["context"], str) else lambda rows: _concordance(rows, id_width)
    output.write(("id", "left", "match", "right", *sentence, *shown), lines, "No hits.", lay_out, is_headed=False)


def _count(corpus: str, query: str, by: list[str], offset: int, output: _Output, given: dict[str, Any]) -> None:
    given["limit"] = given["limit"] and given["limit"] + offset
    found = classla_web.count_hits(corpus, query, by=by or None, progress=True, **given)
    if by:
        rows = [(*(row.value if by[1:] else [str(row.value)]), *row[1:]) for row in found.by_value[offset:]]
        output.write((*by, "hits", "per_million", "texts", "arf"), rows, is_headed=False)
    elif output.path:
        output.write(("hits", "per_million"), [(found.hits, found.per_million)])
    else:
        click.echo(found.hits)
    click.echo(f"Hits: {found.hits:,}, or {found.per_million:,.2f} per million of {found.tokens:,} tokens.", err=True)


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


def _sentences(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for text_id, left, match, right, *shown in rows:
        text = f"{left} {click.style(match, fg='red', bold=True)} {right}".strip()
        yield f"{text}  {click.style('  '.join(shown or [text_id]), fg='cyan')}"


@click.command()
@click.argument("corpus", metavar="CORPUS|FILE")
@click.argument("query", metavar="'CQL'")
@click.option(
    "--window", default="5", callback=_window, show_default=True, metavar="N|L,R", help="Tokens on each side."
)
@_attr
@_min_count(2)
@click.option("--sort", type=options.choice("logdice", "mi", "t-score", "log-likelihood", "count"), default="logdice")
@_limit(50, "Collocates.")
@_shared
def collocations(**given: Any) -> None:
    """List the words that stand near a query's hits."""
    output = _Output(given)
    fields = "collocate count frequency logdice mi t_score log_likelihood"
    output.write_fields(
        fields, classla_web.collocations(**given), "No collocates. Check the query, or lower --min-count."
    )


@click.command("word-sketch")
@click.argument("corpus", metavar="CORPUS|FILE")
@click.argument("lemma")
@_pos
@click.option("--against", metavar="LEMMA", help="Show how the two lemmas differ.")
@_min_count(2)
@_limit(10, "Collocates per relation.")
@click.option("--unfiltered", is_flag=True, help="List function words and the relations between clauses too.")
@_shared
def word_sketch(against: str | None, **given: Any) -> None:
    """List a lemma's collocates by grammatical relation.

    The corpus needs --layers syntax. A relation ends in _of where the lemma is the dependent.
    """
    output, if_none = _Output(given), "No collocates. Check the lemma, or lower --min-count."
    if against is None:
        output.write_fields("relation collocate count logdice phrase query", classla_web.word_sketch(**given), if_none)
    else:
        fields = "relation collocate count logdice other_count other_logdice difference query other_query"
        output.write_fields(fields, classla_web.sketch_difference(against=against, **given), if_none)


@click.command()
@click.argument("corpus", metavar="CORPUS|FILE")
@click.argument("lemma")
@_pos
@_limit(20, "Lemmas.")
@_shared
def thesaurus(**given: Any) -> None:
    """List the lemmas that have similar word sketches."""
    output = _Output(given)
    output.write_fields("lemma score count shared", classla_web.thesaurus(**given), "No similar lemmas.")


@click.command()
@click.argument("corpus", metavar="CORPUS|FILE")
@click.option("--by", metavar="NAME", help="A list for each value of this attribute.  [default: genre, if no other]")
@click.option("--against", metavar="OTHER", help="Compare with this corpus, not with the other texts.")
@_attr
@click.option("-n", default=1, show_default=True, metavar="N", help="Compare sequences of N tokens.")
@_min_count(1)
@click.option("--min-texts", type=int, metavar="N", help="Leave out items of fewer texts.  [default: 2]")
@click.option("--smoothing", default=1.0, show_default=True, metavar="N", help="More of it favours common items.")
@click.option(
    "--sort", type=options.choice("simple-maths", "log-likelihood"), default="simple-maths", show_default=True
)
@_limit(50, "Items per list.")
@options.memory
@_shared
def keywords(**given: Any) -> None:
    """List the words that set some texts apart.

    A genre, a batch or the whole corpus is compared with the other texts, or with another corpus.
    """
    output = _Output(given)
    found = classla_web.keywords(**given, progress=True)
    has_groups = given["by"] is not None or any(each.group for each in found)
    header = (*[given["by"] or "genre"] * has_groups, *_HEADER, *_REFERENCE_HEADER)
    rows: list[Any] = [
        (
            *[each.group] * has_groups,
            *(each.item, each.score, each.log_likelihood, each.count, each.per_million, 100 * each.text_share),
            *(each.reference_count, each.reference_per_million, 100 * each.reference_text_share),
        )
        for each in found
    ]
    output.write(header, rows, "No keywords. Lower --min-count or --min-texts.")


@click.command()
@click.argument("corpus")
@options.jobs
def index(corpus: str, jobs: int | None) -> None:
    """Index a corpus, or check and repair its index.

    `build` writes the index by default, and `add` and `takedown` keep it up to date.
    """
    options.start_arrow_without_pandas()
    done = classla_web.build_index(corpus, jobs=jobs, progress=True)
    size = f"{done.disk_bytes / 1e6:,.1f} MB, or {done.disk_bytes / max(done.tokens, 1):.1f} bytes per token"
    click.echo(f"Wrote {done.written:,} of {done.segments:,} segment(s). The index takes {size}.", err=True)
