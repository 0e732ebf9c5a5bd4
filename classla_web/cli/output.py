"""Data on stdout."""

import sys
from collections.abc import Iterable

from classla_web.errors import ClasslaWebError


def write_pieces(pieces: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects
    except OSError as error:
        raise ClasslaWebError(f"Cannot write the output ({error.strerror}). Check that there is room.") from error
