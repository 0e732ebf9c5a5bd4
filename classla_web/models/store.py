"""Checks models before use. The store holds fetched models under their names in models.lock."""

import hashlib
import json
import shlex
from importlib.util import find_spec
from pathlib import Path

from classla_web.errors import ClasslaWebError
from classla_web.models.choice import Choice, Model
from classla_web.models.lock import Pin, checksum, official_pins
from classla_web.settings import Settings

# In a fetched folder: its pin, and what arrived. No checksums are published for these models as a whole.
RECORD = "fetched.json"
INSTALL_EXTRA = 'pip install ".[official]"'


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
            return {"source": str(model.path), "sha256": content_checksum(model.path)} if model.path.exists() else None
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


def missing_libraries(choice: Choice) -> list[str]:
    needed = [choice.annotator.kind] if choice.annotator.models else []
    needed += ["transformers"] if choice.transformers else []
    return [library for library in ([*needed, "torch"] if needed else []) if find_spec(library) is None]


def checked_pins(choice: Choice, settings: Settings) -> dict[str, Pin]:
    """The pins of the models outside the package, or one error with all that stands in the way."""
    pins = {model: verified_pin(model) for model in choice.models}
    faulty = [model for model, pin in pins.items() if pin is None]
    problems = []
    if libraries := missing_libraries(choice):
        problems.append(f"These models need {', '.join(libraries)}. In classla-web's folder, run: {INSTALL_EXTRA}")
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
    return {model.name: pin for model, pin in pins.items() if pin}


def _fetch_command(settings: Settings) -> str:
    options = {
        "lang": settings.lang,
        "models": None if settings.models == "official" else settings.models,
        "annotator": settings.annotator,
        "annotator-type": settings.annotator_type,
        "genre-model": settings.genre_model,
        "topic-model": settings.topic_model,
    }
    given = [word for option, value in options.items() if value for word in (f"--{option}", value)]
    return shlex.join(["classla-web", "models", "fetch", *given])
