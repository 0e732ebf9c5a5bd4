"""The store holds fetched models under their names in models.lock, and the prepared form of every model in use."""

import hashlib
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from classla_web.errors import ClasslaWebError, writing
from classla_web.packs import bundled_packs
from classla_web.run.executor import Pool
from classla_web.run.workers import WorkerLost
from classla_web.settings import Settings
from classla_web.store.choice import Choice, Model, cache_folder, store_folder
from classla_web.store.lock import BUNDLED, Pin, checksum, official_pins, pinned_models

# In a fetched folder: its pin, and what arrived. No checksums are published for these models as a whole.
RECORD = "fetched.json"
_PREPARED = "prepared"
_PREPARED_LAYOUT = 1  # a new number has every model prepared again


class ListedModel(NamedTuple):
    model_set: str
    name: str
    state: str  # bundled, fetched or missing
    licence: str
    source: str


def list_models() -> list[ListedModel]:
    """A model is listed by whether it is there. Its checksum is compared when it is used."""
    in_packs = {(pack.folder, name): pin for pack in bundled_packs().values() for name, pin in pack.pins.items()}
    sets = (
        ("compact", {(BUNDLED, name): pin for name, pin in pinned_models().items()} | in_packs, "bundled"),
        ("official", {(store_folder(), name): pin for name, pin in official_pins().items()}, "fetched"),
    )
    return [
        ListedModel(model_set, name, state if (folder / name).exists() else "missing", pin["licence"], pin["source"])
        for model_set, pins, state in sets
        for (folder, name), pin in pins.items()
    ]


def pin_of(model: Model) -> Pin:
    kind, _, rest = model.name.partition("/")
    if kind == "hub":
        return {"source": rest, "revision": "main", "licence": f"see https://huggingface.co/{rest}"}
    return official_pins()[kind if kind == "stanza" else model.name]


def content_checksum(path: Path) -> str:
    """Of a file; or of the names and checksums of a folder's files, other than hidden ones and its record."""
    if path.is_file():
        return checksum(path)
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    lines = [f"{checksum(path / name)}  {name}\n" for name in names if name != RECORD and name[0] != "."]
    return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()


def verified_pin(model: Model) -> Pin | None:
    """What the manifest says of the model; None if it is missing, or is not what was pinned."""
    try:
        if model.is_own:
            return {"source": model.path.name, "sha256": content_checksum(model.path)} if model.path.exists() else None
        pin = pin_of(model)
        if "md5" in pin:
            return pin if checksum(model.path, "md5") == pin["md5"] else None
        record = json.loads((model.path / RECORD).read_text(encoding="utf-8"))
        intact = record["pin"] == pin and record["found"]["sha256"] == content_checksum(model.path)
        return pin | record["found"] if intact else None
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError):
        return None
    except OSError as error:
        raise ClasslaWebError(f"{error.filename}: {error.strerror}. Make the model readable.") from error


def lacking_libraries(choice: Choice) -> str:
    """What to tell the user, if anything."""
    needed = {"official": ["torch", "marisa_trie"] if choice.models else []}
    needed["official"] += ["transformers"] if choice.transformers else []
    needed["stanza"] = ["stanza"] if choice.annotator.kind == "stanza" else []
    missing = {extra: [name for name in names if find_spec(name) is None] for extra, names in needed.items()}
    libraries, extras = ", ".join(chain(*missing.values())), ",".join(filter(missing.get, missing))
    return libraries and f'These models need {libraries}. In classla-web\'s folder, run: pip install ".[{extras}]"'


def checked(choice: Choice, settings: Settings) -> tuple[Choice, dict[str, Pin]]:
    """The choice with its models' checksums, and their pins; or one error with all that stands in the way."""
    with ThreadPoolExecutor() as threads:
        pins = dict(zip(choice.models, threads.map(verified_pin, choice.models), strict=True))
    faulty = [model for model, pin in pins.items() if pin is None]
    problems = [libraries] if (libraries := lacking_libraries(choice)) else []
    if lacking := [str(model.path) for model in faulty if model.is_own]:
        problems.append(
            f"The folder of models lacks {', '.join(lacking)}. Add that, or choose another model "
            "with --annotator, --annotator-type, --genre-model or --topic-model."
        )
    if unfetched := [model for model in faulty if not model.is_own]:
        states = (f"{m.name} ({'differs from its pin' if m.path.exists() else 'missing'})" for m in unfetched)
        problems.append(
            f"Models must be fetched first: {', '.join(states)}. With a network, run: {_fetch_command(settings)}"
        )
    if problems:
        raise ClasslaWebError("\n".join(problems))
    found = {model.name: pin for model, pin in pins.items() if pin}

    def known(model: Model) -> Model:
        return model._replace(prepared=_prepared_folder(model, found[model.name]))

    annotator = replace(choice.annotator, models=tuple(map(known, choice.annotator.models)))
    transformers = tuple((attribute, known(model)) for attribute, model in choice.transformers)
    return replace(choice, annotator=annotator, transformers=transformers), found


def _fetch_command(settings: Settings) -> str:
    options = {
        "lang": settings.lang,
        "models": None if settings.models == "official" else settings.models,
        "annotator": settings.annotator,
        "annotator-type": settings.annotator_type,
        "layers": ",".join(settings.layers),
        "genre-model": settings.genre_model,
        "topic-model": settings.topic_model,
    }
    given = [word for option, value in options.items() if value for word in (f"--{option}", value)]
    return shlex.join(["classla-web", "models", "fetch", *given])


def _prepared_folder(model: Model, pin: Pin) -> Path:
    """In the store; or in the user's cache, if the store is read-only and lacks it."""
    digest = pin.get("md5") or pin["sha256"]
    name, store = f"{model.kind}-{digest[:32]}-{_PREPARED_LAYOUT}", store_folder()
    is_read_only = store.exists() and not os.access(store, os.W_OK)
    return (cache_folder() if is_read_only and not (store / _PREPARED / name).exists() else store) / _PREPARED / name


def prepare(models: Iterable[Model]) -> None:
    """Makes the prepared forms that are missing, in a process that takes the gigabytes that this needs with it."""
    missing = [model for model in models if model.kind != "stanza" and not model.prepared.exists()]
    if not missing:
        return
    from classla_web.run.workers.local import LocalWorker

    print(f"Preparing {', '.join(model.name for model in missing)}, once. It may take a minute.", file=sys.stderr)
    with closing(Pool(LocalWorker, 1)) as pool:
        try:
            list(pool.in_order(lambda model: pool.run(partial(_prepare, model)), missing))
        except WorkerLost as error:
            raise ClasslaWebError(
                f"Preparing the models failed: {error}. It needs up to 6 GB of memory, once. "
                "Free that, or run `models fetch` on a larger machine that sees the same store."
            ) from error


def _prepare(model: Model) -> None:
    from classla_web.annotate.official import checkpoints
    from classla_web.classify import transformer

    folder = model.prepared
    draft = folder.with_name(f".{folder.name}")
    with writing(folder.parent):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            if folder.exists():  # another process held the lock to make it
                return
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                if model.kind == "classifier":
                    transformer.prepare(model.path, draft)
                else:
                    checkpoints.prepare(model.kind, model.path, draft)
                for path in draft.iterdir():
                    with path.open("r+b") as file:
                        os.fsync(file)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
