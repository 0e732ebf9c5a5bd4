"""The output folder of a sharded run. Its finished shards stay in the draft, so that the same command resumes."""

import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from classla_web.errors import ClasslaWebError
from classla_web.io.drafts import MANIFEST, RESUMABLE, Draft, delete, files_in, write_json
from classla_web.run.job import Tally
from classla_web.run.shards import Shard


class Workspace:
    """`earlier` are the files that the same command wrote here before. No other is ever replaced or removed."""

    def __init__(self, draft: Draft, earlier: Collection[Path], overwrite: bool) -> None:
        self._draft, self._earlier, self._overwrite = draft, set(earlier), overwrite
        self.folder, self.staging = draft.folder, draft.path
        self._markers = draft.root / "finished"
        self._drop_scratch()
        self.scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=draft.root))

    def begin(self, identity: dict[str, Any]) -> None:
        """Keeps the finished shards of an earlier run if it had the same `identity`."""
        before = self._draft.identity()
        if before and (change := _first_change(before, identity)):
            if self._has_finished_shards():
                self._refuse_unless_overwriting(change)
            delete(self._markers)
            delete(self.staging)
        for folder in (self.staging, self._markers):
            folder.mkdir(exist_ok=True)
        write_json(self._draft.root / RESUMABLE, identity)

    def end(self) -> None:
        self._drop_scratch()
        if not self._has_finished_shards():
            (self._draft.root / RESUMABLE).unlink(missing_ok=True)

    def _drop_scratch(self) -> None:
        for spent in self._draft.root.glob("scratch-*"):
            shutil.rmtree(spent, ignore_errors=True)

    def _refuse_unless_overwriting(self, change: str) -> None:
        if not self._overwrite:
            raise ClasslaWebError(
                f"{self.folder}: an unfinished run is here, but {change}. "
                "Undo the change to resume it, or add --overwrite to discard it."
            )

    def _has_finished_shards(self) -> bool:
        return any(self._markers.glob("*.json"))

    def finished(self, shard: Shard) -> Tally | None:
        """What an earlier run found in this shard, if it finished it."""
        marker = self._markers / f"{shard.number}.json"
        if not marker.exists():
            return None
        stored = json.loads(marker.read_bytes())
        if stored["digest"] != shard.digest:
            self._refuse_unless_overwriting("the input has changed since")
            self.forget_from(shard.number)
            return None
        return Tally.from_json(stored["tally"])

    def mark_finished(self, shard: Shard, tally: Tally) -> None:
        """Its files must have reached the disk."""
        marker = {"digest": shard.digest, "tally": tally.to_json()}
        write_json(self._markers / f"{shard.number}.json", marker, indent=None)

    def forget_from(self, first_shard: int) -> None:
        """Discards this shard and the later ones, last first: each one's duplicates rest on all before it."""
        for folder, pattern in ((self._markers, "*.json"), (self.staging, "**/[0-9][0-9][0-9][0-9][0-9]*")):
            numbered = sorted((int(path.name.partition(".")[0]), path) for path in folder.glob(pattern))
            for number, path in reversed(numbered):
                if number >= first_shard:
                    path.unlink()

    def publish(self, manifest: dict[str, Any], remove: Collection[Path], spent: Collection[str] = ()) -> None:
        """`remove` is what goes from the folder. `spent` are entries of the draft that served only on the way."""
        write_json(self.staging / MANIFEST, manifest)
        for name in files_in(self.staging):
            if name.parts[0] not in spent and (taken := _in_the_way(self.folder, name)) and taken not in self._earlier:
                raise ClasslaWebError(
                    f"{taken}: this tool did not write it, and needs the name. Move it away, and run this again."
                )
        self._draft.commit(remove, spent)


@contextmanager
def open_workspace(
    draft: Draft, identity: dict[str, Any], earlier: Collection[Path], overwrite: bool
) -> Iterator[Workspace]:
    """`identity` is all that decides the output. `overwrite` allows discarding unfinished work that had another."""
    workspace = Workspace(draft, earlier, overwrite)
    try:
        workspace.begin(json.loads(json.dumps(identity)))
        yield workspace
    finally:
        workspace.end()


def is_done(draft: Draft, identity: dict[str, Any]) -> bool:
    """Whether this very run was killed as it moved its files in, which opening the draft has finished."""
    return bool(draft.finished_for == json.loads(json.dumps(identity)))


def check_replaceable(
    folder: Path, earlier: Collection[Path], names: Iterable[str], inputs: Iterable[Path], overwrite: bool
) -> None:
    """Refuses before any work. `names` are the entries that the run will write into the folder."""
    if not earlier:
        if foreign := [name for name in names if os.path.lexists(folder / name)]:
            raise ClasslaWebError(
                f"{folder}: it holds {', '.join(foreign)}, which this command did not write and will not replace. "
                "Move that away, or choose another folder."
            )
        return
    if not overwrite:
        raise ClasslaWebError(
            f"{folder}: an earlier output is here already. Choose another folder, or add --overwrite."
        )
    going = {path.resolve() for path in earlier}
    emptied = {path.parent for path in going} - {folder.resolve()}
    for path in inputs:
        if (real := path.resolve()) in going or real in emptied or not going.isdisjoint(real.parents):
            raise ClasslaWebError(f"{path}: --overwrite would delete this input. Choose another folder for the output.")


def _in_the_way(folder: Path, name: Path) -> Path | None:
    if os.path.lexists(folder / name):
        return folder / name
    parents = (folder / parent for parent in name.parents)
    return next((parent for parent in parents if os.path.lexists(parent) and not parent.is_dir()), None)


def _first_change(old: Any, new: Any, name: str = "") -> str:
    if not isinstance(old, dict) or not isinstance(new, dict):
        return "" if old == new else f"{name} was {json.dumps(old)} and is now {json.dumps(new)}"
    changes = (_first_change(old.get(key), new.get(key), f"{name} {key}".strip()) for key in {**old, **new})
    return next(filter(None, changes), "")
