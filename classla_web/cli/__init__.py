"""The `classla-web` command. Each subcommand is one call into the Python API."""

import atexit
import gc
import logging
import os
from importlib import import_module
from typing import Any

import click

from classla_web.errors import ClasslaWebError, SettingsError, printable
from classla_web.run.workers import tune_memory

# Cores are shared out by process. Without threads of its own numpy loads faster, and workers can be forked.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Each command, and the module of this package that holds it.
_MODULES = {
    "build": "build",
    "add": "build",
    "annotate": "models",
    "classify": "models",
    "train": "train",
    "search": "search",
    "collocations": "search",
    "word-sketch": "search",
    "thesaurus": "search",
    "keywords": "search",
    "index": "search",
    "serve": "serve",
    "export": "corpus",
    "validate": "corpus",
    "takedown": "corpus",
    "ngrams": "ngrams",
    "report": "corpus",
    "models": "models",
    "ja": "ngrams",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{_MODULES[cmd_name]}"), cmd_name.replace("-", "_"))
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SettingsError as error:
            raise click.UsageError(str(error)) from error
        except ClasslaWebError as error:
            raise click.ClickException(str(error)) from error
        except click.UsageError as error:  # click quotes surplus arguments, such as the files that a shell's * found
            if (shown := "\n".join(map(printable, error.message.split("\n")))) != error.message:
                raise click.UsageError(shown, error.ctx) from error
            raise


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"Warning: {printable(record.getMessage())}", err=True)


_WARNINGS = _Warnings(logging.WARNING)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="classla-web")
def main() -> None:
    """Turn a web crawl into an annotated corpus for Sketch Engine and CWB."""
    tune_memory()
    atexit.register(gc.freeze)  # or Python would search all modules for cycles, several times, as it exits
    logging.getLogger("classla_web").addHandler(_WARNINGS)
