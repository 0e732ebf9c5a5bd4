"""Makes a take-down all or nothing. New files are written aside; one rename then decides, and any rerun finishes."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from classla_web.corpus.manifest import CATALOGUE, DECIDED_TAKEDOWN, UNFINISHED, read_manifest
from classla_web.errors import ClasslaWebError, writing
from classla_web.formats.dialects import DIALECTS
from classla_web.formats.registry import INDEX_FOLDER

log = logging.getLogger(__name__)


@contextmanager
def exclusive(folder: Path) -> Iterator[Path]:
    """Holds the lock that builds hold, and finishes an interrupted take-down. Gives an empty folder for drafts."""
    if not (folder / DECIDED_TAKEDOWN).exists():
        read_manifest(folder)
    root = folder / UNFINISHED
    lock, draft = root / "lock", root / "scratch-takedown"
    with writing(folder):
        try:
            held = FileLock(lock, timeout=0).acquire()
        except Timeout:
            raise ClasslaWebError(f"{folder}: a build or take-down is writing here. Wait for it to end.") from None
        with held:
            if set(root.iterdir()) - {lock, draft}:
                raise ClasslaWebError(
                    f"{folder}: an unfinished build lies in {UNFINISHED}, and may hold the texts too. "
                    "Run that build again, or delete that folder."
                )
            try:
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                if (folder / DECIDED_TAKEDOWN).exists():
                    _move_in(folder)
                    log.warning("An earlier take-down had been interrupted. It is finished now.")
                yield draft
            finally:
                shutil.rmtree(root, ignore_errors=True)


def commit(folder: Path, draft: Path) -> None:
    for path in _files(draft):
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    draft.rename(folder / DECIDED_TAKEDOWN)
    _move_in(folder)


def indexes_in(folder: Path) -> list[Path]:
    indexes = (folder / dialect / INDEX_FOLDER for dialect in DIALECTS)
    return [index for index in indexes if index.is_dir() and not index.is_symlink()]


def _move_in(folder: Path) -> None:
    decided = folder / DECIDED_TAKEDOWN
    if (decided / CATALOGUE).exists():  # texts go, and an index holds them too
        for index in indexes_in(folder):
            shutil.rmtree(index)
    for path in _files(decided):
        path.replace(folder / path.relative_to(decided))
    shutil.rmtree(decided)


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
