"""`classla-web takedown`."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

import classla_web

if TYPE_CHECKING:
    from classla_web.takedown import Takedown

_SHOWN = 10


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
def takedown(corpus: str, yes: bool, dry_run: bool, **given: Any) -> None:
    """Remove texts from every file of a corpus.

    It shows what would go, and asks. The request is added to CORPUS/takedowns.txt, for `build --blocklist`.
    After an interruption, run the same command again. Each of the first four options can be repeated.
    """

    if "-" in given["lists"] and not (yes or dry_run):
        raise click.UsageError("The list takes standard input, so nothing can be asked. Add --dry-run or --yes.")

    def confirm(plan: "Takedown") -> bool:
        click.echo("\n".join(_preview(plan)))
        if dry_run or not (plan.shards or plan.recorded):
            return False
        try:
            return yes or click.confirm("Continue? It cannot be undone.", abort=True, err=True)
        except click.Abort:
            raise click.ClickException("Nothing was removed. Answer y, or add --yes.") from None

    result = classla_web.takedown(corpus, **given, confirm=confirm, progress=True)
    if not result.done:
        click.echo("Nothing was changed.", err=True)
        return
    click.echo(f"Removed {len(result.texts):,} text(s) and recorded the request in {corpus}/takedowns.txt.", err=True)
    if result.texts:
        click.echo("Index the corpus again, and renew any exports, n-grams and copies of it.", err=True)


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
