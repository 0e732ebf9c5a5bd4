"""How every command changes a folder: take its lock, write a draft aside, and commit it all or not at all.

One rename decides a commit. If the command is killed after it, the next one to open the folder finishes the moves.
"""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from classla_web.errors import ClasslaWebError, writing

MANIFEST = "manifest.json"  # arrives last, and so marks a folder whole
UNFINISHED = ".unfinished"
FINGERPRINTS = "fingerprints"
REJECTED, REJECTED_SUFFIX = "rejected", ".jsonl.gz"
BOILERPLATE = f"{REJECTED}/boilerplate"  # the dropped paragraphs

# In the folder of unfinished work:
RESUMABLE = "identity.json"  # while it is there, the draft is kept for the command that began it
_LOCK, _STAGING, DECIDED = "lock", "staging", "decided"
_REMOVALS = ".removals"  # in a decided draft
_SYNCING_THREADS = 16
_SECONDS_BETWEEN_LOOKS = 0.05


def shard_path(folder: Path, part: str, number: int, suffix: str) -> Path:
    return folder / part / f"{number:05d}{suffix}"


class ChangedMeanwhile(ClasslaWebError):
    @classmethod
    def of(cls, folder: Path) -> "ChangedMeanwhile":
        return cls(f"{folder}: another command changed it meanwhile. Run this one again.")


class Draft:
    """`path` is laid out like the folder. Other entries of `root` are free for a command's own notes."""

    def __init__(self, folder: Path, root: Path, stack: ExitStack) -> None:
        self.folder, self.root, self.path = folder, root, root / _STAGING
        self.finished_for: Any = None  # the identity of a run whose interrupted commit was finished just now
        self._stack = stack
        self._nameless: dict[str, int] = {}

    def identity(self) -> Any:
        """Of the run that began this draft, if it can be resumed."""
        record = self.root / RESUMABLE
        return json.loads(record.read_bytes()) if record.exists() else None

    def nameless(self, name: str) -> BinaryIO:
        """A file that gets its name only on commit, so that even a kill leaves none of it. Close it before that."""
        try:
            descriptor = os.open(self.root, os.O_TMPFILE | os.O_RDWR, 0o666)
            self._stack.callback(os.close, descriptor)
        except (AttributeError, OSError):  # only Linux has such files, and not on every file system
            descriptor = self._stack.enter_context(tempfile.TemporaryFile(dir=self.root)).fileno()  # noqa: SIM115
        self._nameless[name] = descriptor
        return self._stack.enter_context(os.fdopen(os.dup(descriptor), "wb"))

    def commit(self, remove: Iterable[Path] = (), spent: Iterable[str] = ()) -> None:
        """Deletes what is in `remove`, then moves in all of the draft but its `spent` entries. Nothing else changes."""
        for name, descriptor in self._nameless.items():
            os.fsync(descriptor)
            _give_name(descriptor, self.path / name)
        with ThreadPoolExecutor(_SYNCING_THREADS) as threads:  # a disk serves many such requests as one
            list(threads.map(sync, (self.path / name for name in files_in(self.path))))
        removals = [path.relative_to(self.folder).as_posix() for path in remove]
        write_json(self.path / _REMOVALS, removals + [f"{self.root.name}/{DECIDED}/{name}" for name in spent])
        _finish(self.folder, self.root, self.path.rename(self.root / DECIDED))


@contextmanager
def drafting(folder: Path, *, resumes: bool = False, only: str = "") -> Iterator[Draft]:
    """Locks the folder, which need not exist. Leaving without a commit changes nothing.

    A command that `resumes` finds its draft as it left it. With `only`, just the output of that name is locked, so
    that several commands can write into a folder that is not theirs.
    """
    root = (folder / (f".{only[:60]}{UNFINISHED}" if only else UNFINISHED)).absolute()
    with writing(folder), ExitStack() as stack:
        if not folder.exists():
            stack.callback(_remove_if_empty, folder)
        root.mkdir(parents=True, exist_ok=True)
        if not _lock(root, stack):
            raise ClasslaWebError(f"{folder / only}: another command is writing here. Wait for it to end.")
        stack.callback(_tidy, root)
        draft = Draft(folder, root, stack)
        if (decided := root / DECIDED).is_dir():
            draft.finished_for = draft.identity()
            _finish(folder, root, decided)
        if not (root / RESUMABLE).exists():
            _clear(root)
        elif not resumes:
            raise ClasslaWebError(
                f"{folder}: an unfinished build lies in {UNFINISHED}, and may hold texts too. "
                "Run that command again, or delete that folder."
            )
        draft.path.mkdir(exist_ok=True)
        yield draft


