"""The errors that are meant for users."""

from collections.abc import Iterator
from contextlib import contextmanager


def printable(line: object) -> str:
    """With control characters escaped, so that a file's name or content can neither break it nor drive a terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in str(line))


class ClasslaWebError(Exception):
    """Input, a model or an output folder cannot be used. The message says where, why and what to do."""

    def __str__(self) -> str:
        """Each argument is a line."""
        return "\n".join(map(printable, self.args))


class SettingsError(ClasslaWebError):
    """A setting or option is unknown or has an impossible value."""


class QueryError(SettingsError):
    """A query cannot be run. The fault is at or just before the character `position`, counted from 0."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Turns a failure to write into a message for the user."""
    try:
        yield
    except BrokenPipeError:
        raise  # the command ends quietly, as `| head` expects
    except OSError as error:
        raise ClasslaWebError(
            f"{path}: cannot write ({error.strerror or error}). Check that the folder is writable and has room."
        ) from error


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wraps the import of an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ClasslaWebError(
            f"{purpose} needs the {extra} extra ({error.name} is missing). "
            f'In the classla-web checkout, run: pip install ".[{extra}]"'
        ) from error
