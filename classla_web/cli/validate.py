"""`classla-web validate`."""

import sys

import click

import classla_web
from classla_web.cli import options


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
        click.echo(f"Warning: {warning}", err=True)
    for fault in validation.faults:
        click.echo(fault)
    verdict = "valid" if validation.ok else f"{sum(validation.fault_counts.values()):,} fault(s)"
    click.echo(f"{path}: {verdict}; {validation.texts:,} texts, {validation.tokens:,} tokens.", err=True)
    sys.exit(0 if validation.ok else 1)
