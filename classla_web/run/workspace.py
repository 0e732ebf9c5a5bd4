"""The output folder. A run gathers its files aside, where a later run can go on, and renames them when whole."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from classla_web.corpus.manifest import MANIFEST, UNFINISHED, read_manifest
from classla_web.errors import ClasslaWebError
from classla_web.run.job import Fingerprints
from classla_web.run.shards import Shard
from classla_web.run.tally import Tally


class Workspace:
    """`parts` are the entries beside the manifest that the finished folder may hold. No other is ever touched."""

    def __init__(self, folder: Path, parts: Sequence[str], overwrite: bool) -> None:
        self.folder, self._parts, self._overwrite = folder, (MANIFEST, *parts), overwrite
        self.root = (folder / UNFINISHED).absolute()
        self.staging = self.root / "staging"
        self._markers = self.root / "finished"
        self._ready = self.root / "ready"  # the staging folder, once nothing is left but to move its content

    def check_replaceable(self) -> None:
        present = [part for part in self._parts if (self.folder / part).exists()]
        if not present or self._ready.exists() or (MANIFEST not in present and self.staging.exists()):
            return
        try:
            read_manifest(self.folder)
        except ClasslaWebError as error:
            raise ClasslaWebError(
                f"{self.folder}: it holds {', '.join(present)} but no corpus that this tool can replace. "
                "Move those away, or choose another folder."
            ) from error
        if not self._overwrite:
            raise ClasslaWebError(
                f"{self.folder}: a corpus is here already. Choose another folder, or add --overwrite."
            )

    def begin(self, identity: dict[str, Any]) -> None:
        """Keeps the finished shards of an earlier run if it had the same `identity`."""
        record = self.root / "identity.json"
        identity = json.loads(json.dumps(identity))
        change = _first_change(json.loads(record.read_bytes()), identity) if record.exists() else ""
        if self._ready.exists():  # killed while moving: take the files back, to be finished like any others
            for part in self._parts:
                if (self.folder / part).exists():
                    (self.folder / part).rename(self._ready / part)
            self._ready.rename(self.staging)
        if change and self.has_finished_shards():
            self.refuse_unless_overwriting(change)
        if change or not record.exists():
            _remove(self._markers)
            _remove(self.staging)
        for stale in self.root.glob("scratch-*"):
            shutil.rmtree(stale, ignore_errors=True)
        for folder in (self.staging, self._markers):
            folder.mkdir(exist_ok=True)
        _write_whole(record, json.dumps(identity))
        self.scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=self.root))

    def refuse_unless_overwriting(self, change: str) -> None:
        if not self._overwrite:
            raise ClasslaWebError(
                f"{self.folder}: an unfinished build is here, but {change}. "
                "Undo the change to go on with it, or add --overwrite to start afresh."
            )

    def has_finished_shards(self) -> bool:
        return any(self._markers.glob("*.json"))

    def finished(self, shard: Shard) -> tuple[Tally, Fingerprints] | None:
        """What an earlier run found in this shard, if it finished it."""
        marker = self._markers / f"{shard.number}.json"
        if not marker.exists():
            return None
        stored = json.loads(marker.read_bytes())
        if stored["digest"] != shard.digest:
            self.refuse_unless_overwriting(f"the input has changed since, at or after document {shard.first_entry:,}")
            self.forget_from(shard.number)
            return None
        with np.load(marker.with_suffix(".npz")) as fingerprints:
            return Tally.from_json(stored["tally"]), dict(fingerprints)

    def mark_finished(self, shard: Shard, tally: Tally, fingerprints: Fingerprints) -> None:
        marker = self._markers / f"{shard.number}.json"
        with marker.with_suffix(".npz").open("wb") as file:
            np.savez(file, **fingerprints)  # type: ignore[arg-type]
            file.flush()
            os.fsync(file.fileno())
        _write_whole(marker, json.dumps({"digest": shard.digest, "tally": tally.to_json()}))

    def forget_from(self, first_shard: int) -> None:
        """Discards this shard and the later ones, last first: each one's duplicates rest on all before it."""
        for folder, pattern in ((self._markers, "*.json"), (self.staging, "*/[0-9]*.gz")):
            numbered = sorted((int(path.name.partition(".")[0]), path) for path in folder.glob(pattern))
            for number, path in reversed(numbered):
                if number >= first_shard:
                    path.unlink()

    def publish(self, manifest: dict[str, Any]) -> None:
        """Replaces the folder's content. The manifest goes first and arrives last."""
        _write_whole(self.staging / MANIFEST, json.dumps(manifest, ensure_ascii=False, indent=2) + "\n")
        for part in self._parts:
            if (self.folder / part).exists():
                (self.folder / part).rename(self.scratch / f"old-{part}")
        self.staging.rename(self._ready)
        for part in reversed(self._parts):
            if (self._ready / part).exists():
                (self._ready / part).rename(self.folder / part)
        self._ready.rename(self.scratch / "rest")
        (self.root / "identity.json").unlink()
        _remove(self._markers)


@contextmanager
def open_workspace(
    folder: Path, parts: Sequence[str], identity: dict[str, Any], overwrite: bool
) -> Iterator[Workspace]:
    workspace = Workspace(folder, parts, overwrite)
    try:
        workspace.check_replaceable()
        is_new = not folder.exists()
        workspace.root.mkdir(parents=True, exist_ok=True)
        with FileLock(workspace.root / "lock", timeout=0):
            try:
                workspace.check_replaceable()  # again: the holder of the lock may just have finished
                workspace.begin(identity)
                yield workspace
            finally:
                kept = workspace.has_finished_shards()
                for spent in workspace.root.glob("scratch-*") if kept else [workspace.root]:
                    shutil.rmtree(spent, ignore_errors=True)
                if is_new:
                    with suppress(OSError):
                        folder.rmdir()  # only if the run failed and left it empty
    except Timeout:
        raise ClasslaWebError(f"{folder}: another build is writing here. Wait, or choose another folder.") from None
    except OSError as error:
        raise ClasslaWebError(
            f"{folder}: cannot write ({error.strerror or error}). Make room or choose a writable folder; "
            "the same command goes on from the finished shards."
        ) from error


def _first_change(old: Any, new: Any, name: str = "") -> str:
    if not isinstance(old, dict) or not isinstance(new, dict):
        return "" if old == new else f"{name} was {json.dumps(old)} and is now {json.dumps(new)}"
    changes = (_first_change(old.get(key), new.get(key), f"{name} {key}".strip()) for key in {**old, **new})
    return next(filter(None, changes), "")


def _write_whole(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
