"""A later crawl joins a corpus as new shards. The old shards are never rewritten."""

import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from classla_web.build.again import are_annotated, carried_attributes
from classla_web.build.building import BuildResult, Making, crawl_into, open_making
from classla_web.build.screening import DuplicateScreen
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import REJECTED, TAKEDOWNS, Counts, indexes_in, read_manifest
from classla_web.corpus.migration import schema_for_adding
from classla_web.corpus.origins import lineage
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.formats.schema import BATCH, FIRST_BATCH, ID
from classla_web.io.drafts import drafting
from classla_web.read import Inputs, Rows, as_paths
from classla_web.report import gathering
from classla_web.run.executor import worker_count
from classla_web.run.job import ELIDED, Tally
from classla_web.run.runner import Outcome
from classla_web.run.workspace import open_workspace
from classla_web.settings import Settings, given_settings, settings_of, take_run

log = logging.getLogger(__name__)

_OF_THE_CRAWL = ("fields", "encoding")  # how an input is read, which may differ from crawl to crawl
_MODEL_PLACES = ("models", "genre_model", "topic_model")
_MOST_NUMBER = 1 << 31


def add(
    corpus: str | PathLike[str],
    inputs: Inputs | Rows,
    *,
    batch: str | None = None,
    blocklist: Inputs = (),
    mix_models: bool = False,
    **options: Any,
) -> BuildResult:
    """Add crawl files, folders or rows to a corpus, under its own settings. Their texts carry `batch`: 2, 3 and so on.

    `options` are the fields of `Run`, `fields` and `encoding` for this crawl, and where the corpus's models lie.
    """
    start = time.monotonic()
    run, chosen = take_run(options)
    if batch is not None and not (batch.strip() not in ("", FIRST_BATCH) and batch.isprintable() and len(batch) <= 64):
        raise SettingsError(f"batch cannot be {batch!r}. Give a short name of its own, such as 2026.")
    folder = Path(corpus)
    read_manifest(folder)
    with drafting(folder, resumes=True) as draft:
        old = Corpus(folder)
        settings = _settings(old, chosen)
        crawl = crawl_into(folder, inputs, settings.encoding)
        if settings.annotator != "none" and old.formats != ["jsonl"] and not are_annotated(crawl, settings.encoding):
            settings = replace(settings, layers=old.schema.layers)  # also those that its texts came with
        _check_blocklist(old, bool(as_paths(blocklist)))
        total, first_number, next_batch = _recounted(old)
        batch = " ".join(batch.split()) if batch else next_batch
        with open_making(folder, crawl, settings, schema_for_adding(old.schema), run, batch) as making:
            new_models = _new_models(old, making, mix_models)
            identity = making.block(blocklist) | {"batch": batch, "first document": first_number}
            with open_workspace(draft, identity, [*old.files(), folder / TAKEDOWNS], run.overwrite) as workspace:
                screen = DuplicateScreen(making.settings, workspace)
                screen.recall(old, worker_count(run.jobs if run.executor == "local" else None), run.progress)
                with making.reading_corpora(workspace):
                    outcome = making.run_shards(workspace, screen, (len(old.shards), first_number))
                # So that the same command is safe to repeat, whenever it was killed.
                if same := _batches_of_input(old, making, outcome):
                    workspace.forget_from(0)
                    log.warning("This input has been added already, as batch %s. Nothing is changed.", same[0])
                    return BuildResult.of(folder, Outcome(), start)
                making.refuse_if_empty(outcome, workspace)
                total.add(outcome.tally)
                gathering.trim(total)
                manifest = _grown(old, making, outcome, total, first_number, new_models)
                making.publish(workspace, manifest, total, remove=indexes_in(folder))
    return BuildResult.of(folder, outcome, start)


def _settings(corpus: Corpus, options: Mapping[str, Any]) -> Settings:
    given = {key: value for key, value in options.items() if value is not None}
    if fixed := sorted(given.keys() - {*_OF_THE_CRAWL, *_MODEL_PLACES}):
        raise SettingsError(f"add takes no {fixed[0]!r}: a crawl joins under the corpus's own settings. Drop it.")
    own = dict(corpus.manifest["settings"])
    own |= {"fields": dict(own.get("fields", ())), "attributes": carried_attributes(corpus)}
    for key in _MODEL_PLACES:
        if key not in given and str(own.get(key)).startswith(ELIDED):
            option = "--" + key.replace("_", "-")
            raise SettingsError(f"{corpus.path}: it was built with {option} {own[key]}. Name that folder again.")
    return settings_of(given_settings(None, own | given), has_tokens=corpus.formats != ["jsonl"])


