"""Gets the chosen models ready to run: fetched, checked against their pins, and in their prepared form."""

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
from typing import Unpack

from filelock import FileLock

from classla_web.errors import ClasslaWebError, writing
from classla_web.nlp.choice import STAGES, Choice, choose
from classla_web.run.executor import Pool
from classla_web.run.workers import WorkerLost
from classla_web.settings import ModelOptions, Settings, load_settings
from classla_web.store.fetch import fetch
from classla_web.store.installed import Model, prepared_folder, verified_pin
from classla_web.store.lock import Pin


def fetch_models(lang: str, *, progress: bool = False, **options: Unpack[ModelOptions]) -> list[Path]:
    """Fetch what a build with these options needs; by default the official models. Returns their paths."""
    settings = load_settings(None, {"lang": lang, **options, "models": options.get("models") or "official"})
    choice = choose(settings, STAGES)
    if problem := lacking_libraries(choice):
        raise ClasslaWebError(problem)
    models = [model for model in choice.models if not model.is_own]
    for model in models:
        fetch(model, progress)
    prepare(checked(choice, settings)[0].models)
    return [model.path for model in models]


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
        raise ClasslaWebError(*problems)
    found = {model.name: pin for model, pin in pins.items() if pin}

    def known(model: Model) -> Model:
        return model._replace(prepared=prepared_folder(model, found[model.name]))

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
