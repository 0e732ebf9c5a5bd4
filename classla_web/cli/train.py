"""`classla-web train`: a language pack from treebanks."""

import os
from typing import Any

import click

import classla_web
from classla_web.cli import options
from classla_web.cli.output import tell

_LISTS = ("--text", "--dev")


class _Train(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--text A B` means `--text A --text B`. So does `--dev A B`, unless B must be the treebank."""
        has_treebank = bool(super().make_parser(ctx).parse_args(args[: _first_list(args)])[0].get("treebanks"))
        spread: list[str] = []
        for argument in args:
            if has_treebank and spread[-2:-1] in ([each] for each in _LISTS) and not argument.startswith("-"):
                spread.append(spread[-2])
            spread.append(argument)
        return super().parse_args(ctx, spread)


def _first_list(args: list[str]) -> int:
    return next((index for index, argument in enumerate(args) if argument in _LISTS), len(args))


@click.command(cls=_Train)
@click.argument("treebanks", nargs=-1, metavar="TRAIN.conllu...")
@click.option("--dev", multiple=True, metavar="FILE...", help="CoNLL-U to score on.  [default: the last 5% of TRAIN]")
@click.option("--lang", required=True, metavar="CODE", help="The language's code in ISO 639, such as el.")
@click.option("-o", "--output", required=True, metavar="PACK", help="The pack's folder.")
@click.option("--text", multiple=True, metavar="CRAWL...", help="Raw text, which a teacher labels to learn from.")
@click.option("--minutes", type=float, metavar="N", help="Train for this long, or less if the data is small.")
@click.option("--epochs", type=float, metavar="N", help="Train for so many.  [default: by the size of the data]")
@click.option("--name", metavar="NAME", help="The language's name, if its code is not known.")
@click.option(
    "--licence", "--license", metavar="TERMS", help="The data's.  [default: from a README or LICENSE beside it]"
)
@click.option("--encoder", metavar="MODEL", help="The teacher's: a folder or hub name of an XLM-RoBERTa model.")
@options.encoding
@click.option("--recipe", metavar="FILE|bundled", help="A TOML file that names the data, in place of the files.")
@click.option("--free", is_flag=True, help="Leave out the recipe's data that may not be used commercially.")
@click.option("--data", metavar="DIR", help="What a recipe's paths are under.  [default: its own folder]")
@click.option("--work", metavar="DIR", help="Keep checkpoints here, so that the packs of a recipe share teachers.")
@click.option("-j", "--jobs", type=int, metavar="N", help="At most so many threads.  [default: the cores, up to 4]")
@click.option("--overwrite", is_flag=True, help="Replace the pack in the folder, once the new one is whole.")
def train(**given: Any) -> None:
    """Make a language pack from treebanks.

    It learns tokens, sentences, multiword tokens, tags and lemmas, and trees and entities where the data has them.
    Run the same command again to resume.
    """
    from classla_web.train.card import CARD, UNKNOWN_LICENCE  # too slow to import for --help

    if (given["jobs"] or 0) > 0:  # on Arm, torch fixes the threads of its matrix products when it is imported
        os.environ.setdefault("OMP_NUM_THREADS", str(given["jobs"]))
    pack = classla_web.train(**given, progress=True)
    lines = [f"{value:>13.2f}  {name}" for name, value in pack.scores.items()]
    lines += [f"These are F1 scores on the development data. The card is {pack.folder / CARD}."]
    if pack.licence == UNKNOWN_LICENCE:
        lines += ["It says that the data's licence is unknown; --licence states it."]
    tell(*lines)
