"""Data on stdout, and the lines of a closing summary."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

import click

from classla_web.errors import ClasslaWebError, printable
from classla_web.text.spreadsheets import as_cell, header_line

Row = Sequence[str]

_PROMPT_LINES = 1000  # these go out one by one, and later ones a buffer at a time
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], "\N{REPLACEMENT CHARACTER}")

spreadsheet = click.option("--spreadsheet", is_flag=True, help="Write TSV with a header, where no text is a formula.")


def tell(*lines: str, err: bool = True) -> None:
    """For messages that name files or quote texts."""
    click.echo("\n".join(map(printable, lines)), err=err)


def write_pieces(pieces: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects
    except OSError as error:
        raise ClasslaWebError(f"Cannot write the output ({error.strerror}). Check that there is room.") from error


def write_rows(
    header: Row,
    rows: Iterable[Row],
    for_spreadsheet: bool,
    lay_out: Callable[[Iterable[Row]], Iterable[str]] | None = None,
    is_headed: bool = False,
) -> bool:
    """As TSV in a pipe. A terminal gets the lines of `lay_out`, or aligned columns. Tells whether there was a row."""
    rows = iter(rows)
    first = list(islice(rows, 1))
    rows = chain(first, rows)
    if for_spreadsheet:
        lines: Iterable[str] = chain([header_line(header)], ("\t".join(map(as_cell, row)) for row in rows))
    elif sys.stdout.isatty():
        harmless = ([cell.translate(_CONTROLS) for cell in row] for row in rows)
        lines = lay_out(harmless) if lay_out else _aligned([header, *harmless])
        lines = map(click.unstyle, lines) if os.environ.get("NO_COLOR") else lines
    else:
        lines = map("\t".join, chain([header] * is_headed, rows))
    pieces = (f"{line}\n".encode() for line in lines)
    for piece in islice(pieces, _PROMPT_LINES):
        write_pieces([piece])
    write_pieces(pieces)
    return bool(first)


def _aligned(rows: Sequence[Row]) -> Iterator[str]:
    """Columns of numbers go to the right. The first row is the header."""
    layouts = [
        f"{'>' if all(cell.strip('-.0123456789') == '' for cell in column[1:]) else '<'}{max(map(len, column))}"
        for column in zip(*rows, strict=True)
    ]
    header, *lines = ("  ".join(map(format, row, layouts)).rstrip() for row in rows)
    yield click.style(header, bold=True)
    yield from lines


def count_line(count: int, what: str) -> str:
    return f"{count:>13,}  {what}"