def _batches_of_input(corpus: Corpus, making: Making, outcome: Outcome) -> list[str]:
    """Those that came from the same input, read in the same way."""
    settings, additions = making.settings, (each for made in lineage(corpus) for each in made.get("additions", ()))
    reading = {"fields": list(map(list, settings.fields)), "encoding": settings.encoding}
    return [each["batch"] for each in additions if each["input"] == outcome.digest and each["settings"] == reading]


def _check_blocklist(corpus: Corpus, is_given: bool) -> None:
    """A corpus does not keep the block lists of its build, as they name what must not be published."""
    manifest = corpus.manifest
    if is_given:
        return
    if manifest["own_blocklist"]:
        raise SettingsError(
            f"{corpus.path}: it was built with a block list. Give that --blocklist again, or an empty file for none."
        )
    if manifest["own_blocklist"] is None:
        log.warning("If the build had a --blocklist beside %s, it does not hold for this crawl.", TAKEDOWNS)


def _new_models(corpus: Corpus, making: Making, may_mix: bool) -> list[str]:
    """The models of this run that no earlier batch had."""

    def content(pin: Mapping[str, Any]) -> str:
        return str(pin.get("sha256") or pin.get("md5") or pin)

    known = {content(pin) for made in lineage(corpus) for pin in made["models"].values()}
    new = [name for name, pin in making.pins.items() if content(pin) not in known]
    # Where the texts came with a layer, the model that gives it to new ones replaces none.
    has_own_layers = not set(making.settings.layers) <= set(corpus.manifest["settings"].get("layers", ()))
    keeps_all = set(map(content, corpus.manifest["models"].values())) <= set(map(content, making.pins.values()))
    if new and not may_mix and not (has_own_layers and keeps_all):
        again = f"classla-web build {corpus.path} -o NEW"
        if making.settings.layers:  # else it would keep those of the earlier model
            again += f" --layers {','.join(making.settings.layers)}"
        raise ClasslaWebError(
            f"{corpus.path}: its models have changed since it was built ({', '.join(new)}), so new texts would be "
            f"annotated differently. Annotate it again with `{again}` and any other model options, which keeps its "
            "ids, and add to NEW. Or accept the difference with --mix-models."
        )
    if new:
        log.warning("Batch %s gets other models than the texts before it: %s.", making.batch, ", ".join(new))
    return new


def _recounted(corpus: Corpus) -> tuple[Tally, int, str]:
    """What the build of the corpus had gathered, the number of the next document, and an unused one for a batch."""
    total, counts = Tally(), corpus.counts
    last = corpus.last_document
    batches = {each["batch"] for each in corpus.manifest.get("additions", ())}
    for number in corpus.shards:
        listings = corpus.listings(number)
        gathering.count_texts(listings, total)
        gathering.count_rejects(corpus.rows(REJECTED, number), total)
        # Texts that were annotated again came with their batches, and with ids that may go past the count of documents.
        batches.update(listing.attributes.get(BATCH) for listing in listings)
        for listing in listings:
            name, _, digits = listing.attributes[ID].rpartition(".")
            if name == corpus.name and digits.isdecimal() and last < int(digits) < _MOST_NUMBER:
                last = int(digits)
    total.totals["documents"] = counts.documents
    counts.add_dropped_paragraphs_to(total)
    total.samples = gathering.read_data(corpus.path).samples
    return total, last + 1, next(name for name in map(str, count(corpus.batches + 1)) if name not in batches)


def _grown(
    old: Corpus, making: Making, outcome: Outcome, total: Tally, first_number: int, new_models: list[str]
) -> dict[str, Any]:
    manifest, new = old.manifest, making.manifest(outcome)
    addition = {
        "batch": making.batch,
        "first_shard": len(old.shards),
        "first_document": first_number,
        "last_document": first_number + outcome.tally.totals["documents"] - 1,
        "input": outcome.digest,
        "settings": {key: new["settings"][key] for key in _OF_THE_CRAWL if key in new["settings"]},
        "tools": new["tools"],
    }
    return manifest | {
        "models": manifest["models"] | {f"{name} in batch {making.batch}": new["models"][name] for name in new_models},
        "blocklist": new["blocklist"],
        "own_blocklist": new["own_blocklist"],
        "inputs": manifest["inputs"] + [each | {"batch": making.batch} for each in new["inputs"]],
        "shards": outcome.shards,
        "counts": Counts.from_tally(total).to_json(),
        "schema": new["schema"],
        "additions": [*manifest.get("additions", ()), addition],
    }
