"""`classla-web serve`."""

import signal
from contextlib import suppress
from typing import Any

import click

import classla_web
from classla_web.web import DEFAULT_HOST, DEFAULT_PORT, DEFAULT_TIME_LIMIT


@click.command()
@click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True)
@click.option("--port", type=int, metavar="N", help=f"[default: {DEFAULT_PORT}, or a free one]")
@click.option(
    "--host", default=DEFAULT_HOST, show_default=True, metavar="ADDRESS", help="0.0.0.0 shares it with your network."
)
@click.option(
    "--allow-host", "allow_hosts", multiple=True, metavar="NAME", help="Answer to this name too, such as a proxy's."
)
@click.option("--browser/--no-browser", default=True, help="Open the first page.  [default: yes]")
@click.option(
    "--time-limit",
    type=float,
    default=DEFAULT_TIME_LIMIT,
    show_default=True,
    metavar="SECONDS",
    help="Stop a query that takes longer.",
)
@click.option("-j", "--jobs", type=int, metavar="N", help="Cores for quick queries.  [default: all]")
def serve(**given: Any) -> None:
    """Search corpora in the browser.

    It has concordances, frequencies, collocations, word sketches, keywords and word lists. It only reads.
    """
    with suppress(KeyboardInterrupt), classla_web.serve(**given) as server:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        click.echo(server.url)
        if server.is_shared:
            click.echo("Anyone who can reach this machine can read the corpora: there is no password.", err=True)
        click.echo("Ctrl-C stops the server.", err=True)
        server.wait()
