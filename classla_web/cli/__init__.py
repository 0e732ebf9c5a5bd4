"""The `classla-web` command. Each subcommand is one call into the Python API."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

import click

import classla_web
from classla_web.cli import options
from classla_web.cli.models import models
from classla_web.cli.summary import build_summary
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.settings import FORMAT_NAMES, Settings


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SettingsError as error:
            raise click.UsageError(str(error)) from error
        except ClasslaWebError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="classla-web")
def main() -> None:
    """Turn a web crawl into an annotated corpus for Sketch Engine and CWB."""
    logging.basicConfig(format="Warning: %(message)s")


@main.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("-o", "--output", required=True, metavar="CORPUS", help="The folder to write.")
@options.lang(required=False)
@click.option("--name", metavar="NAME", help="The name in ids and registries.  [default: web_LANG]")
@click.option(
    "--to", metavar="LIST", help=f"From {', '.join(FORMAT_NAMES)}.  [default: {','.join(Settings.to)}]"
)
@click.option(
    "--min-words", type=int, metavar="N", help=f"Drop shorter texts.  [default: {Settings.min_words}]"
)
@click.option("--config", metavar="FILE", help="A TOML file of settings. Options win over it.")
@options.model_set
@options.annotator
@options.classifiers
@options.jobs
@click.option("--overwrite", is_flag=True, help="Replace the corpus in CORPUS once the new one is whole.")
def build(**given: Any) -> None:
    """Build a corpus from a crawl.

    INPUT is MaCoCu XML or prevert: a file, compressed or not, an archive, a folder, or - for stdin.
    """
    click.echo(build_summary(classla_web.build(**given, progress=True)), err=True)


@main.command()
@click.argument("file")
@options.lang()
@options.model_set
@options.annotator
@options.jobs
def annotate(file: str, **given: Any) -> None:
    """Tag and lemmatise a file, writing CoNLL-U.

    FILE is text with one paragraph per line, or CoNLL-U, whose tokens are kept; - is stdin.
    """
    _write(classla_web.annotate_file(file, **given))


@main.command()
@click.argument("file")
@options.lang()
@click.option("--mix/--no-mix", default=True, help="Label unsure texts Mix, or with their likeliest label.")
@options.model_set
@options.classifiers
@options.jobs
def classify(file: str, **given: Any) -> None:
    """Add genre and topic to the rows of a JSONL file.

    Each row of FILE has a field "text"; - is stdin.
    """
    _write(classla_web.classify_file(file, **given))


@main.command()
@click.argument("path")
@click.option("--registry", metavar="FILE", help="The registry that the vertical file must match.")
@click.option("--dialect", type=options.choice("sketch", "cwb"), help="The engine to check for.")
def validate(path: str, registry: str | None, dialect: str | None) -> None:
    """Find what Sketch Engine or CWB would silently lose.

    PATH is a corpus folder or any vertical file.
    """
    validation = classla_web.validate(path, registry, dialect)
    for fault in validation.faults:
        click.echo(fault)
    checked = f"{validation.texts:,} texts, {validation.tokens:,} tokens"
    click.echo(f"{path}: {'valid' if validation.ok else 'NOT valid'}; {checked}.", err=True)
    sys.exit(0 if validation.ok else 1)


main.add_command(models)


def _write(pieces: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects
    except OSError as error:
        raise ClasslaWebError(
            f"Cannot write the output ({error.strerror}). Check that there is room."
        ) from error
