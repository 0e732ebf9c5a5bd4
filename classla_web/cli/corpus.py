"""`classla-web export`, `takedown`, `validate` and `report`: the upkeep of a built corpus."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

import classla_web
from classla_web.cli import options
from classla_web.cli.output import tell
from classla_web.export.file_names import CORPUS, SUFFIXES

if TYPE_CHECKING:
    from classla_web.takedown.search import Takedown

_SHOWN = 10
_FORMATS = (*SUFFIXES, CORPUS)


@click.command()
@click.argument("source", metavar="CORPUS|FILE")
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="It may end in .gz, .xz, .bz2 or .zst; - is stdout."
)
@click.option(
    "--format", type=options.choice(*_FORMATS), metavar="FORMAT", help=f"If not by suffix: {', '.join(_FORMATS)}."
)
@options.text_filters
@click.option("--mask-contacts", is_flag=True, help="Hide e-mail addresses and phone numbers.")
@click.option("--sample-texts", "--sample", type=int, metavar="N", help="Draw N texts at random.")
@click.option("--sample-words", type=int, metavar="N", help="Draw texts until they hold N words.")
@click.option("--seed", default=0, show_default=True, metavar="N", help="Another seed gives another sample.")
@click.option("--balanced", is_flag=True, help="Draw as much from each genre.")
@click.option("--max-per-domain", type=int, metavar="N", help="Draw at most N texts from a domain.")
@click.option("--split-by", metavar="ATTRIBUTE", help="Such as variety: a file or corpus for each value.")
@click.option("--per-genre", is_flag=True, help="Write a file for each genre, such as subset.news.jsonl.")
@options.names("--fields", "Only these fields of a row; macocu is the seven of MaCoCu-Genre.")
@click.option("--lang", metavar="CODE", help="For the registry, if the file does not name its language.")
@options.jobs
@click.option("--overwrite", is_flag=True, help="Replace files of the same names.")
@options.without_pandas()
def export(**given: Any) -> None:
    """Write a subset of a corpus, in any format.

    The input is a built corpus, or a JSONL, vertical or CoNLL-U file such as a published CLASSLA-web release.
    The output's suffix gives its format: .jsonl, .anno.jsonl (with CoNLL-U), .conllu, .parquet, .txt,
    .vert (Sketch Engine) or .vrt (CWB). A vertical file gets a folder beside it with its registry.

    --format corpus writes a corpus folder with the same ids and take-downs, and
    --split-by variety -o FOLDER writes one for each variety.
    """
    result = classla_web.export(**{name: value for name, value in given.items() if value != ()}, progress=True)
    genres = ", ".join(f"{genre} {count:,}" for genre, count in result.genres.most_common())
    files = f" to {', '.join(map(str, result.files))}" if result.files else ""
    tell(f"Wrote {result.texts:,} text(s){f' ({genres})' if genres else ''}{files}.")
    if given["quality"] or given["drop_sensitive"]:
        tell(f"Left out {result.dropped_paragraphs:,} paragraph(s) of these texts.")


@click.command()
@click.argument("corpus")
@click.option("--domain", "domains", multiple=True, metavar="DOMAIN", help="With its subdomains.")
@click.option("--url", "urls", multiple=True, metavar="URL", help="One page.")
@click.option("--id", "ids", multiple=True, metavar="ID", help="A text's id in the corpus or in the crawl.")
@click.option(
    "--list", "lists", multiple=True, metavar="FILE", help="One of the three per line, or a table; - is stdin."
)
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("-j", "--jobs", type=int, metavar="N", help="Shards rewritten at once.  [default: the cores, up to 8]")
@options.without_pandas()
def takedown(corpus: str, yes: bool, dry_run: bool, **given: Any) -> None:
    """Remove texts from every file of a corpus.

    It shows what would go, and asks. The request is added to CORPUS/takedowns.txt, for `build --blocklist`.
    After an interruption, run the same command again. Each of the first four options can be repeated.
    """

    if "-" in given["lists"] and not (yes or dry_run):
        raise click.UsageError("The list takes standard input, so nothing can be asked. Add --dry-run or --yes.")

    def confirm(plan: "Takedown") -> bool:
        tell(*_preview(plan), err=False)
        if dry_run or not (plan.shards or plan.recorded):
            return False
        try:
            return yes or click.confirm("Continue? It cannot be undone.", abort=True, err=True)
        except click.Abort:
            raise click.ClickException("Nothing was removed. Answer y, or add --yes.") from None

    result = classla_web.takedown(corpus, **given, confirm=confirm, progress=True)
    if not result.done:
        tell("Nothing was changed.")
        return
    tell(f"Removed {len(result.texts):,} text(s) and recorded the request in {corpus}/takedowns.txt.")
    if result.texts:
        tell("Compile it again for Sketch Engine or CWB, and renew any exports, n-grams and copies of it.")


def _preview(plan: "Takedown") -> list[str]:
    domains = Counter(text["domain"] or "no domain" for text in plan.texts).most_common()
    sections = {
        f"To remove: {len(plan.texts):,} text(s) with {plan.tokens:,} tokens, and {plan.rejects:,} rejected "
        f"document(s), in {plan.shards:,} shard(s).": [
            f"{text['id']}  {text['url'][:100]}  {text['title'][:60]}" for text in plan.texts
        ],
        "By domain:": [f"{count:,}  {domain}" for domain, count in domains],
        "Nothing matches:": plan.unmatched,
        "Rejected as copies of these texts, and kept out of later builds too:": list(filter(None, plan.copies)),
        "These indexes hold the texts and will be deleted:": list(map(str, plan.indexes)),
    }
    lines: list[str] = []
    for heading, items in sections.items():
        if items or not lines:
            rest = [f"and {len(items) - _SHOWN:,} more"] if items[_SHOWN:] else []
            lines += [heading, *(f"  {item}" for item in items[:_SHOWN] + rest)]
    return lines


@click.command()
@click.argument("path")
@click.option("--registry", metavar="FILE", help="The registry that the vertical file must match.")
@click.option("--dialect", type=options.choice("sketch", "cwb"), help="The engine to check for.")
def validate(path: str, registry: str | None, dialect: str | None) -> None:
    """Find what Sketch Engine or CWB would silently lose.

    PATH is a corpus folder or any vertical file.
    """
    validation = classla_web.validate(path, registry, dialect)
    for warning in validation.warnings:
        tell(f"Warning: {warning}")
    for fault in validation.faults:
        click.echo(fault)
    verdict = "valid" if validation.ok else f"{sum(validation.fault_counts.values()):,} fault(s)"
    tell(f"{path}: {verdict}; {validation.texts:,} texts, {validation.tokens:,} tokens.")
    sys.exit(0 if validation.ok else 1)


@click.command()
@click.argument("corpus")
@click.option("-o", "--output", metavar="FILE", help="A new file to write.  [default: CORPUS/report.html]")
def report(corpus: str, output: str | None) -> None:
    """Write a corpus's report.html again.

    The page shows what was dropped, genres, topics, the largest domains, key lemmas, and the models used.
    """
    tell(f"Wrote {classla_web.write_report(corpus, output)}.")
