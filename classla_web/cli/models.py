"""`classla-web models`."""

import click

from classla_web.models.lock import pinned_models


@click.group()
def models() -> None:
    """Look after the models."""


@models.command("list")
def list_models() -> None:
    """Show the pinned models."""
    for name, pin in pinned_models().items():
        click.echo(f"{name}\t{pin['licence']}")
