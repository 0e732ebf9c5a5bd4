"""Options that several commands share."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import click

from classla_web.ngrams import DEFAULT_MEMORY
from classla_web.settings import CHOICES, DEVICES, Run

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def lang(required: bool = True) -> Decorator:
    return click.option("--lang", required=required, metavar="CODE", help="The language: a code such as hr, hbs or tr.")


jobs = click.option("-j", "--jobs", type=int, metavar="N", help="Worker processes.  [default: all cores]")
encoding = click.option("--encoding", metavar="NAME", help="Of text files, such as cp1250.  [default: UTF-8]")
memory = click.option(
    "--memory", default=DEFAULT_MEMORY, show_default=True, metavar="SIZE", help="Past this, counting spills to disk."
)
where = click.option(
    "--where", multiple=True, metavar="NAME=VALUE", help="By any attribute, such as variety=sr; != excludes."
)


def names(option: str, help: str) -> Decorator:
    return click.option(option, multiple=True, metavar="LIST", help=help)


text_filters = together(
    names("--genre", "Such as News,Forum, in any letter case."),
    names("--topic", "Such as sport,economy."),
    names("--domain", "Each with its subdomains."),
    names("--tld", "Such as bg,com."),
    names("--script", "Latin or Cyrillic, in bs, cnr, hr and sr."),
    where,
    click.option("--since", metavar="DATE", help="From this day, month or year, such as 2020-03."),
    click.option("--until", metavar="DATE", help="Up to and including this one."),
    click.option("--dated-by", type=choice("date", "crawl_date"), help="[default: date, or else crawl_date]"),
    click.option("--min-words", type=int, metavar="N", help="Leave out shorter texts."),
    click.option("--max-words", type=int, metavar="N", help="Leave out longer texts."),
    click.option("--min-confidence", type=float, metavar="P", help="In the genre, from 0 to 1."),
    click.option("--min-topic-confidence", type=float, metavar="P", help="In the topic."),
    click.option("--max-generated", type=float, metavar="P", help="Leave out texts likelier to be machine-made."),
    names("--quality", "Keep only such paragraphs: good, neargood, short, bad."),
    click.option("--drop-sensitive", is_flag=True, help="Leave out paragraphs that the crawl marks as sensitive."),
)
model_set = together(
    click.option("--models", metavar="compact|official|PACK|DIR", help="The model set.  [default: compact]"),
    click.option("--device", type=choice(*DEVICES), default="auto", help="Where other than compact models run."),
)
annotator = together(
    click.option("--annotator", type=choice(*CHOICES["annotator"]), help="Overrules --models for tags and lemmas."),
    click.option("--annotator-type", type=choice(*CHOICES["annotator_type"]), help="CLASSLA-Stanza's model type."),
    click.option("--layers", metavar="LIST", help="Also annotate syntax, entities or both.  [default: neither]"),
)
classifiers = together(
    click.option("--genre-model", metavar="MODEL", help="compact, official, none, a hub name or a folder."),
    click.option("--topic-model", metavar="MODEL", help="The same for topics."),
)


def pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in pair for pair in given):
        raise click.BadParameter(f"write it as {option.metavar}.")
    return {name: value for name, _, value in (pair.partition("=") for pair in given)} or None


def fields(example: str) -> Decorator:
    return click.option(
        "--field", "fields", multiple=True, callback=pairs, metavar="OURS=THEIRS", help=f"As in {example}."
    )


def _executor_options(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    typed: dict[str, Any] = {}
    for name, value in (pairs(context, option, given) or {}).items():
        try:
            typed[name] = json.loads(value)
        except ValueError:
            typed[name] = value
    return typed


workers = together(
    jobs,
    click.option("--executor", type=choice(*CHOICES["executor"]), help="Where workers run.  [default: local]"),
    click.option(
        "--executor-option",
        "executor_options",
        multiple=True,
        callback=_executor_options,
        metavar="NAME=VALUE",
        help="For Ray or submitit, such as partition=long.",
    ),
    click.option(
        "--worker-timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help=f"Restart a worker that is silent this long.  [default: {Run.worker_timeout}]",
    ),
)
run = together(
    workers,
    click.option("--overwrite", is_flag=True, help="Replace what is in the folder, once the new output is whole."),
)


class _HidingPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """On its first use, pyarrow imports pandas if it can. No command needs that, and it takes longer than a search."""
    sys.meta_path.insert(0, _HidingPandas)
    try:
        yield
    finally:
        sys.meta_path.remove(_HidingPandas)


@without_pandas()
def start_arrow_without_pandas() -> None:
    import pyarrow

    pyarrow.array([])
