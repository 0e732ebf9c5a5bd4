"""A whole build: inputs -> shards -> a corpus folder."""

import logging
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

from classla_web.build import again
from classla_web.build.alarm import LanguageAlarm
from classla_web.build.fields import unmet_request, with_paragraph_attributes
from classla_web.build.history import carry_history
from classla_web.build.screening import DuplicateScreen
from classla_web.build.stages import LEFT_OUT, CorpusJob
from classla_web.build.takedowns import Takedowns
from classla_web.clean import model_files
from classla_web.clean.blocklist import Blocklist
from classla_web.clean.fingerprints import FINGERPRINTS
from classla_web.corpus.corpus import Corpus, replaced_files
from classla_web.corpus.manifest import (
    CATALOGUE,
    CORPUS_PARTS,
    FORMAT_VERSION,
    INDEX,
    MANIFEST,
    REJECTED,
    REPORT,
    REPORT_DATA,
    TAKEDOWNS,
    Counts,
)
from classla_web.corpus.migration import resume_takedown
from classla_web.corpus.origins import inheritance
from classla_web.errors import ClasslaWebError
from classla_web.formats import OUTPUT_FORMATS
from classla_web.formats.registry import write_files
from classla_web.formats.schema import FIRST_BATCH, Schema, schema_for
from classla_web.index.files import update_index, write_index
from classla_web.io.drafts import ChangedMeanwhile, drafting, unchanged, write_json
from classla_web.nlp.serving import Models, Stage, open_models
from classla_web.read import Crawl, Inputs, Rows, as_paths
from classla_web.read.blocklists import read_entries
from classla_web.report.gathering import trim
from classla_web.report.page import add_report
from classla_web.run.executor import worker_count
from classla_web.run.job import Tally
from classla_web.run.runner import Outcome, identity_of, manifest_of, nothing_kept, run_shards
from classla_web.run.shards import Cut
from classla_web.run.workspace import Workspace, check_replaceable, is_done, open_workspace
from classla_web.settings import Run, Settings, given_settings, settings_of, take_run
from classla_web.store.lock import pinned_models

log = logging.getLogger(__name__)

_SHARDS_PER_DOUBLING = 128
_SERIAL_STAGES = ("read", "screen")


class Estimate(NamedTuple):
    documents: int
    tokens: int
    disk_bytes: int
    seconds: float
    workers: int


@dataclass(frozen=True)
class BuildResult:
    corpus: Corpus
    counts: Counts  # of this crawl: after `add`, not those of the whole corpus
    seconds: float  # by the clock
    stage_seconds: dict[str, float]  # of CPU, summed over the processes
    resumed_tokens: int  # in the shards that an earlier run had finished
    whole: Estimate | None = None  # after a trial run: what all of the input would take

    @classmethod
    def of(cls, folder: Path, outcome: Outcome, start: float) -> Self:
        counts, seconds = Counts.from_tally(outcome.tally), dict(outcome.tally.seconds)
        return cls(Corpus(folder), counts, time.monotonic() - start, seconds, outcome.resumed_tokens)


