"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from classla_web.languages import LANGUAGES
from classla_web.settings import CHOICES, DEVICES

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def lang(required: bool = True) -> Decorator:
    return click.option(
        "--lang", required=required, metavar="CODE", help=f"The language: {', '.join(LANGUAGES)}."
    )


jobs = click.option("-j", "--jobs", type=int, metavar="N", help="Worker processes.  [default: all cores]")
model_set = together(
    click.option("--models", metavar="compact|official|DIR", help="The model set.  [default: compact]"),
    click.option(
        "--device", type=choice(*DEVICES), default="auto", help="Where other than compact models run."
    ),
)
annotator = together(
    click.option(
        "--annotator", type=choice(*CHOICES["annotator"]), help="Overrules --models for tags and lemmas."
    ),
    click.option(
        "--annotator-type", type=choice(*CHOICES["annotator_type"]), help="CLASSLA-Stanza's model type."
    ),
)
classifiers = together(
    click.option("--genre-model", metavar="MODEL", help="compact, official, a hub name or a folder."),
    click.option("--topic-model", metavar="MODEL", help="The same for topics."),
)