def settle(folder: Path) -> None:
    """For readers: waits for a commit that is under way, or finishes one that was interrupted."""
    root = folder / UNFINISHED
    while (decided := root / DECIDED).is_dir():
        with writing(folder), ExitStack() as stack:
            root.mkdir(exist_ok=True)
            if _lock(root, stack):
                stack.callback(_tidy, root)
                # The folder may be a stranger's, and reading it must change nothing outside it.
                parents = [(folder / name).parent.resolve() for name in (*_removals(decided), *files_in(decided))]
                if not all(parent.is_relative_to(folder.resolve()) for parent in parents):
                    raise ClasslaWebError(f"{folder}: a command was interrupted while changing it. Run that again.")
                if decided.exists():
                    _finish(folder, root, decided)
                return
        time.sleep(_SECONDS_BETWEEN_LOOKS)


@contextmanager
def unchanged(folder: Path) -> Iterator[None]:
    """For readers: fails if shards were replaced during the block. Shards that were only added do no harm."""

    def shards() -> set[tuple[str, int, int]]:
        # Whatever rewrites a shard rewrites its rejects.
        settle(folder)
        with suppress(OSError):
            files = (file for file in os.scandir(folder / REJECTED) if file.is_file())
            return {(file.name, file.inode(), file.stat().st_mtime_ns) for file in files}
        return set()

    before = shards()
    changed = ChangedMeanwhile.of(folder)
    try:
        yield
    except ClasslaWebError as error:  # a file that seems damaged may only be newer
        if not before <= shards():
            raise changed from error
        raise
    if not before <= shards():
        raise changed


def write_json(path: Path, content: Any, indent: int | None = 2) -> None:
    """The file is whole or absent, even after a power cut."""
    partial = path.with_suffix(".partial")
    with partial.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(json.dumps(content, ensure_ascii=False, indent=indent) + "\n")
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def files_in(folder: Path) -> list[Path]:
    """Relative to the folder."""
    return sorted(Path(parent, name).relative_to(folder) for parent, _, names in os.walk(folder) for name in names)


def delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _lock(root: Path, stack: ExitStack) -> bool:
    from filelock import FileLock, Timeout  # slow to import, and a reader seldom needs it

    try:
        stack.enter_context(FileLock(root / _LOCK, timeout=0))
    except Timeout:
        return False
    return True


def _give_name(descriptor: int, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        # Without a folder's descriptor, Python would link the link in /proc and not the file behind it.
        os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor, follow_symlinks=True)
    except (OSError, NotImplementedError):
        with os.fdopen(os.dup(descriptor), "rb") as source, path.open("wb") as target:
            source.seek(0)
            shutil.copyfileobj(source, target)


def _finish(folder: Path, root: Path, decided: Path) -> None:
    """Can be interrupted and repeated at any point."""
    removed = _removals(decided)
    for name in removed:
        delete(folder / name)
    for parent in sorted({parent for name in removed for parent in name.parents[:-1]}, reverse=True):
        _remove_if_empty(folder / parent)
    (decided / _REMOVALS).unlink(missing_ok=True)
    for name in sorted(files_in(decided), key=lambda name: name.name == MANIFEST):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(decided / name, folder / name)  # a rename, unless a subfolder is a link to another disk
    _clear(root)
    delete(decided)


def _removals(decided: Path) -> list[Path]:
    try:
        names = map(Path, json.loads((decided / _REMOVALS).read_bytes()))
    except FileNotFoundError:
        return []
    return [name for name in names if name.parts and not name.is_absolute() and ".." not in name.parts]


def _clear(root: Path) -> None:
    (root / RESUMABLE).unlink(missing_ok=True)  # first, so that no later run trusts what is half deleted
    for entry in root.iterdir():
        if entry.name != _LOCK:
            with suppress(OSError):  # a cluster's worker that was given up for lost may still be writing
                delete(entry)


def _tidy(root: Path) -> None:
    if not (root / RESUMABLE).exists() and not (root / DECIDED).exists():
        shutil.rmtree(root, ignore_errors=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
