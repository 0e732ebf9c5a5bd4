"""`train`: checks its arguments, and runs the steps in a draft of the pack that can be resumed."""

import hashlib
import logging
import math
import time
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import msgspec

from classla_web.errors import ClasslaWebError, SettingsError, needing_extra
from classla_web.io.drafts import RESUMABLE, UNFINISHED, delete, drafting, write_json
from classla_web.io.files import UTF8, known_encoding
from classla_web.languages import any_language
from classla_web.packs import DESCRIPTION, TREEBANK_TAGSET, Language, Pack, bundled_packs, read_pack
from classla_web.read import as_paths
from classla_web.run.executor import worker_count
from classla_web.train.card import UNKNOWN_LICENCE, licence_beside
from classla_web.train.recipes import BUNDLED_RECIPE, PackRecipe, RawText, Recipe, Source, read_recipe

log = logging.getLogger(__name__)

HELD_OUT_WITHOUT_DEV = 0.05
MOST_THREADS = 4  # by default: the matrices are too small for more


def train(
    treebanks: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    output: str | PathLike[str] | None = None,
    lang: str | None = None,
    *,
    dev: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    text: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    minutes: float | None = None,
    epochs: float | None = None,
    name: str | None = None,
    licence: str | None = None,
    encoder: str | PathLike[str] | None = None,
    encoding: str | None = None,
    recipe: str | PathLike[str] | None = None,
    free: bool = False,
    data: str | PathLike[str] | None = None,
    work: str | PathLike[str] | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Pack:
    """Makes a language pack from CoNLL-U, or from a recipe. The same call resumes an interrupted one.

    With `text`, a teacher labels that crawl for the pack to learn from. The pack's `scores` are those on `dev`.
    """
    start = time.monotonic()
    if not (output and lang):
        raise SettingsError("Give the pack's folder and its language, as in train(files, 'pack', 'el').")
    for option, value in {"minutes": minutes, "epochs": epochs, "jobs": jobs}.items():
        if value is not None and not 0 < value < math.inf:
            raise SettingsError(f"{option} cannot be {value}. Give a number above 0.")
    folder, language, given = Path(output), any_language(lang), [as_paths(each) for each in (treebanks, dev, text)]
    if recipe is None:
        plan, root = _recipe_for(language.code, *given), Path(data or "")
    elif any(given):
        raise SettingsError("A recipe names its own treebanks and text. Give either the recipe or the files.")
    else:
        file = BUNDLED_RECIPE if recipe == "bundled" else Path(recipe)
        plan, root = read_recipe(file), Path(data or file.parent)
    if free:
        plan = plan.only_free()
        if language.code not in plan.packs:
            raise SettingsError(f"--free needs a recipe that has a `free_licence` for {language.code}. Drop --free.")
    pack = _described(plan, language, name, licence, root, folder)
    with needing_extra("train", "Training"):
        from classla_web.train.session import Session
        from classla_web.train.steps import make_pack

    identity = {"training": _fingerprint(plan, root, epochs, str(encoder), encoding)}
    with drafting(folder, resumes=True) as draft:
        stale = _replaced_files(folder, overwrite)
        if (earlier := draft.identity()) not in (None, identity):
            if "training" not in earlier:
                raise ClasslaWebError(f"{folder}: an unfinished build lies here. Choose another folder.")
            log.warning(f"{folder}: the unfinished training there had other data or settings, so it starts afresh.")
            delete(draft.root / "work")
        delete(draft.path)
        kept = Path(work, identity["training"][:16]) if work else draft.root / "work"
        for each in (kept, draft.path):
            each.mkdir(parents=True, exist_ok=True)
        write_json(draft.root / RESUMABLE, identity)
        threads = jobs or min(worker_count(None), MOST_THREADS)
        session = Session(kept, start + 60 * (minutes or math.inf), epochs, threads, progress)
        try:
            options = str(encoder or ""), known_encoding(encoding or UTF8)
            make_pack(replace(pack, folder=draft.path), plan, root, session, *options)
        except ClasslaWebError:
            if not any(kept.glob("*.pt")):  # there is nothing to resume
                delete(draft.root / RESUMABLE)
            raise
        draft.commit(remove=stale)
    return read_pack(folder)


def _recipe_for(code: str, treebanks: list[Path], dev: list[Path], texts: list[Path]) -> Recipe:
    if not treebanks:
        raise SettingsError("No treebank is given. Name CoNLL-U files, or a recipe.")
    if shared := {path.resolve() for path in treebanks} & {path.resolve() for path in dev}:
        raise SettingsError(f"{min(shared)} is both training and development data. Leave out --dev to hold some out.")
    sources = [Source(str(path), held_out=0 if dev else HELD_OUT_WITHOUT_DEV) for path in treebanks]
    sources += [Source(str(path), held_out=1) for path in dev]
    return Recipe({code: PackRecipe(tuple(sources), texts=tuple(RawText(str(path)) for path in texts))})


def _described(
    recipe: Recipe, language: Language, name: str | None, licence: str | None, data: Path, folder: Path
) -> Pack:
    """The pack, as far as it is known before training."""
    if language.code not in recipe.packs or (recipe.bundled and language.code not in bundled_packs()):
        raise SettingsError(f"The recipe has no pack for {language.code}. Give --lang {' or '.join(recipe.packs)}.")
    own = recipe.packs[language.code]
    if recipe.bundled:
        pack = bundled_packs()[language.code]
        pins = {file: {"licence": pack.pins[file]["licence"]} for file in pack.lexicons}
        return replace(pack, licence=licence or own.licence or UNKNOWN_LICENCE, pins=pins)
    language = replace(language, name=name or own.name or language.name, tagset=TREEBANK_TAGSET, parts_of_speech=())
    try:
        msgspec.convert(msgspec.to_builtins(language), Language)
    except msgspec.ValidationError as error:
        raise SettingsError(f"{language.name!r} cannot be a language's name. Use letters and spaces.") from error
    licence = licence or own.licence or licence_beside(data / source.path for source in own.sources)
    return Pack(folder, language, licence, "tagger.zip")


def _fingerprint(recipe: Recipe, data: Path, *settings: object) -> str:
    """Changes with the recipe and with the files that it names."""
    files = [data / source.path for pack in recipe.packs.values() for source in pack.sources]
    files += [data / text.path for pack in recipe.packs.values() for text in pack.texts]
    states = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    return hashlib.sha256(msgspec.json.encode([recipe, states, settings])).hexdigest()


def _replaced_files(folder: Path, overwrite: bool) -> list[Path]:
    if not (folder / DESCRIPTION).exists():
        if any(path.name != UNFINISHED for path in folder.iterdir()):
            raise ClasslaWebError(f"{folder}: it holds other files, and no pack. Choose an empty or new folder.")
        return []
    if not overwrite:
        raise ClasslaWebError(f"{folder}: it holds a pack already. Choose another folder, or give --overwrite.")
    return [folder / name for name in read_pack(folder).pins]
