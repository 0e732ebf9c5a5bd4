"""The output folder. A build gathers its files aside and renames them into place when all are whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from classla_web.corpus.manifest import MANIFEST, REJECTED, UNFINISHED, read_manifest
from classla_web.errors import ClasslaWebError
from classla_web.formats import OUTPUT_FORMATS

# All that a build ever replaces. The manifest goes first and arrives last.
PARTS = (MANIFEST, REJECTED, *OUTPUT_FORMATS)


@contextmanager
def staged(folder: Path, overwrite: bool) -> Iterator[Path]:
    """A folder to write in. Its content becomes the corpus if the block succeeds; else nothing changes."""
    workspace = folder / UNFINISHED
    staging = workspace / "corpus"
    try:
        _check_replaceable(folder, overwrite)
        is_new = not folder.exists()
        workspace.mkdir(parents=True, exist_ok=True)
        lock = FileLock(workspace / "lock", timeout=0)
        lock.acquire()
        try:
            _remove(staging)
            staging.mkdir()
            yield staging
            _move(staging, folder)
        finally:
            lock.release()
            shutil.rmtree(workspace, ignore_errors=True)
            if is_new:
                with suppress(OSError):
                    folder.rmdir()  # only if the build failed and left it empty
    except Timeout:
        raise ClasslaWebError(
            f"{folder}: another build is writing here. Wait, or choose another folder."
        ) from None
    except OSError as error:
        raise ClasslaWebError(
            f"{folder}: cannot write the corpus ({error.strerror}). Choose a writable folder with enough room."
        ) from error


def _check_replaceable(folder: Path, overwrite: bool) -> None:
    present = [part for part in PARTS if (folder / part).exists()]
    if not present or (MANIFEST not in present and (folder / UNFINISHED).exists()):
        return
    try:
        read_manifest(folder)
    except ClasslaWebError as error:
        raise ClasslaWebError(
            f"{folder}: it holds {', '.join(present)} but no corpus that this tool can replace. "
            "Move those away, or choose another folder."
        ) from error
    if not overwrite:
        raise ClasslaWebError(
            f"{folder}: a corpus is here already. Choose another folder, or add --overwrite."
        )


def _move(staging: Path, folder: Path) -> None:
    for part in PARTS:
        if (folder / part).exists():
            (folder / part).rename(staging / f"old-{part}")
    for part in reversed(PARTS):
        if (staging / part).exists():
            (staging / part).rename(folder / part)


def _remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