def build(
    inputs: Inputs | Rows,
    output: str | PathLike[str],
    *,
    config: str | PathLike[str] | None = None,
    blocklist: Inputs = (),
    limit: int | None = None,
    index: bool = True,
    **options: Any,
) -> BuildResult:
    """Build a corpus from crawl files or folders, or from rows in memory: dicts, strings or a data frame.

    `options` are the fields of `Settings`, which win over those in `config`, and of `Run`. Without an `index`, a search
    reads the whole corpus.
    """
    start = time.monotonic()
    run, chosen = take_run(options)
    given = given_settings(None if config is None else Path(config), chosen)
    folder = Path(output)
    resume_takedown(folder)
    encoding = given.get("encoding", Settings.encoding)
    crawl = crawl_into(folder, inputs, encoding, limit)
    has_tokens = given.get("annotator") == "none" and again.are_annotated(crawl, encoding)
    settings = settings_of(again.with_inherited(given, crawl), has_tokens)
    named = replace(settings, attributes=given.get("attributes", ()))  # inherited ones have their places already
    schema = with_paragraph_attributes(schema_for(settings.language, named.attributes, settings.layers), crawl, named)
    with (
        open_making(folder, crawl, settings, schema, run, FIRST_BATCH) as making,
        drafting(folder, resumes=True) as draft,
    ):
        making.take_annotated(given)
        identity = making.block(blocklist)
        if is_done(draft, identity):
            return replace(BuildResult.of(folder, Outcome(), start), counts=Corpus(folder).counts)
        earlier = replaced_files(folder)
        parts = (REJECTED, CATALOGUE, FINGERPRINTS, INDEX, *settings.to, REPORT, REPORT_DATA)
        manifests = [corpus.path / MANIFEST for corpus in crawl.corpora]
        check_replaceable(folder, earlier, parts, [*crawl.paths, *manifests], run.overwrite)
        with open_workspace(draft, identity, [*earlier, folder / TAKEDOWNS], run.overwrite) as workspace:
            with making.reading_corpora(workspace):
                outcome = making.run_shards(workspace, DuplicateScreen(settings, workspace))
                making.refuse_if_empty(outcome, workspace, named.attributes)
                counts = Counts.from_tally(outcome.tally)
                if limit is None:
                    carry_history(crawl.corpora, settings.to, making.blocklist, workspace.staging, outcome)
            making.publish(workspace, making.manifest(outcome), outcome.tally, earlier, index)
    result = replace(BuildResult.of(folder, outcome, start), counts=counts)
    return replace(result, whole=_estimate(result, making))


def crawl_into(folder: Path, inputs: Inputs | Rows, encoding: str, limit: int | None = None) -> Crawl:
    """The output folder may lie inside an input folder, and is no part of the crawl."""
    outside = [folder / part for part in (*CORPUS_PARTS, FINGERPRINTS, MANIFEST, TAKEDOWNS)]
    return Crawl(inputs, outside, limit, encoding=encoding)


@contextmanager
def open_making(
    folder: Path, crawl: Crawl, settings: Settings, schema: Schema, run: Run, batch: str
) -> Iterator["Making"]:
    """Fails before any work if a model is missing."""
    stages: list[Stage] = ["classify"] if settings.annotator == "none" else ["annotate", "classify"]
    with open_models(settings, stages, run.device, run.executor) as models:
        yield Making(folder, crawl, models, schema, replace(run, jobs=models.jobs(run.jobs)), batch)


