"""A whole build: inputs -> shards -> a corpus folder."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

from classla_web.build.estimate import Estimate, estimate
from classla_web.build.screening import DuplicateScreen
from classla_web.build.stages import CorpusJob
from classla_web.clean import model_files
from classla_web.clean.blocklist import Blocklist
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.counts import Counts
from classla_web.corpus.manifest import (
    CATALOGUE,
    CORPUS_PARTS,
    FORMAT_VERSION,
    MANIFEST,
    REJECTED,
    REPORT,
    REPORT_DATA,
    TAKEDOWNS,
    indexes_in,
)
from classla_web.errors import ClasslaWebError
from classla_web.formats import OUTPUT_FORMATS
from classla_web.formats.registry import write_files
from classla_web.formats.schema import Schema, schema_for
from classla_web.io.drafts import drafting
from classla_web.languages import described
from classla_web.models.lock import pinned_models
from classla_web.models.serving import Models, Stage, open_models
from classla_web.read import Crawl, Inputs, as_paths
from classla_web.read.blocklists import read_entries
from classla_web.report.gathering import trim
from classla_web.report.page import add_report
from classla_web.run.runner import Outcome, identity_of, manifest_of, nothing_kept, run_shards
from classla_web.run.tally import Tally
from classla_web.run.workspace import check_replaceable, is_done, open_workspace
from classla_web.settings import Settings, load_settings, take_run

log = logging.getLogger(__name__)

_TOOLS = ["jusText", "obeliks", "onnxruntime", "reldi-tokeniser", "trafilatura"]
_OFFICIAL_TOOLS = ["classla", "stanza", "torch", "transformers"]
_DOCUMENTS_TO_JUDGE_LANGUAGE_BY = 100


@dataclass(frozen=True)
class BuildResult:
    corpus: Corpus
    seconds: float  # by the clock
    stage_seconds: dict[str, float]  # of CPU, summed over the processes
    resumed_tokens: int  # in the shards that an earlier run had finished
    whole: Estimate | None  # after a trial run: what all of the input would take


def build(
    inputs: Inputs,
    output: str | PathLike[str],
    *,
    config: str | PathLike[str] | None = None,
    blocklist: str | PathLike[str] | Sequence[str | PathLike[str]] = (),
    limit: int | None = None,
    **options: Any,
) -> BuildResult:
    """Build a corpus from crawl files or folders.

    `options` are the fields of `Settings`, which win over those in `config`, and of `Run`.
    """
    start = time.monotonic()
    run, chosen = take_run(options)
    settings = load_settings(None if config is None else Path(config), chosen)
    schema = schema_for(settings.language, settings.attributes, settings.layers)
    folder = Path(output)
    crawl = Crawl(
        inputs, [folder / part for part in (*CORPUS_PARTS, MANIFEST, TAKEDOWNS)], limit, encoding=settings.encoding
    )
    stages: list[Stage] = ["classify"] if settings.annotator == "none" else ["annotate", "classify"]
    outcome = Outcome()
    with open_models(settings, stages, run.device, run.executor) as models, drafting(folder, resumes=True) as draft:
        # What was taken down from this folder stays out when it is built again.
        blocked = Blocklist.of(read_entries([*as_paths(blocklist), *folder.glob(TAKEDOWNS)]))
        pins = {name: pinned_models()[name] for name in model_files(settings.language)} | models.pins
        identity = {"format_version": FORMAT_VERSION, **identity_of(crawl, asdict(settings), pins, _tools(models))}
        identity["blocklist"] = blocked.digest
        if not is_done(draft, identity):
            earlier = _files_of_corpus(folder)
            parts = (REJECTED, CATALOGUE, *settings.to, REPORT, REPORT_DATA)
            check_replaceable(folder, earlier, parts, as_paths(inputs), run.overwrite)
            with open_workspace(draft, identity, earlier, run.overwrite) as workspace:
                alarm = _LanguageAlarm()
                screen = DuplicateScreen(settings, workspace.scratch)
                job = CorpusJob(models, schema, blocked)
                outcome = run_shards(job, crawl, workspace, run, screen, partial(_watch, alarm))
                alarm.check(outcome.tally)
                counts = Counts.from_tally(outcome.tally)
                if not counts.texts:
                    raise nothing_kept(outcome.tally, workspace, "Check --lang, and for short texts --min-words.")
                _write_support_files(workspace.staging, settings, schema)
                manifest = {"name": settings.name, **manifest_of(identity, crawl, outcome, counts.to_json())}
                manifest["schema"] = schema.to_json()
                add_report(workspace.staging, manifest, outcome.tally, blocked)
                workspace.publish(manifest, remove=earlier)
    corpus, stage_seconds = Corpus(folder), dict(outcome.tally.seconds)
    whole = estimate(corpus, crawl, stage_seconds, run)
    return BuildResult(corpus, time.monotonic() - start, stage_seconds, outcome.resumed_tokens, whole)


def _files_of_corpus(folder: Path) -> list[Path]:
    """All that a build, an addition or the index scripts wrote here, but the list of take-downs."""
    if not (folder / MANIFEST).exists():
        return []
    try:
        corpus = Corpus(folder)
    except ClasslaWebError as error:
        raise ClasslaWebError(
            f"{folder}: its {MANIFEST} describes no corpus that this tool can replace. Choose another folder."
        ) from error
    files = [folder / name for name in (MANIFEST, REPORT, REPORT_DATA)] + indexes_in(folder)
    for name in corpus.formats:
        support_files = OUTPUT_FORMATS[name].support_files(corpus.name, corpus.language, corpus.schema)
        files += [folder / name / file for file in support_files]
    parts = (*corpus.formats, REJECTED, CATALOGUE)
    return files + [corpus.shard_file(part, number) for part in parts for number in corpus.shards]


def _watch(alarm: "_LanguageAlarm", total: Tally) -> None:
    alarm.watch(total)
    trim(total)


def _tools(models: Models) -> list[str]:
    return _TOOLS + [tool for tool in _OFFICIAL_TOOLS if not models.are_compact and find_spec(tool)]


def _write_support_files(staging: Path, settings: Settings, schema: Schema) -> None:
    for name in settings.to:
        write_files(staging / name, OUTPUT_FORMATS[name].support_files(settings.name, settings.language, schema))


class _LanguageAlarm:
    """Says once, and early, if most of the input is in another language."""

    def __init__(self) -> None:
        self._raised = False

    def watch(self, tally: Tally) -> None:
        if tally.totals["documents"] >= _DOCUMENTS_TO_JUDGE_LANGUAGE_BY:
            self.check(tally)

    def check(self, tally: Tally) -> None:
        if not self._raised and 2 * tally.tables["rejected"]["language"] > tally.totals["documents"]:
            self._raised = True
            ((label, _),) = tally.tables["foreign_paragraphs"].most_common(1)
            log.warning("Most documents so far are in another language, chiefly %s. Check --lang.", described(label))
