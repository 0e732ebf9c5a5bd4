"""Downloads models into the store. One appears there only when it is whole and has been checked."""

import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from filelock import FileLock

from classla_web.errors import ClasslaWebError, needing_extra
from classla_web.store.installed import (
    RECORD,
    Model,
    content_checksum,
    pin_of,
    store_folder,
    verified_pin,
)
from classla_web.store.lock import Pin, checksum

_TIMEOUT_SECONDS = 60
_SCRATCH_PREFIX = ".fetching-"
_TOKENISER_SUFFIXES = (".json", ".txt", ".model")


def fetch(model: Model, progress: bool) -> None:
    if verified_pin(model):
        return
    store, pin = store_folder(), pin_of(model)
    try:
        store.mkdir(parents=True, exist_ok=True)
        with FileLock(store / ".lock"):
            for abandoned in store.glob(f"{_SCRATCH_PREFIX}*"):
                shutil.rmtree(abandoned)
            if not verified_pin(model):  # another process may have held the lock to fetch it
                if progress:
                    print(f"Fetching {model.name} from {pin['source']}", file=sys.stderr)
                with (
                    tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=store) as scratch,
                    needing_extra("official", "Fetching"),
                ):
                    _download(model, pin, Path(scratch, "model"), progress)
    except ClasslaWebError:
        raise
    except Exception as error:  # three clients, with no common base for their errors
        cause = (str(error).strip() or repr(error)).splitlines()[0]
        raise ClasslaWebError(
            f"Cannot fetch {model.name} from {pin['source']}: {cause}",
            f"Check the name, the network and the room in {store}, and run the command again.",
        ) from error


def _download(model: Model, pin: Pin, target: Path, progress: bool) -> None:
    if "md5" in pin:
        _download_file(pin, target, progress)
    else:
        kind, _, code = model.name.partition("/")
        found = _download_stanza(pin, code, target, progress) if kind == "stanza" else _download_hub(pin, target)
        record = {"pin": pin, "found": found | {"sha256": content_checksum(target)}}
        (target / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
        shutil.rmtree(model.path, ignore_errors=True)
    model.path.parent.mkdir(parents=True, exist_ok=True)
    target.replace(model.path)


def _download_file(pin: Pin, target: Path, progress: bool) -> None:
    import pooch
    import requests

    download = pooch.HTTPDownloader(progressbar=progress, chunk_size=1 << 20, timeout=_TIMEOUT_SECONDS)
    zipped = target.with_suffix(".zip")
    # CLARIN.SI has most of the models zipped. The published checksum is that of the file inside.
    try:
        download(f"{pin['source']}.zip", str(zipped), None)
    except requests.HTTPError:
        download(pin["source"], str(target), None)
    else:
        with zipfile.ZipFile(zipped) as archive, target.open("wb") as file:
            shutil.copyfileobj(archive.open(archive.infolist()[-1]), file)
    _expect(target, "md5", pin["md5"])


def _download_hub(pin: Pin, target: Path) -> Pin:
    import huggingface_hub as hub

    info = hub.model_info(pin["source"], revision=pin["revision"], files_metadata=True, timeout=_TIMEOUT_SECONDS)
    files = [file for file in info.siblings or () if "/" not in file.rfilename]
    weights = [file for file in files if file.rfilename.endswith(".safetensors")]
    weights = weights or [file for file in files if file.rfilename.startswith("pytorch_model")]
    if not weights:
        raise ValueError("it has no PyTorch weights")
    for file in [*(file for file in files if file.rfilename.endswith(_TOKENISER_SUFFIXES)), *weights]:
        hub.hf_hub_download(pin["source"], file.rfilename, revision=info.sha, local_dir=target)
        if file.lfs:
            _expect(target / file.rfilename, "sha256", file.lfs.sha256)
    shutil.rmtree(target / ".cache", ignore_errors=True)
    return {"revision": info.sha or pin["revision"]}


def _download_stanza(pin: Pin, code: str, target: Path, progress: bool) -> Pin:
    import stanza

    def download(processors: str) -> None:
        # Stanza checks each file against the md5 in its list of resources.
        stanza.download(
            code,
            str(target),
            processors=processors,
            resources_url=pin["source"],
            resources_version=pin["revision"],
            logging_level="INFO" if progress else "ERROR",
        )

    download("tokenize,pos")
    resources = json.loads((target / "resources.json").read_text(encoding="utf-8"))
    language = resources[resources[code].get("alias", code)]
    # Where a word is its own lemma there is no file, yet Stanza would ask for one.
    if language["packages"]["default"].get("lemma") != "identity":
        download("lemma")
    return {}


def _expect(path: Path, algorithm: str, expected: str) -> None:
    if (found := checksum(path, algorithm)) != expected:
        raise ValueError(f"the download has {algorithm} {found}, not {expected}, and was deleted.")