class Making:
    """What building and adding share: one crawl on its way into a folder."""

    def __init__(self, folder: Path, crawl: Crawl, models: Models, schema: Schema, run: Run, batch: str) -> None:
        self.crawl, self.settings, self.run, self.batch = crawl, models.settings, run, batch
        self._folder, self._models, self._schema, self._filters = folder, models, schema, again.FILTERS
        self._described: dict[str, Any] = {}  # of annotated inputs, for the manifest
        self._for_adding: dict[str, Any] = {}
        self.pins = {name: pinned_models()[name] for name in model_files(self.settings)} | models.pins

    def take_annotated(self, given: Collection[str]) -> None:
        """Makes room in a new corpus for what annotated inputs hold. Only the `given` filters apply to them."""
        self._filters, self._schema = again.FILTERS.intersection(given), self._models.fitted(self._schema)
        self.crawl.adjust = partial(again.with_distinct_ids, settings=self.settings)
        if schema := again.schema_with_inputs(self._schema, self.crawl, self.settings, self._models.has_tagger):
            self._schema, self._described = schema, {"filters": sorted(self._filters)}
        if self.crawl.corpora:
            self._described |= inheritance(self.crawl.corpora)
            self._for_adding = again.settings_for_adding(given, self.crawl, self._schema)

    def block(self, lists: Inputs) -> dict[str, Any]:
        """Reads the block lists, once the folder is locked. Gives the run's identity, which they complete."""
        given = self._given_entries = read_entries(as_paths(lists))
        self._takedowns = Takedowns(self._folder, self.crawl.corpora, as_paths(lists), self.batch != FIRST_BATCH)
        self.blocklist = Blocklist.of(given, self._takedowns.entries)
        self._identity = {
            "format_version": FORMAT_VERSION,
            **identity_of(
                self.crawl, asdict(self.settings), self.pins, _tools(self._models, "filters" in self._described)
            ),
            "blocklist": self.blocklist.digest,
            "own_blocklist": bool(given) or any(each.manifest.get("own_blocklist") for each in self.crawl.corpora),
            **self._described,
        }
        return self._identity

    @contextmanager
    def reading_corpora(self, workspace: Workspace) -> Iterator[None]:
        """Fails if a take-down changes a corpus among the inputs meanwhile, and then keeps none of its texts."""
        try:
            with ExitStack() as stack:
                for corpus in self.crawl.corpora:
                    stack.enter_context(unchanged(corpus.path))
                yield
            self._takedowns.check_unchanged()
        except ChangedMeanwhile:
            workspace.forget_from(0)
            raise

    def run_shards(self, workspace: Workspace, screen: DuplicateScreen, first: tuple[int, int] = (0, 1)) -> Outcome:
        job = CorpusJob(self._models, self._schema, self.blocklist, self.batch, self._filters)
        alarm, cut = LanguageAlarm(self.settings.language), Cut(*first, _SHARDS_PER_DOUBLING)
        outcome = run_shards(job, self.crawl, workspace, self.run, screen, partial(_watch, alarm), cut)
        alarm.check(outcome.tally)
        if lost := "; ".join(sorted(outcome.tally.tables[LEFT_OUT])):
            log.warning("Left out, as the formats cannot hold them or the first texts lack them: %s.", lost)
        return outcome

    def refuse_if_empty(self, outcome: Outcome, workspace: Workspace, attributes: Collection[str] = ()) -> None:
        """Also if no document has one of these attributes."""
        if unmet := unmet_request(outcome.tally, attributes, self._given_entries):
            workspace.forget_from(0)  # or the corrected command would need --overwrite
            raise ClasslaWebError(unmet)
        if not outcome.tally.totals["texts"]:
            hint = "Check --lang, and for short texts --min-words." if self.batch == FIRST_BATCH else "Check the input."
            raise nothing_kept(outcome.tally, workspace, hint)

    def manifest(self, outcome: Outcome) -> dict[str, Any]:
        described = manifest_of(self._identity, self.crawl, outcome, Counts.from_tally(outcome.tally).to_json())
        described["settings"] |= self._for_adding
        return {"name": self.settings.name, **described, "schema": self._schema.to_json()}

    def publish(
        self, workspace: Workspace, manifest: dict[str, Any], total: Tally, remove: list[Path], index: bool = True
    ) -> None:
        """An addition is indexed if its corpus is, whatever `index` says."""
        for name in self.settings.to:
            files = OUTPUT_FORMATS[name].support_files(self.settings.name, self.settings.language, self._schema)
            write_files(workspace.staging / name, files)
        learnt = self._takedowns.write(workspace.staging, total)
        quoted = Blocklist.of(self._given_entries + self._takedowns.entries + learnt) if learnt else self.blocklist
        write_json(workspace.staging / MANIFEST, manifest)
        jobs = self.run.jobs if self.run.executor == "local" else None
        with self.reading_corpora(workspace):  # indexing takes long enough for a take-down to come between
            if self.batch == FIRST_BATCH:
                write_index(workspace.staging, jobs, self.run.progress, is_wanted=index)
            else:
                remove = remove + update_index(self._folder, workspace.staging, jobs, self.run.progress)
        add_report(workspace.staging, manifest, total, quoted)
        workspace.publish(manifest, remove)


def _estimate(trial: BuildResult, making: Making) -> Estimate | None:
    """From a trial run on the start of a crawl to the cost of the whole."""
    seconds = trial.stage_seconds
    if not making.crawl.share_read or "parse" not in seconds:
        return None
    factor, workers = 1 / making.crawl.share_read, worker_count(making.run.jobs)
    serial = sum(seconds.get(stage, 0) for stage in _SERIAL_STAGES)
    parallel = sum(seconds.values()) - serial - seconds["load"]
    disk_bytes = sum(path.stat().st_size for path in trial.corpus.path.glob("*/[0-9]*"))
    return Estimate(
        round(trial.counts.documents * factor),
        round(trial.counts.tokens * factor),
        round(disk_bytes * factor),
        max(serial, (serial + parallel) / workers) * factor,
        workers,
    )


def _watch(alarm: LanguageAlarm, total: Tally) -> None:
    alarm.watch(total)
    trim(total)


def _tools(models: Models, has_tokens: bool) -> list[str]:
    return sorted({"jusText", *models.tools(has_tokens)}, key=str.lower)
